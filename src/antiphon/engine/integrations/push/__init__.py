"""Notifications, pushed to a user's devices through the webhooks' outbox."""
