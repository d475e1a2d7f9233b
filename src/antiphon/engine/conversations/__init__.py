"""What a user does in a conversation: sending, queueing, answering, searching and so on."""
