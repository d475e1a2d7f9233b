"""The tools with which an agent reads a tracker and draws from it."""
