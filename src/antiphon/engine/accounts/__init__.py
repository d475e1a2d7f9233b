"""Users, their tokens, and every rule of who may read or change what."""
