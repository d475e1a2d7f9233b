from typing import Self

from rich.console import Console
from rich.progress import Progress, TaskID


class Stages:
    """A progress bar for each stage of a long job, on a terminal."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        self._progress = Progress(console=console, transient=True, disable=not console.is_terminal)
        self._tasks: dict[str, TaskID] = {}

    def __enter__(self) -> Self:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()

    def advance(self, stage: str, count: int, total: int) -> None:
        self._progress.update(self._task(stage), advance=count, total=total or None)

    def set(self, stage: str, done: int, total: int) -> None:
        self._progress.update(self._task(stage), completed=done, total=total or None)

    def _task(self, stage: str) -> TaskID:
        if stage not in self._tasks:
            self._tasks[stage] = self._progress.add_task(stage.capitalize())
        return self._tasks[stage]
