"""The API's nouns: types, inputs and payloads."""
