"""JSON and JSON Lines: plain records, ActivityNet and its kin, and the Incidents Dataset."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from vidi_tools.corpus.store.csv_sheets import name_columns
from vidi_tools.curate.formats import label_studio, regions, via
from vidi_tools.curate.formats.entry import Context, Entries, Entry, Read, as_text
from vidi_tools.curate.formats.tabular import COLUMNS
from vidi_tools.errors import InvalidError
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.records.videos import YOUTUBE_ID

# One record of a file: its line, what to call it, and how to read it, given an entry's place.
type Record = tuple[int, str, Callable[[Callable[..., Entry]], Iterable[Read]]]
_DECODER = json.JSONDecoder()
_MAX_CONTAINERS = 10_000_000


def read_json(text: str, name: str, context: Context) -> Entries:
    """The annotations of a JSON file. A record of the wrong shape is refused alone."""
    if text.count("{") + text.count("[") > _MAX_CONTAINERS:
        message = f"this JSON is past the limit of {_MAX_CONTAINERS:,} objects and lists. Split it."
        raise InvalidError("unreadable", message, name)
    for line, title, read in _records(text, name, context):
        try:
            yield from list(read(partial(Entry, name, line)))
        except InvalidError as fault:
            if fault.file:
                raise
            yield InvalidError(fault.rule, f"{title}: {fault.message}", name, line)
        except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
            lack = f"has no {error}" if isinstance(error, KeyError) else "has the wrong shape"
            yield InvalidError("unreadable", f"{title} {lack}. Correct it.", name, line)


def _records(text: str, name: str, context: Context) -> Iterator[Record]:
    try:
        document, end = _DECODER.raw_decode(text, len(text) - len(text.lstrip()))
    except (ValueError, RecursionError) as error:
        if not all(row.strip()[:1] in ("{", "") for row in text.split("\n")) or "\n{" not in text:
            raise _not_json(error).at(name, getattr(error, "lineno", 1)) from None
        document, end = None, 0
    if text[end:].strip():
        for line, row in enumerate(text.split("\n"), 1):
            if row.strip():
                yield line, "this line", partial(_read_line, row, context)
    elif isinstance(document, list) and all(map(_is_record, document[:1])):
        for number, record in enumerate(document, 1):
            yield 1, f"record {number}", partial(_read_record, record, context)
    elif isinstance(document, dict) and (keyed := _keyed(document)):
        line, position = 1, 0
        for key, read in keyed:
            if (found := text.find(json.dumps(key), position, position + 100_000)) >= 0:
                line, position = line + text.count("\n", position, found), found
            yield line, repr(key[:60]), read
    elif _is_record(document):
        yield 1, "the record", partial(_read_record, document, context)
    else:
        first = document[0] if isinstance(document, list) else document
        keys = (
            f" with the keys {', '.join(list(first)[:4])[:80]!r}" if isinstance(first, dict) else ""
        )
        message = f"this looks like JSON{keys}, which is no annotation format that vidi reads."
        raise InvalidError("unreadable", message, name)


def _not_json(error: Exception) -> InvalidError:
    cause = (
        "nested too deeply" if isinstance(error, RecursionError) else getattr(error, "msg", error)
    )
    return InvalidError("unreadable", f"this looks like broken JSON ({cause}). Correct it.")


def _keyed(document: dict[str, Any]) -> list[tuple[str, Any]]:
    """The records of a file that keeps them by key, each with its reader."""
    if via.is_project(document):
        metadata = document["metadata"].items()
        return [(key, partial(via.read_metadata, document, each)) for key, each in metadata]
    records = document.get("database") or document.get("_via_img_metadata", document)
    first = next(iter(records.values()), None) if isinstance(records, dict) else None
    if not isinstance(first, dict) or label_studio.is_task(document):
        return []
    if first.keys() & {"annotations", "timestamps", "subset"}:
        return [(key, partial(_read_activity, key, each)) for key, each in records.items()]
    if first.keys() >= {"filename", "regions"}:
        return [(key, partial(regions.read_via2, each)) for key, each in records.items()]
    if first.keys() & {"incidents", "places"}:
        return [(key, partial(_read_incident, key, each)) for key, each in records.items()]
    return []


def _is_record(record: Any) -> bool:
    return isinstance(record, dict) and (
        label_studio.is_task(record) or "video" in _columns(tuple(record))
    )


@lru_cache(maxsize=64)
def _columns(keys: tuple[str, ...]) -> list[str]:
    return name_columns(keys, COLUMNS)


def _read_line(row: str, context: Context, entry: Callable[..., Entry]) -> Iterable[Read]:
    try:
        record = json.loads(row)
    except (ValueError, RecursionError) as error:
        raise _not_json(error) from None
    return _read_record(record, context, entry)


def _read_record(record: Any, context: Context, entry: Callable[..., Entry]) -> Iterable[Read]:
    if label_studio.is_task(record):
        return label_studio.read_task(record, context, entry)
    values = dict(zip(_columns(tuple(record)), record.values(), strict=True))
    cells: dict[str, Any] = {column: as_text(values.get(column)) for column in COLUMNS}
    if isinstance(labels := values.get("labels"), list):
        cells["labels"] = tuple(map(as_text, labels))
    if "segment" in values:
        cells["start"], cells["end"] = map(as_text, values["segment"])
    return [entry(**cells)]


def _read_activity(key: str, video: Any, entry: Callable[..., Entry]) -> Iterator[Entry]:
    """ActivityNet, its Captions, HACS and the JSON of Kinetics."""
    bare = key if YOUTUBE_ID.fullmatch(key) else key.removeprefix("v_")
    source = as_text(video.get("url")) or bare
    spans = video.get("annotations") or [{"segment": span} for span in video.get("timestamps", [])]
    # The test videos come with no spans.
    for span in (
        [spans] if isinstance(spans, dict) else spans or [{"segment": [0, video["duration"]]}]
    ):
        start, end = map(as_text, span["segment"])
        labels = (as_text(span.get("label")),)
        yield entry(source, start, end, labels, split=as_text(video.get("subset")))


def _read_incident(key: str, image: Any, entry: Callable[..., Entry]) -> Iterator[Entry]:
    """0 says only that a class is absent, so an image with nothing but zeros awaits a label."""
    incidents = image.get("incidents", {})
    if any(value not in (0, 1) for value in incidents.values()):
        raise InvalidError("unreadable", "an incident is neither 0 nor 1. Correct it.")
    labels = tuple(label for label in incidents if incidents[label]) if incidents else (NEGATIVE,)
    is_here = (Path(entry("").file).parent / key[:255]).is_file()
    source = key if is_here or not image.get("url") else as_text(image["url"])
    yield entry(source, labels=labels, is_image=True, may_be_absent=True)
