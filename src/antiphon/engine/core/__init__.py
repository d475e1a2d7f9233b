"""What every command stands on: transactions, changes to a conversation, events, refusals and ids."""
