"""VGG Image Annotator 3: projects, and their two CSV exports."""

import csv
import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

from vidi_tools.curate.formats.entry import Entries, Entry, as_text
from vidi_tools.curate.formats.regions import boxed, depth_in
from vidi_tools.errors import InvalidError

CSV_MARK = "# CSV_HEADER ="
_TEXT, _CHECKBOX = 1, 2  # types of attribute
_RECTANGLE = 2


def is_project(document: Mapping[str, Any]) -> bool:
    """Whether a JSON file is a project."""
    return all(isinstance(document.get(key), dict) for key in ("metadata", "file", "view"))


def read_metadata(project: Any, metadata: Any, entry: Callable[..., Entry]) -> Iterator[Entry]:
    """One temporal segment, the labels of a whole file, or a box with a depth."""
    file = project["file"][str(project["view"][str(metadata["vid"])]["fid_list"][0])]
    source = as_text(file.get("src"))
    source = source if source.startswith(("http://", "https://")) else file["fname"]
    known = project.get("attribute", {})
    return _entries(entry, source, metadata["z"], metadata.get("xy"), metadata["av"], known)


def read_csv(text: str, name: str) -> Entries:
    """An export, whose header and attributes stand in comments."""
    header: list[str] = []
    attributes: dict[str, Any] = {}
    for line, row in enumerate(text.split("\n"), 1):
        try:
            if row.startswith(CSV_MARK):
                header = [column.strip() for column in row.removeprefix(CSV_MARK).split(",")]
            elif row.startswith("# ATTRIBUTE ="):
                attributes = json.loads(row.partition("=")[2])
            elif row.strip() and not row.startswith("#"):
                cells = dict(zip(header, next(csv.reader([row])), strict=False))
                shape = json.loads(cells.get("spatial_coordinates", "[]"))
                ends = [cells.get(f"temporal_segment_{end}") for end in ("start", "end")]
                span = ends if all(ends) else json.loads(cells["temporal_coordinates"])
                source, values = json.loads(cells["file_list"])[0], json.loads(cells["metadata"])
                yield from _entries(
                    partial(Entry, name, line), source, span, shape, values, attributes
                )
        except InvalidError as fault:
            yield fault.at(name, line)
        except LookupError, TypeError, ValueError, AttributeError, RecursionError, csv.Error:
            yield InvalidError("unreadable", "this is no row of a VIA export.", name, line)


def _entries(
    entry: Callable[..., Entry], source: str, span: Any, shape: Any, values: Any, known: Any
) -> Iterator[Entry]:
    labels = []
    for key, value in values.items():
        attribute = known.get(key, {})
        options = attribute.get("options") or {}
        # Beside an attribute with options, free text is a remark.
        if attribute.get("type") == _TEXT and any(known.get(k, {}).get("options") for k in values):
            continue
        chosen = as_text(value).split(",") if attribute.get("type") == _CHECKBOX else [value]
        labels += [as_text(options.get(str(choice), choice)) for choice in chosen]
    named = tuple(label for label in labels if label != "_DEFAULT")
    if shape:  # Other regions say nothing of the clip.
        if shape[0] == _RECTANGLE and not span and (depth := depth_in(named)):
            yield boxed(entry, as_text(source), shape[1:], depth)
    elif len(span) in (0, 2):
        yield entry(as_text(source), *map(as_text, span), labels=named, may_be_absent=True)
    else:
        raise InvalidError("span", "this marks a moment, not a span. Give it a start and an end.")
