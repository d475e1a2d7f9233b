"""Projects' runs, traces and evaluations."""
