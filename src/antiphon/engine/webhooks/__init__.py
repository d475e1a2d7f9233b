"""Notifications, delivered to URLs."""
