"""Read JSON and JSON Lines files: find their records, and give each to its format's reader.

A record is the piece of a file that is accepted or refused as a whole. A file holds its records one
a line, in a list, or in an object by key; or it is a single record. Records of no tool's format are
the rows of a table.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from vidi_tools.curate.formats import activitynet, incidents, label_studio, via2, via3
from vidi_tools.curate.formats.entry import Origin, ReadItem, ReadOptions
from vidi_tools.curate.formats.json_tables import JsonRow, rows_of_document, table_of_rows
from vidi_tools.curate.formats.table import COLUMNS_ADVICE, NO_TABLE
from vidi_tools.curate.formats.tabular import read_table
from vidi_tools.errors import InvalidError

type RecordReader = Callable[[Origin], Iterable[ReadItem]]

_JSON_START = re.compile(r"\s*(\{|\[\s*[{\[\]])")  # an object; or a list of containers, or empty
_MAX_CONTAINERS = 10_000_000  # objects and lists in one file
_KEY_SEARCH_CHARS = 100_000  # how far past one key the next is looked for, to find its line
# The readers index into a record without checking its shape, and so raise these on a wrong one.
_SHAPE_ERRORS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)


class _Record(NamedTuple):
    """A record that has been found in a file, and is still to be read."""

    line: int
    title: str  # what an error message calls it
    read: RecordReader


def looks_like_json(opening: str) -> bool:
    """Return whether a file that starts with `opening` may hold JSON records."""
    return bool(_JSON_START.match(opening))


def read_json(text: str, name: str, options: ReadOptions) -> Iterator[ReadItem]:
    """Return the items of the JSON file `name`. A bad record gives one error and no entries."""
    if text.count("{") + text.count("[") > _MAX_CONTAINERS:
        message = f"this JSON is past the limit of {_MAX_CONTAINERS:,} objects and lists. Split it."
        raise InvalidError("unreadable", message, name)
    leading_spaces = len(text) - len(text.lstrip())
    try:
        document, document_end = json.JSONDecoder().raw_decode(text, leading_spaces)
    except (ValueError, RecursionError) as error:
        if _looks_like_json_lines(text):  # Only the first line is known to be broken.
            return _read_json_lines(text, name, options)
        raise _broken_json_error(error).at(name, getattr(error, "lineno", 1)) from None
    if text[document_end:].strip():
        return _read_json_lines(text, name, options)
    return _read_document(document, text, name, options)


def _read_document(document: Any, text: str, name: str, options: ReadOptions) -> Iterator[ReadItem]:
    """Yield the items of a file that holds one JSON value. Raise if it is of no known format."""
    records = None if options.columns else _records_of_tool(document, text, options)
    if records is not None:
        for record in records:
            yield from _read_or_refuse(record, name)
    else:
        yield from _read_rows(rows_of_document(document), document, name, options)


def _read_json_lines(text: str, name: str, options: ReadOptions) -> Iterator[ReadItem]:
    """Yield the items of a file with one record a line. A broken line is refused alone."""
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            value = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield _broken_json_error(error).at(name, number)
            continue
        if not options.columns and _is_task(value):
            read = partial(label_studio.read_task, value, options)
            yield from _read_or_refuse(_Record(number, "this line", read), name)
        else:
            rows.append(JsonRow(number, value))
    if rows:
        yield from _read_rows(rows, rows[0].value, name, options)


def _read_rows(
    rows: list[JsonRow], sample: object, name: str, options: ReadOptions
) -> Iterator[ReadItem]:
    """Yield the items of records that form a table. If they form none, describe `sample`."""
    objects = [row for row in rows if isinstance(row.value, dict)]
    if not objects:
        raise _unknown_format_error(sample, name)
    try:
        yield from read_table(table_of_rows(objects, name), options)
    except InvalidError as error:
        if error.rule != NO_TABLE:
            raise
        message = f"{_unknown_format_error(sample, name).message} {COLUMNS_ADVICE}"
        raise InvalidError("unreadable", message, name) from None
    for number, row in enumerate(rows, 1):
        if not isinstance(row.value, dict):
            message = f"record {number} has the wrong shape. Correct it."
            yield InvalidError("unreadable", message, name, row.line)


def _read_or_refuse(record: _Record, name: str) -> list[ReadItem]:
    """Return all the items of a record, or else the one error that refuses it."""
    try:
        return list(record.read(Origin(name, record.line)))
    except InvalidError as error:
        if error.file:
            raise  # An error that already names the file is about all of it.
        return [InvalidError(error.rule, f"{record.title}: {error.message}", name, record.line)]
    except _SHAPE_ERRORS as error:
        problem = f"has no {error}" if isinstance(error, KeyError) else "has the wrong shape"
        message = f"{record.title} {problem}. Correct it."
        return [InvalidError("unreadable", message, name, record.line)]


def _records_of_tool(document: Any, text: str, options: ReadOptions) -> Iterable[_Record] | None:
    """Return the records of a document in a known tool's format, or None for any other."""
    if isinstance(document, list) and (not document or _is_task(document[0])):
        return _tasks_in_list(document, options)
    if isinstance(document, dict) and (readers := _readers_by_key(document)):
        return _records_by_key(readers, text)
    if _is_task(document):
        return [_Record(1, "the record", partial(label_studio.read_task, document, options))]
    return None


