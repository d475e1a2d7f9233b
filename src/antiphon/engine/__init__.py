"""The rules of conversations. Nothing here knows GraphQL."""
