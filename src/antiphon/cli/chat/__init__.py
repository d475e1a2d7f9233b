"""`antiphon chat`. It uses the public API alone, as any other client must."""
