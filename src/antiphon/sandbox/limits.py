"""Limits on a sandbox's processes."""

import asyncio
import re
from contextlib import suppress
from pathlib import Path

from antiphon.settings.sandbox import SandboxSettings

MEMORY_CHECK_SECONDS = 0.25


def apply_limits(pid: int, settings: SandboxSettings) -> None:
    """Limit the sandbox's first process before it starts any other."""
    import resource  # Windows has no such module.

    for kind, wanted in (
        # Not RLIMIT_AS: Node, Go and the JVM reserve far more address space than they use.
        (resource.RLIMIT_DATA, settings.max_memory_bytes),
        (resource.RLIMIT_FSIZE, settings.max_file_bytes),
        (resource.RLIMIT_NPROC, settings.max_processes),
        (resource.RLIMIT_CORE, 0),
    ):
        _, ceiling = resource.getrlimit(kind)
        limit = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
        resource.prlimit(pid, kind, (limit, limit))
    # When the machine runs out of memory, the kernel should choose the command and not the server.
    with suppress(PermissionError):
        Path(f"/proc/{pid}/oom_score_adj").write_text("1000")


async def memory_exceeded(pid: int, limit: int) -> None:
    """Return once the processes together hold more than `limit`. The kernel only limits each alone."""
    while True:
        await asyncio.sleep(MEMORY_CHECK_SECONDS)
        if await asyncio.to_thread(_holds_more_than, Path(f"/proc/{pid}/root/proc"), limit):
            return


def _holds_more_than(proc: Path, limit: int) -> bool:
    try:
        processes = [path for path in proc.iterdir() if path.name.isdigit()]
    except OSError:
        return False
    resident = {path: _bytes(path / "status", rb"RssAnon|RssShmem") for path in processes}
    if sum(resident.values()) <= limit:
        return False
    # Forked workers share most of their pages. Counting each once is slower, so it comes second.
    shares = (_bytes(path / "smaps_rollup", rb"Pss_Anon|Pss_Shmem") or resident[path] for path in processes)
    return sum(shares) > limit


def _bytes(file: Path, fields: bytes) -> int:
    try:
        return 1024 * sum(map(int, re.findall(rb"(?m)^(?:%b):\s+(\d+) kB" % fields, file.read_bytes())))
    except OSError:
        return 0
