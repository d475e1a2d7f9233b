"""Where runs, traces and evaluations come from."""
