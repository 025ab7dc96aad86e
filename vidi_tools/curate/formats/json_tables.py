"""Turn JSON objects into a table, with a column for each key."""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from vidi_tools.corpus.store.csv_sheets import Line, Sheet, name_columns
from vidi_tools.curate.formats.column_names import (
    columns_named_for,
    count_known_names,
    read_time_name,
)
from vidi_tools.curate.formats.entry import as_text
from vidi_tools.curate.formats.table import Table
from vidi_tools.errors import InvalidError

_KEY_COLUMN = "key"  # holds each record's key, in a file that keeps its records by key
_PLAIN_COLUMNS = ("video", "start", "end", "labels", "lang", "split")
_MAX_KEYS = 1000


class JsonRow(NamedTuple):
    """A record of a JSON file, which should be an object."""

    line: int
    value: Any


def rows_of_document(document: Any) -> list[JsonRow]:
    """Return the records of a list, of an object that holds them, or of a single record."""
    if isinstance(document, list):
        return [JsonRow(1, value) for value in document]
    if columns_named_for("video", list(document)):
        return [JsonRow(1, document)]
    values = list(document.values())
    lists = [value for value in values if _is_list_of_objects(value)]
    if tables := [each for each in lists if _names_video_and_more(list(each[0]))]:
        return rows_of_document([record for table in tables for record in table])
    if len(lists) == len(values):
        return [JsonRow(1, {_KEY_COLUMN: key} | each) for key in document for each in document[key]]
    if all(isinstance(value, dict) for value in values):
        return [JsonRow(1, {_KEY_COLUMN: key} | value) for key, value in document.items()]
    return []


def table_of_rows(rows: Iterable[JsonRow], name: str) -> Table:
    """Return the table of some objects. A list or an object in a cell is written as JSON."""
    records = [(row.line, record) for row in rows for record in _flatten(row.value)]
    column_of_key = _columns_of_keys(dict.fromkeys(tuple(record) for _, record in records))
    header = list(dict.fromkeys(column_of_key.values()))
    if len(header) > _MAX_KEYS:
        message = f"these records have over {_MAX_KEYS:,} different keys, so they form no table."
        raise InvalidError("unreadable", message, name)
    index_of_key = {key: header.index(column) for key, column in column_of_key.items()}
    lines: list[Line] = []
    for line, record in records:
        cells = [""] * max(len(header), 1)
        for key, value in record.items():
            cells[index_of_key[key]] = _cell_text(value)
        lines.append((line, cells))
    return Table(Sheet(name, header, lines, notes=[]), name)


def _names_video_and_more(keys: list[str]) -> bool:
    return bool(columns_named_for("video", keys)) and count_known_names(keys) > 1


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, dict) for v in value)


@lru_cache(maxsize=64)  # The records of one file nearly always have the same keys.
def _names_a_span(keys: tuple[str, ...]) -> bool:
    return "segment" in keys or any(read_time_name(key).role == "start" for key in keys)


def _flatten(record: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield a record itself or, if its spans are objects inside it, one record for each span."""
    if not _names_a_span(tuple(record)):
        for key, value in record.items():
            spans = [value] if isinstance(value, dict) else value
            if _is_list_of_objects(spans) and _names_a_span(tuple(spans[0])):
                outer = {other: record[other] for other in record if other != key}
                for span in spans:
                    yield outer | span | _clashing_ids(outer, span)
                return
    yield record


def _clashing_ids(outer: dict[str, Any], span: dict[str, Any]) -> dict[str, Any]:
    """Return both ids under two keys, if a span has an `id` as its video has."""
    return {"id": outer["id"], "span id": span["id"]} if "id" in outer and "id" in span else {}


def _columns_of_keys(shapes: Iterable[tuple[str, ...]]) -> dict[str, str]:
    """Return each key's column. `label` in one record and `labels` in another share a column."""
    column_of_key: dict[str, str] = {}
    first_key_of_role: dict[str, str] = {}
    shapes = list(shapes)
    for keys in shapes:
        for key, role in zip(keys, name_columns(keys, _PLAIN_COLUMNS), strict=True):
            if key not in column_of_key:
                first_key = first_key_of_role.setdefault(role, key)
                is_apart = first_key != key and not any(
                    key in shape and first_key in shape for shape in shapes
                )
                column_of_key[key] = first_key if is_apart else key
    return column_of_key


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False) if value else ""
    if isinstance(value, float) and "e" not in repr(value):
        return repr(value)
    return as_text(value)
