"""CSV, with any common separator, and with whatever a spreadsheet put above the header."""

import csv
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from itertools import islice

from antiphon.trackers.files.layout import is_header, value_columns
from antiphon.trackers.files.numbers import decimal_mark
from antiphon.trackers.files.rows import PointReader
from antiphon.trackers.files.source import Source
from antiphon.trackers.records import PointRecord

_SEPARATORS = ",;\t|"
_TOTALS = ("total", "totals", "grand total", "sum", "average")
_ROWS_ABOVE_HEADER = 50
_ROWS_THAT_SHOW_DECIMALS = 2000


def read_table(source: Source) -> Iterator[PointRecord]:
    separator, rows_above, header, header_line = _find_header(source)
    source.line = header_line
    columns = value_columns(header, source)
    with closing(_rows(source, separator, is_a_look_ahead=True)) as rows:
        sample = islice(rows, rows_above + 1, rows_above + _ROWS_THAT_SHOW_DECIMALS)
        numeric = {index for column in columns for index in (column.index, column.step)}
        cells = (cell for row in sample for index, cell in enumerate(row) if index in numeric)
        decimal = source.options.decimal or decimal_mark(cells)
    # Where the comma is the decimal mark, spreadsheets separate with semicolons.
    reader = PointReader(source, decimal or ("." if separator == "," else None))

    width = max(index for index, heading in enumerate(header) if heading) + 1
    with closing(_rows(source, separator, is_a_look_ahead=False)) as rows:
        body = (row for row in islice(rows, rows_above + 1, None) if any(row) and row != header)
        for row in _without_totals(body, source):
            if any(row[width:]):
                raise ValueError(f"the row has {len(row)} cells, but the header has {width}")
            row += [""] * (width - len(row))
            yield from reader.points(columns, row)
    reader.finish()


def _find_header(source: Source) -> tuple[str, int, list[str], int]:
    """The first row that has a column of steps, under the separator that splits it the most."""
    found = []
    for separator in _SEPARATORS:
        with closing(_rows(source, separator, is_a_look_ahead=True)) as rows, suppress(csv.Error):
            for number, row in enumerate(islice(rows, _ROWS_ABOVE_HEADER)):
                if is_header(row, source.options.step_column):
                    found.append((separator, number, row, source.line))
                    break
    if not found:
        source.line = 0
        wanted = (
            f'"{source.options.step_column}"' if source.options.step_column else "step, iteration or epoch"
        )
        raise ValueError(
            f"no header has a column called {wanted} beside a column of values. "
            "Name the column of steps with --step-column"
        )
    return max(found, key=lambda each: len(each[2]))


def _without_totals(rows: Iterator[list[str]], source: Source) -> Iterator[list[str]]:
    """A spreadsheet's row of totals is the last, and the only one with its label."""
    for row in rows:
        label = next(filter(None, row))
        if label.casefold().rstrip(":") not in _TOTALS:
            yield row
            continue
        line = source.line
        if (following := next(rows, None)) is None:
            source.notes.append(f'Line {line} was left out: it is a row of totals, "{label}".')
            return
        line, source.line = source.line, line
        yield row
        source.line = line
        yield following
        yield from rows


def _rows(source: Source, separator: str, *, is_a_look_ahead: bool) -> Generator[list[str]]:
    with closing(source.lines(is_a_look_ahead=is_a_look_ahead)) as lines:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=not is_a_look_ahead):
            yield [cell.strip() for cell in row]
