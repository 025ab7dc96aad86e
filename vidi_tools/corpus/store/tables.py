"""Between a CSV file under annotations/ and its rows."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from vidi_tools.corpus.store.csv_sheets import read_sheet
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import parse_text
from vidi_tools.records.row import Row
from vidi_tools.records.taxonomy import Taxonomy


@dataclass(frozen=True)
class FileHeading:
    """What a file has besides its rows, and keeps when it is written again."""

    columns: Sequence[str] = ()
    notes: Sequence[str] = ()


@dataclass
class ParsedTable[R: Row]:
    """The good rows of a file, and what is wrong with the others."""

    heading: FileHeading = FileHeading()
    rows: list[R] = field(default_factory=list)
    faults: list[InvalidError] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)  # the ids and sources of the rows with faults


def is_table_file(model: type[Row], name: str) -> bool:
    """Whether a file holds rows of a table, and is no lock or hidden file of an editor."""
    pattern = re.escape(model.pattern).replace(r"\*\*/", "(.*/)?")
    return bool(re.fullmatch(pattern.replace(r"\*\.csv", r"(?!\.|~\$)[^/]*\.(?i:csv)"), name))


def table_files(root: Path, model: type[Row]) -> list[str]:
    """The files of a table."""
    paths = (path for path in root.glob(model.pattern.replace("*.csv", "*")) if path.is_file())
    names = (path.relative_to(root).as_posix() for path in paths)
    return sorted(name for name in names if is_table_file(model, name))


def parse_table[R: Row](
    model: type[R], data: bytes, name: str, taxonomy: Taxonomy
) -> ParsedTable[R]:
    """Read every row that can be read, and collect every fault."""
    if not data.strip():
        return ParsedTable()
    columns = model.columns()
    try:
        sheet = read_sheet(data, name, columns, model.required)
    except InvalidError as fault:
        return ParsedTable(faults=[fault])
    typed = model.parsers(taxonomy)
    # Cells repeat a lot, so each distinct one is parsed once.
    parsers = [(column, cache(typed.get(column, parse_text))) for column in columns]
    added = [column for column in sheet.header if column not in columns]
    parsed = ParsedTable[R](FileHeading(sheet.header, sheet.notes))
    for line, row in sheet.lines:
        values: dict[str, Any] = {}
        try:
            cells = sheet.cells(line, row)
            for column, parse in parsers:
                try:
                    values[column] = parse(cells.get(column, ""))
                except InvalidError as fault:
                    parsed.faults.append(fault.at(name, line))
            if len(values) == len(parsers):
                values.update(file=name, line=line, extra={c: cells[c] for c in added})
                parsed.rows.append(model.from_values(values))
                continue
        except InvalidError as fault:
            # One fault for each conflict, not for each of its markers.
            is_open = any(f.rule == fault.rule == "merge-conflict" for f in parsed.faults[-1:])
            if not is_open or row[0].startswith("<"):
                parsed.faults.append(fault.at(name, line))
        parsed.unread.update(row, [values.get("id", ""), values.get("video", "")])
    return parsed


def repeated_row_error(row: Row, first: Row) -> InvalidError:
    """The error for a row whose key stands earlier too."""
    message = f"repeats {first.file}:{first.line}. Keep one of them, or run `vidi check --fix`."
    return InvalidError("repeated-row", message, row.file, row.line)


def format_table(model: type[Row], rows: Sequence[Row], heading: FileHeading) -> bytes:
    """A file that keeps its notes and its columns in place, and adds those that the rows need."""
    columns = list(heading.columns) or [c for c in model.columns() if c not in model.rare]
    wanted = dict.fromkeys([*model.columns(), *(column for row in rows for column in row.extra)])
    columns += [c for c in wanted if c not in columns and any(row.cell(c) for row in rows)]
    top = as_csv([*([f"# {note}"] for note in heading.notes), columns])
    return (top + format_rows(rows, columns)).encode()


def format_rows(rows: Iterable[Row], columns: Sequence[str]) -> str:
    """The lines of some rows."""
    return as_csv([row.cell(column) for column in columns] for row in rows)


def as_csv(lines: Iterable[Sequence[object]]) -> str:
    """The caller guards free text with `format_text`."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(lines)
    return text.getvalue()
