"""`antiphon serve --demo`."""
