"""What starting a command costs, against a bare bubblewrap: `python -m benchmarks.sandbox_start`.

The baseline is the least that runs bash in isolation, started by a blocking `subprocess.run`: no proxy,
workspace, Python, limits or event loop. Both run `true` to its end, in turns, so that noise hits both.
"""

import asyncio
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from uvicorn.loops.auto import auto_loop_factory

from antiphon.sandbox.access import Access, Connection
from antiphon.sandbox.sandbox import Sandbox
from antiphon.settings.sandbox import SandboxSettings

ROUNDS = 200
TARGET = 2

BARE = [
    shutil.which("bwrap") or "bwrap",
    *(
        "--unshare-all",
        "--die-with-parent",
        "--new-session",
        "--cap-drop",
        "ALL",
        "--ro-bind",
        "/usr",
        "/usr",
    ),
    *("--symlink", "usr/bin", "/bin", "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64"),
    *("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "/bin/bash", "-c", "true"),
]


async def ignore(connection: Connection) -> None:
    pass


async def measure(directory: Path) -> dict[str, list[float]]:
    sandbox = await Sandbox.open(SandboxSettings(), directory)

    async def bare(_: int) -> None:
        subprocess.run(BARE, check=True, capture_output=True, env={})  # noqa: ASYNC221

    async def shell(workspace: int) -> None:
        outcome = await sandbox.shell(str(workspace), "true", Access(frozenset(), ignore), print)
        if outcome.is_failure:
            raise SystemExit(outcome.text)

    variants = {"bare bubblewrap": bare, "a workspace's first command": shell, "a later command": shell}
    times: dict[str, list[float]] = {name: [] for name in variants}
    for number in range(ROUNDS):
        for name, run in variants.items():
            started = time.perf_counter()
            await run(number)
            times[name].append(time.perf_counter() - started)
    return times


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as directory,
        asyncio.Runner(loop_factory=auto_loop_factory()) as runner,
    ):
        times = runner.run(measure(Path(directory)))
    medians = {name: statistics.median(samples) for name, samples in times.items()}
    ratios = {name: median / medians["bare bubblewrap"] for name, median in medians.items()}
    print(f"Medians of {ROUNDS} rounds, as {'root' if os.geteuid() == 0 else 'an ordinary user'}")
    for name, median in medians.items():
        print(f"{name:30}{median * 1000:6.1f} ms{ratios[name]:7.2f} x")
    if ratios["a later command"] > TARGET:
        sys.exit(f"A command costs more than {TARGET} times a bare start.")


if __name__ == "__main__":
    main()
