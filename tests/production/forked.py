"""Real `antiphon` processes that start quickly, being forked from one that has imported everything."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.servers import Server, environment
from tests.support.waiting import eventually

START_SECONDS = 300


def _main(arguments, variables, folder, cwd, prepare):
    from tests.production.preloaded import app

    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    for stream, name in ((sys.stdout, "stdout"), (sys.stderr, "stderr")):
        os.dup2(os.open(name, os.O_WRONLY | os.O_APPEND), stream.fileno())
    os.chdir(cwd or folder)
    if prepare:
        prepare()
    app(arguments, prog_name="antiphon")


class Process:
    """`prepare` runs in the new process first."""

    def __init__(self, arguments, settings, prepare=None, cwd=None):
        self._folder = tempfile.TemporaryDirectory(prefix="antiphon-process-")
        self._files = [Path(self._folder.name, name) for name in ("stdout", "stderr")]
        for file in self._files:
            file.touch()
        forks = multiprocessing.get_context("forkserver")
        forks.set_forkserver_preload([__name__, "pytest", "tests.production.preloaded"])
        self._arguments = [*map(str, arguments)]
        self._process = forks.Process(
            target=_main,
            args=(self._arguments, environment(**settings), self._folder.name, cwd, prepare),
            daemon=True,
        )
        self._process.start()
        self.pid = self._process.pid
        self.is_alive = self._process.is_alive

    def printed(self):
        return [file.read_text(encoding="utf-8") for file in self._files]

    def finish(self):
        self._process.join(120)
        self._process.kill()
        self._process.join()
        with self._folder:
            return subprocess.CompletedProcess(self._arguments, self._process.exitcode, *self.printed())


def antiphon(*arguments, cwd=None, **settings):
    return Process(arguments, settings, cwd=cwd).finish()


class Node(Server):
    """`antiphon serve`. Each start takes a new port, and `url` is None while it is down."""

    def __init__(self, prepare=None, flags=(), **settings):
        super().__init__(settings)
        self._flags = flags
        self._prepare = prepare
        self._past_output = ""
        self.process = self.url = self._last_url = None

    @property
    def output(self):
        return self._past_output + "".join(self.process.printed() if self.process else ())

    def launch(self):
        self.process = self.process or Process(["serve", *self._flags], self.settings, self._prepare)

    def start(self):
        self.launch()
        eventually(
            lambda: "For a token" in self.process.printed()[0] or not self.process.is_alive(), START_SECONDS
        )
        serving = re.search(r"serving on (\S+)", self.process.printed()[0])
        if not serving:
            self.kill()
            raise AssertionError(f"The server did not start:\n{self.output}")
        self.url = self._last_url = serving[1]
        return self

    def restart(self, **settings):
        self.url = self._last_url
        return super().restart(**settings)

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        process, self.process, self.url = self.process, None, None
        if process is None:
            return None
        if process.is_alive():
            os.kill(process.pid, signal.SIGCONT if how != signal.SIGKILL else 0)
            os.kill(process.pid, how)
        done = process.finish()
        self._past_output += done.stdout + done.stderr
        return done.returncode

    def kill(self):
        self.stop(signal.SIGKILL)

    def freeze(self):
        os.kill(self.process.pid, signal.SIGSTOP)

    def thaw(self):
        os.kill(self.process.pid, signal.SIGCONT)

    def token(self, user):
        done = self.command("token", "create", user)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()
