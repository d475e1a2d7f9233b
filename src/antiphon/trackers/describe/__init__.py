"""What a model reads of runs, traces and evaluations: compact text of bounded length."""
