"""Antiphon beside a floor and a peer, against one scripted model. docs/performance.md has the method."""
