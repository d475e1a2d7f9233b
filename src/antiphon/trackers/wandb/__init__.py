"""Weights & Biases: the formats of its clients, and a tracker that reads a W&B server."""
