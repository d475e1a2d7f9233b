"""Clients at work while servers, the database and the model fail. See docs/reliability.md."""
