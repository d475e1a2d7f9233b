"""Answers about many runs or traces at once, for a model that cannot write the code itself."""
