import csv
from collections.abc import Generator
from contextlib import closing

from pydantic import ValidationError

from antiphon.trackers.files.json_lines import read_json_lines
from antiphon.trackers.files.source import Source
from antiphon.trackers.files.tables import read_table
from antiphon.trackers.records import Record, explain
from antiphon.trackers.spool import Spool


def read_into(spool: Spool, source: Source) -> None:
    with closing(read_records(source)) as records:
        try:
            for record in records:
                spool.add(record)
        except ValueError as error:
            raise source.fault(str(error)) from error


def read_records(source: Source) -> Generator[Record]:
    """Everything in the file, in order. Raises `BadFile` at the first fault."""
    is_empty = True
    try:
        for record in read_json_lines(source) if _is_json(source) else read_table(source):
            is_empty = False
            yield record
    except ValidationError as error:
        raise source.fault(explain(error)) from error
    except (ValueError, OverflowError) as error:
        raise source.fault(str(error)) from error
    except csv.Error as error:
        raise source.fault(f"a quotation mark is out of place or never closed ({error})") from error
    except OSError as error:
        raise source.fault(error.strerror or str(error)) from error
    if is_empty:
        source.line = 0
        raise source.fault(" ".join(["there is nothing to import in it.", *source.notes]))


def _is_json(source: Source) -> bool:
    if source.path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise ValueError("this is a workbook. Save the sheet as CSV UTF-8")
    if not source.path.is_file() and source.path.exists():
        raise ValueError("this is not a regular file. Name the files themselves")
    with closing(source.lines(is_a_look_ahead=True)) as lines:
        first = next((line.lstrip() for line in lines if line.strip()), None)
    source.line = 0
    if first is None:
        raise ValueError("the file is empty")
    return first.startswith("{") or source.path.suffix.lower() in (".jsonl", ".ndjson", ".json")
