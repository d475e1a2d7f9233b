import os
import platform

import psutil

SCALES = {"ms": 1e3, "µs": 1e6, "KB": 1e-3, "MB": 1e-6}


def machine():
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{os.cpu_count()} cores, {memory:.0f} GiB, {platform.platform()}, Python {platform.python_version()}"
    )


class Report:
    def __init__(self):
        self.has_missed = False

    def compare(self, measure, unit, value, **baselines):
        """Each baseline is its value, or None if it was not run, and the ratio to stay within, if any."""
        scale = SCALES.get(unit, 1)
        parts = [f"{measure:<42}{value * scale:>9,.1f} {unit}"]
        for name, (baseline, goal) in baselines.items():
            if baseline is not None:
                is_missed = goal is not None and value / baseline > goal
                self.has_missed |= is_missed
                verdict = f", goal {goal}{' MISSED' * is_missed}" if goal else ""
                parts.append(f"{value / baseline:.2f} × {name} ({baseline * scale:,.1f}{verdict})")
        print(" | ".join(parts), flush=True)