def _looks_like_json_lines(text: str) -> bool:
    """Return whether each non-blank line opens an object, and some line after the first does."""
    return "\n{" in text and all(line.strip()[:1] in ("{", "") for line in text.split("\n"))


def _tasks_in_list(document: list[Any], options: ReadOptions) -> Iterator[_Record]:
    for number, task in enumerate(document, 1):
        yield _Record(1, f"record {number}", partial(label_studio.read_task, task, options))


def _records_by_key(readers: dict[str, RecordReader], text: str) -> Iterator[_Record]:
    """Yield a record for each key, with the line on which that key stands in `text`.

    The JSON parser gives no positions, so each key is searched for. One that is not found gets the
    line of the key before it.
    """
    line = 1
    position = 0
    for key, read in readers.items():
        key_position = text.find(json.dumps(key), position, position + _KEY_SEARCH_CHARS)
        if key_position >= 0:
            line += text.count("\n", position, key_position)
            position = key_position
        yield _Record(line, repr(key[:60]), read)


def _readers_by_key(document: dict[str, Any]) -> dict[str, RecordReader]:
    """Return a reader for each record of a format that keeps them by key, or {} for any other."""
    if via3.is_project(document):
        return {
            key: partial(via3.read_metadata, document, metadata)
            for key, metadata in document["metadata"].items()
        }
    # ActivityNet and VIA 2's projects nest their records. The other formats have them at the top.
    records = document.get("database") or document.get("_via_img_metadata", document)
    if not isinstance(records, dict) or label_studio.is_task(document):
        return {}
    first = next(iter(records.values()), None)
    if not isinstance(first, dict):
        return {}
    if activitynet.is_video(first):
        return {key: partial(activitynet.read_video, key, video) for key, video in records.items()}
    if via2.is_image(first):
        return {key: partial(via2.read_image, image) for key, image in records.items()}
    if incidents.is_image(first):
        return {key: partial(incidents.read_image, key, image) for key, image in records.items()}
    return {}


def _is_task(value: object) -> bool:
    """Return whether a JSON value is a Label Studio task."""
    return isinstance(value, dict) and label_studio.is_task(value)


def _broken_json_error(error: Exception) -> InvalidError:
    is_too_deep = isinstance(error, RecursionError)
    cause = "nested too deeply" if is_too_deep else getattr(error, "msg", error)
    return InvalidError("unreadable", f"this looks like broken JSON ({cause}). Correct it.")


def _unknown_format_error(document: object, name: str) -> InvalidError:
    """Return the error for valid JSON of no known format, with a few keys to recognise it by."""
    sample = document[0] if isinstance(document, list) and document else document
    kind = "JSON"
    if isinstance(sample, dict):
        first_keys = ", ".join(list(sample)[:4])
        kind += f" with the keys {first_keys[:80]!r}"
    message = f"this looks like {kind}, which is no annotation format that vidi reads."
    return InvalidError("unreadable", message, name)
