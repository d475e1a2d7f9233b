"""Search over titles and messages."""
