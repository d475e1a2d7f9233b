"""The API's verbs: the fields of Query, Mutation and Subscription."""
