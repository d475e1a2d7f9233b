"""Isolated processes, and the gate that all their traffic passes."""
