"""Between a CSV file under annotations/ and its rows."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from vidi_tools.corpus.sheets import read_sheet
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import parse_text
from vidi_tools.records.rows import Row
from vidi_tools.records.taxonomy import Taxonomy

R = TypeVar("R", bound=Row)


@dataclass
class Parsed(Generic[R]):
    """The good rows of a file, and what is wrong with the others."""

    header: list[str] = field(default_factory=list)
    rows: list[R] = field(default_factory=list)
    faults: list[InvalidError] = field(default_factory=list)


def table_files(root: Path, model: type[Row]) -> list[str]:
    """The files of a table, without the lock and hidden files that editors leave."""
    paths = root.glob(model.pattern.replace("*.csv", "*.[cC][sS][vV]"))
    return sorted(
        path.relative_to(root).as_posix()
        for path in paths
        if path.is_file() and not path.name.startswith((".", "~$"))
    )


def parse_table(model: type[R], data: bytes, name: str, taxonomy: Taxonomy) -> Parsed[R]:
    """Read every row that can be read, and collect every fault."""
    if not data.strip():
        return Parsed()
    columns = model.columns()
    try:
        sheet = read_sheet(data, name, columns, model.required)
    except InvalidError as fault:
        return Parsed(faults=[fault])
    typed = model.parsers(taxonomy)
    # Cells repeat a lot, so each distinct one is parsed once.
    parsers = [(column, cache(typed.get(column, parse_text))) for column in columns]
    added = [column for column in sheet.header if column not in columns]
    parsed = Parsed[R](sheet.header)
    for line, row in sheet.lines:
        try:
            cells = sheet.cells(line, row)
            values: dict[str, Any] = {}
            for column, parse in parsers:
                try:
                    values[column] = parse(cells.get(column, ""))
                except InvalidError as fault:
                    parsed.faults.append(fault.at(name, line))
            if len(values) == len(parsers):
                values.update(file=name, line=line, extra={c: cells[c] for c in added})
                parsed.rows.append(model.from_values(values))
        except InvalidError as fault:
            parsed.faults.append(fault.at(name, line))
    return parsed


def repeated(row: Row, first: Row) -> InvalidError:
    """The error for a row whose key stands earlier too."""
    message = f"repeats {first.file}:{first.line}. Keep one of them, or run `vidi check --fix`."
    return InvalidError("repeated-row", message, row.file, row.line)


def format_table(model: type[Row], rows: Sequence[Row], header: Iterable[str] = ()) -> bytes:
    """A file that keeps the columns of `header` in place, and adds those that the rows need."""
    columns = list(header) or model.columns()
    wanted = dict.fromkeys([*model.columns(), *(column for row in rows for column in row.extra)])
    columns += [c for c in wanted if c not in columns and any(row.cell(c) for row in rows)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([row.cell(column) for column in columns] for row in rows)
    return text.getvalue().encode()
