"""The two databases behind one interface, and all of the engine's raw SQL."""
