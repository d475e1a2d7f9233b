import codecs
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from antiphon.cli.common import Config, Database, DataDir, fail, with_store

if TYPE_CHECKING:
    from rich.progress import Progress

    from antiphon.engine.core.store import Store
    from antiphon.trackers.files.source import ReadOptions
    from antiphon.trackers.spool import Spool, Tally


app = typer.Typer()


class DecimalMark(StrEnum):
    POINT = "."
    COMMA = ","


@app.command("import")
def import_files(
    files: Annotated[list[Path], typer.Argument(help="CSV or JSON Lines.", exists=True, dir_okay=False)],
    project: Annotated[str, typer.Option(help="The project's name or id.")],
    user: Annotated[
        str | None, typer.Option(help="Look among this user's projects, and make it for them if it is new.")
    ] = None,
    run: Annotated[
        str | None, typer.Option(help="The run, for rows that name none. Left out, the file's name.")
    ] = None,
    metric: Annotated[str | None, typer.Option(help="The metric in a column called Value.")] = None,
    step_column: Annotated[
        str | None, typer.Option(help="The column of steps, if its name is unusual.")
    ] = None,
    decimal: Annotated[
        DecimalMark | None, typer.Option(help="The decimal mark, if the file leaves it open.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="The files' encoding, if not UTF-8.")] = None,
    data_dir: DataDir = None,
    database: Database = None,
    config: Config = None,
) -> None:
    """Add metrics, runs, traces and evaluations to a project: all of the files, or none."""
    from rich.console import Console
    from rich.progress import Progress

    from antiphon.engine.core.ids import public_id
    from antiphon.engine.projects.projects import Projects
    from antiphon.engine.projects.tracking.importing import import_target
    from antiphon.engine.projects.tracking.recording import Recording
    from antiphon.trackers.files.source import ReadOptions
    from antiphon.trackers.spool import Spool

    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        fail(f'There is no encoding called "{encoding}".')
    is_utf8 = codecs.lookup(encoding or "utf-8").name == "utf-8"
    options = ReadOptions(
        run, metric, step_column, decimal and decimal.value, "utf-8-sig" if is_utf8 else str(encoding)
    )
    console = Console(stderr=True)

    async def work(store: "Store") -> None:
        target, owner = await import_target(project, user)
        with closing(Spool()) as spool:
            with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
                notes = _read(files, options, spool, progress)
                tally = spool.tally()
                if target is None:
                    assert owner
                    target = await Projects(store).create(owner, project, "")
                writing = progress.add_task("Writing", total=tally.points or None)
                await Recording(store).import_spool(
                    target, spool, lambda count: progress.advance(writing, count)
                )
            for note in notes + _repeats(tally):
                typer.echo(note, err=True)
            counts = {
                "run": len(spool.runs),
                "point": tally.points,
                "trace": tally.traces,
                "evaluation": len(spool.evaluations),
                "example": tally.examples,
            }
        what = ", ".join(_counted(count, noun) for noun, count in counts.items() if count)
        typer.echo(f'Imported {what} into "{target.name}" ({public_id("project", target.id)}).')

    with_store(work, config, data_dir, database)


def _read(files: list[Path], options: "ReadOptions", spool: "Spool", progress: "Progress") -> list[str]:
    """Returns what was left out of them."""
    from antiphon.trackers.files.read import read_into
    from antiphon.trackers.files.source import BadFile, Source

    reading = progress.add_task("Reading", total=sum(path.stat().st_size for path in files))
    notes = []
    for path in files:
        source = Source(path, options, lambda size: progress.advance(reading, size))
        try:
            read_into(spool, source)
        except BadFile as error:
            progress.stop()
            fail(f"{error}\nNothing was imported.")
        notes += [f"{path}: {note}" for note in source.notes]
    return notes


def _repeats(tally: "Tally") -> list[str]:
    repeats = {
        f"{_counted(tally.repeated_points, 'point')} repeated a step of a metric": tally.repeated_points,
        f"{_counted(tally.repeated_keys, 'line')} repeated a trace or an example": tally.repeated_keys,
    }
    return [f"{what}. The last of each stands." for what, count in repeats.items() if count]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
