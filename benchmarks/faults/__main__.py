import argparse
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

from benchmarks.faults.record import CHECKS
from benchmarks.faults.run import run
from benchmarks.faults.sabotage import SABOTAGE
from tests.support.postgres import Cluster


def show_progress(record):
    counts = record.counts
    print(f"\r{counts['kills']} kills, {counts['messages accepted']} messages", end="", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description="The seeded fault run.")
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sabotage", choices=SABOTAGE, help="plant a bug, which the run should then find")
    options = parser.parse_args()

    started = time.monotonic()
    postgres = Cluster(is_durable=True) if options.database == "postgres" else nullcontext()
    with tempfile.TemporaryDirectory(prefix="antiphon-faults-") as folder, postgres as cluster:
        record = run(
            Path(folder),
            kills=options.kills,
            seed=options.seed,
            cluster=cluster,
            sabotage=SABOTAGE.get(options.sabotage),
            on_fault=show_progress,
        )

    print(f"\n{options.database}, seed {options.seed}, {time.monotonic() - started:.0f} s\n")
    for name, count in sorted(record.counts.items()):
        print(f"{count:8,}  {name}")
    print()
    violations = record.violations()
    for check in CHECKS:
        cases = violations.get(check.__name__, [])
        print(f"{len(cases):8,}  {check.__name__.replace('_', ' ')}", *cases[:5], sep="\n          ")
    return bool(violations)


sys.exit(main())
