"""Nothing outlives its tool call."""

import asyncio
import contextlib
import random
import subprocess
import sys

import psutil
import pytest

from tests.support.programs import need
from tests.support.sites import Page

DETACH = "read -r < <(setsid bash -c \"trap '' TERM HUP; (echo; exec sleep 600) &\"); echo detached"


def sandboxed(parent=None):
    """The processes of this server's sandboxes."""
    found = []
    for child in psutil.Process(parent).children():
        with contextlib.suppress(psutil.NoSuchProcess):
            if child.name() == "bwrap":
                found += [child, *child.children(recursive=True)]
    return found


async def stop(task):
    """Cancel it again and again, until it has ended."""
    while not task.done():
        task.cancel()
        await asyncio.sleep(0)
    assert task.cancelled()


@pytest.mark.parametrize("ending", ["stop", "exit"])
def test_a_detached_grandchild_ends_with_the_call(tools, tmp_path, ending):
    need("bwrap")

    async def scenario():
        printed = asyncio.Event()
        command = f"{DETACH}; until test -e done; do sleep .01; done"
        call = asyncio.create_task(
            tools.sandbox.shell("one", command, tools.access(), lambda _: printed.set())
        )
        await printed.wait()
        processes = sandboxed()
        assert len(processes) >= 4
        if ending == "stop":
            await stop(call)
        else:
            (tmp_path / "workspaces/one/files/done").touch()
            await call
        assert [process for process in processes if process.is_running()] == []

    tools.run(scenario())


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("tool", ["shell", "fetch"])
def test_stopping_closes_open_connections(tools, site, tool, scheme):
    site.pages["/slow"] = Page("so far", stalls=True)
    url, access = f"{scheme}://pkg.test/slow", tools.access("pkg.test")
    if tool == "shell":
        need("bwrap")
        need("curl")

    async def scenario():
        shell, fetch = tools.sandbox.shell, tools.sandbox.fetch
        call = asyncio.create_task(
            shell("one", f"curl {url}", access, len) if tool == "shell" else fetch(url, access)
        )
        assert await asyncio.to_thread(site.stalled.wait, 30)
        await stop(call)
        # This blocks the event loop, so the connection must be closed already.
        assert site.client_left.wait(30)

    tools.run(scenario())


def test_stopping_at_any_moment_leaves_no_process_or_descriptor(tools):
    need("curl")
    # The event loop keeps a spare descriptor from its first connection on.
    tools.shell("curl http://pkg.test/")
    delays = random.Random(1)

    async def scenario():
        descriptors = psutil.Process().num_fds()
        for _ in range(40):
            command = "curl -s 'https://pkg.test/?[1-99]'; sleep 600"
            call = asyncio.create_task(tools.sandbox.shell("one", command, tools.access("pkg.test"), len))
            await asyncio.sleep(delays.random() ** 2 * 0.06)
            await stop(call)
            assert sandboxed() == []
        # The site's threads close their ends in their own time.
        async with asyncio.timeout(30):
            while psutil.Process().num_fds() > descriptors:
                await asyncio.sleep(0.01)

    tools.run(scenario())


def test_calls_at_the_same_time_keep_their_own_grants(tools):
    need("bwrap")
    need("curl")

    async def scenario():
        accesses = [tools.access("pkg.test"), tools.access()] * 4
        command = "curl -sf http://pkg.test/"
        return await asyncio.gather(
            *(
                tools.sandbox.shell(f"w{number}", command, access, len)
                for number, access in enumerate(accesses)
            )
        )

    assert [outcome.is_failure for outcome in tools.run(scenario())] == [False, True] * 4


def test_a_killed_server_leaves_nothing_running(tmp_path):
    need("bwrap")
    server = f"""
import asyncio, pathlib
from antiphon.sandbox.access import Access
from antiphon.sandbox.sandbox import Sandbox
from antiphon.settings.sandbox import SandboxSettings
async def main():
    sandbox = await Sandbox.open(SandboxSettings(), pathlib.Path({str(tmp_path)!r}))
    await sandbox.shell("one", {DETACH + "; sleep 600"!r}, Access(frozenset(), None), print)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-uc", server], stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"detached\n"
        descendants = psutil.Process(process.pid).children(recursive=True)
        process.kill()

    def has_ended(descendant):
        with contextlib.suppress(psutil.NoSuchProcess):
            return descendant.status() == psutil.STATUS_ZOMBIE
        return True

    for _ in range(600):
        if descendants := [each for each in descendants if not has_ended(each)]:
            psutil.wait_procs(descendants, timeout=0.05)
    for survivor in descendants:
        survivor.kill()
    assert descendants == []
