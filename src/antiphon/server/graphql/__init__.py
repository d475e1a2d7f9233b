"""Running operations, and the transports that carry them."""
