"""Reads exported metrics, traces and evaluations, a line at a time."""
