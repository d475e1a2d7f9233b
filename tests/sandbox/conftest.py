import asyncio
import shlex
from dataclasses import dataclass

import pytest
from uvicorn.loops.auto import auto_loop_factory

from antiphon.sandbox.access import Access
from antiphon.sandbox.sandbox import Sandbox
from antiphon.settings.sandbox import SandboxSettings
from tests.support.programs import need
from tests.support.sites import Sites


@dataclass
class Result:
    output: str
    text: str
    is_failure: bool


class Tools:
    """A sandbox driven from a synchronous test. Its resolver knows only the names in `dns`."""

    def __init__(self, run, settings, directory, hidden):
        self.run = run
        self.dns = {}
        self.looked_up = []
        self.connections = []
        self.sandbox = run(Sandbox.open(settings, directory, resolver=self._resolve, hidden=hidden))
        self.workspaces = self.sandbox.workspaces

    def access(self, *granted):
        return Access(frozenset(granted), self.record)

    def shell(self, command, *granted, workspace="one"):
        need("bwrap")
        assert self.sandbox.shell_problem is None
        printed = []
        outcome = self.run(self.sandbox.shell(workspace, command, self.access(*granted), printed.append))
        return Result("".join(printed), outcome.text, outcome.is_failure)

    def python(self, code, *granted):
        return self.shell(f"python -c {shlex.quote(code)}", *granted)

    def fetch(self, url, *granted):
        return self.run(self.sandbox.fetch(url, self.access(*granted)))

    def decisions(self):
        return [(each.host, each.port, each.is_allowed) for each in self.connections]

    async def record(self, connection):
        self.connections.append(connection)

    async def _resolve(self, host):
        self.looked_up.append(host)
        return self.dns.get(host, [])


@pytest.fixture
def sites(tmp_path):
    with Sites(tmp_path) as sites:
        yield sites


@pytest.fixture
def site(sites):
    return sites.add("pkg.test")


@pytest.fixture
def open_tools(sites, tmp_path):
    """Opens a sandbox that knows the sites added so far, on the event loop that the server uses."""
    opened = []

    def open_tools(hidden=(), **settings):
        settings = SandboxSettings(**{"hosts": sites.hosts, "ca_file": sites.ca_file, **settings})
        opened.append(Tools(runner.run, settings, tmp_path / "workspaces", hidden))
        return opened[-1]

    async def other_tasks():
        return asyncio.all_tasks() - {asyncio.current_task()}

    with asyncio.Runner(loop_factory=auto_loop_factory()) as runner:
        yield open_tools
        for tools in opened:
            tools.sandbox.close()
            # pytest's own clean-up cannot remove everything that a command can make.
            for name in tools.workspaces.names():
                tools.workspaces.delete(name)
        assert not runner.run(other_tasks())


@pytest.fixture
def tools(site, open_tools):
    return open_tools()
