"""A regular package, so that no dependency's stray `tests` package can stand in for it."""
