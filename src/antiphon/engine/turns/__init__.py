"""Doing the work of turns: claiming them, asking the model, running tools, and storing each step."""
