"""Runs one command in bubblewrap, with the gate as its proxy."""

import asyncio
import signal
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from antiphon.sandbox import proxy
from antiphon.sandbox.cancellation import first_to_end, uninterrupted
from antiphon.sandbox.gate import Gate
from antiphon.sandbox.layout import Layout
from antiphon.sandbox.limits import disk_exceeded, memory_exceeded
from antiphon.sandbox.listeners import Listeners
from antiphon.sandbox.outcome import Outcome
from antiphon.sandbox.output import Output
from antiphon.sandbox.process import Process
from antiphon.sandbox.workspaces import Workspaces
from antiphon.settings.sandbox import SandboxSettings

START_SECONDS = 30


@dataclass(frozen=True)
class Shell:
    bubblewrap: str
    settings: SandboxSettings
    layout: Layout
    listeners: Listeners

    async def run(
        self,
        workspaces: Workspaces,
        workspace: str,
        command: str,
        gate: Gate,
        on_output: Callable[[str], None],
    ) -> Outcome:
        if "\0" in command:
            return Outcome("The command was not run: it holds a NUL character.", True)
        output = Output(self.settings.max_output_bytes, on_output)
        used_bytes, quota, warning = (
            partial(workspaces.used_bytes, workspace),
            self.settings.max_workspace_bytes,
            "",
        )
        try:
            options = asyncio.create_task(
                asyncio.to_thread(lambda: (self.layout.options(workspaces, workspace), used_bytes()))
            )
            # A thread left running could make the workspace again after a stop has deleted it.
            await uninterrupted(options)
            arguments, used = options.result()
            if used > quota:  # The command still runs, so that it can delete files.
                command = f"ulimit -f 0; {command}"
                warning = (
                    f"The workspace was past its limit of {quota:,} bytes, "
                    "so no file could grow. Delete some."
                )
            async with Process.start(
                [self.bubblewrap, *arguments], self.layout.files(command), self.layout.first_process()
            ) as process:
                limit = await self._supervise(process, gate, output, used_bytes, max(used, quota))
        except OSError as error:
            problem = f"The sandbox failed: {error.strerror or str(error) or type(error).__name__}."
        else:
            problem = f"The command was stopped at {limit}." if limit else self._describe(process.status)
        return Outcome(
            "\n".join(filter(None, (output.finish(), problem, warning, gate.report()))), bool(problem)
        )

    async def _supervise(
        self, process: Process, gate: Gate, output: Output, used_bytes: Callable[[], int], most_bytes: int
    ) -> str | None:
        """Returns the limit that ended the command, if one did."""
        try:
            if (pid := process.pid) is None:
                raise OSError("bubblewrap did not start")
            async with asyncio.timeout(START_SECONDS):
                listener = await self.listeners.inside(pid)
        except OSError:
            # What bubblewrap printed is usually the cause.
            process.kill()
            await _read(process, output)
            raise
        with listener:
            process.release()
            limit = await first_to_end(
                _read(process, output),
                self._time_is_up(),
                self._memory_is_full(pid),
                self._disk_is_full(used_bytes, most_bytes),
                proxy.serve(listener, gate),
            )
            process.kill()
        return limit

    async def _time_is_up(self) -> str:
        await asyncio.sleep(self.settings.timeout_seconds)
        return f"the time limit of {self.settings.timeout_seconds:g} seconds"

    async def _memory_is_full(self, pid: int) -> str:
        await memory_exceeded(pid, self.settings.max_memory_bytes)
        return f"the memory limit of {self.settings.max_memory_bytes:,} bytes"

    async def _disk_is_full(self, used_bytes: Callable[[], int], most_bytes: int) -> str:
        await disk_exceeded(used_bytes, most_bytes)
        return f"the workspace's limit of {self.settings.max_workspace_bytes:,} bytes"

    def _describe(self, status: int) -> str:
        if status == 128 + signal.SIGXFSZ:
            return (
                f"Exit status {status}: a file reached the limit of {self.settings.max_file_bytes:,} bytes."
            )
        return f"Exit status {status}." if status else ""


async def _read(process: Process, output: Output) -> str | None:
    while data := await process.read():
        output.add(data)
        if output.is_endless:
            return "the output limit"
    return None
