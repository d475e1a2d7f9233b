"""Models and tools. Nothing here knows a table."""
