"""Read JSON and JSON Lines files: find their records, and give each to its format's reader.

A record is the piece of a file that is accepted or refused as a whole. A file holds its records one
a line, in a list, or in an object by key; or it is a single record.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from vidi_tools.corpus.store.csv_sheets import name_columns
from vidi_tools.curate.formats import activitynet, incidents, label_studio, via2, via3
from vidi_tools.curate.formats.entry import Entry, Origin, ReadItem, ReadOptions, as_text
from vidi_tools.curate.formats.tabular import COLUMNS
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
    """Yield the items of the JSON file `name`. A bad record gives one error and no entries."""
    if text.count("{") + text.count("[") > _MAX_CONTAINERS:
        message = f"this JSON is past the limit of {_MAX_CONTAINERS:,} objects and lists. Split it."
        raise InvalidError("unreadable", message, name)
    for record in _find_records(text, name, options):
        yield from _read_or_refuse(record, name)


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


def _find_records(text: str, name: str, options: ReadOptions) -> Iterable[_Record]:
    """Return the records of a file. Raise if it is broken JSON, or of no known format."""
    leading_spaces = len(text) - len(text.lstrip())
    try:
        document, document_end = json.JSONDecoder().raw_decode(text, leading_spaces)
    except (ValueError, RecursionError) as error:
        if _looks_like_json_lines(text):  # Only the first line is known to be broken.
            return _records_by_line(text, options)
        raise _broken_json_error(error).at(name, getattr(error, "lineno", 1)) from None
    if text[document_end:].strip():
        return _records_by_line(text, options)
    if isinstance(document, list) and (not document or _is_standalone_record(document[0])):
        return _records_in_list(document, options)
    if isinstance(document, dict) and (readers := _readers_by_key(document)):
        return _records_by_key(readers, text)
    if _is_standalone_record(document):
        return [_Record(1, "the record", partial(_read_standalone_record, document, options))]
    raise _unknown_format_error(document, name)


def _looks_like_json_lines(text: str) -> bool:
    """Return whether each non-blank line opens an object, and some line after the first does."""
    return "\n{" in text and all(line.strip()[:1] in ("{", "") for line in text.split("\n"))


def _records_by_line(text: str, options: ReadOptions) -> Iterator[_Record]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            yield _Record(number, "this line", partial(_read_json_line, line, options))


def _records_in_list(document: list[Any], options: ReadOptions) -> Iterator[_Record]:
    for number, record in enumerate(document, 1):
        yield _Record(1, f"record {number}", partial(_read_standalone_record, record, options))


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


def _is_standalone_record(value: object) -> bool:
    """Return whether a value is a Label Studio task, or an object with the plain format's keys."""
    if not isinstance(value, dict):
        return False
    return label_studio.is_task(value) or "video" in _column_names(tuple(value))


@lru_cache(maxsize=64)  # The records of one file nearly always have the same keys.
def _column_names(keys: tuple[str, ...]) -> list[str]:
    """Return `keys` with each synonym of a plain column, such as `youtube_id`, renamed to it."""
    return name_columns(keys, COLUMNS)


def _read_json_line(line: str, options: ReadOptions, origin: Origin) -> Iterable[ReadItem]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise _broken_json_error(error) from None
    return _read_standalone_record(record, options, origin)


def _read_standalone_record(
    record: Any, options: ReadOptions, origin: Origin
) -> Iterable[ReadItem]:
    if label_studio.is_task(record):
        return label_studio.read_task(record, options, origin)
    return [_read_plain_record(record, origin)]


def _read_plain_record(record: dict[str, Any], origin: Origin) -> Entry:
    """Read an object with the plain format's columns. `segment` may hold both of its times."""
    values = dict(zip(_column_names(tuple(record)), record.values(), strict=True))
    start, end = values.get("segment", (values.get("start"), values.get("end")))
    labels = values.get("labels")
    return Entry(
        origin.file,
        origin.line,
        video=as_text(values.get("video")),
        start=as_text(start),
        end=as_text(end),
        labels=tuple(map(as_text, labels)) if isinstance(labels, list) else as_text(labels),
        lang=as_text(values.get("lang")),
        status=as_text(values.get("status")),
        split=as_text(values.get("split")),
    )


def _broken_json_error(error: Exception) -> InvalidError:
    is_too_deep = isinstance(error, RecursionError)
    cause = "nested too deeply" if is_too_deep else getattr(error, "msg", error)
    return InvalidError("unreadable", f"this looks like broken JSON ({cause}). Correct it.")


def _unknown_format_error(document: object, name: str) -> InvalidError:
    """Return the error for valid JSON of no known format, with a few keys to recognise it by."""
    sample = document[0] if isinstance(document, list) else document
    kind = "JSON"
    if isinstance(sample, dict):
        first_keys = ", ".join(list(sample)[:4])
        kind += f" with the keys {first_keys[:80]!r}"
    message = f"this looks like {kind}, which is no annotation format that vidi reads."
    return InvalidError("unreadable", message, name)
