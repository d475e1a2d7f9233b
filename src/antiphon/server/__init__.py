"""The ASGI app: transports, authentication and limits."""
