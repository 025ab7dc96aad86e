"""Read the JSON projects and the two CSV exports of VGG Image Annotator (VIA) 3.

VIA calls one annotation a piece of metadata. It has times (`z`), a shape (`xy`), and values by
attribute id (`av`). The project defines each attribute: its type and, for some, their options.
"""

import csv
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from vidi_tools.curate.formats.entry import Entry, Origin, ReadItem, as_text
from vidi_tools.curate.formats.via_boxes import box_entry, deepest_depth
from vidi_tools.errors import InvalidError

CSV_HEADER_PREFIX = "# CSV_HEADER ="
_CSV_ATTRIBUTES_PREFIX = "# ATTRIBUTE ="
# VIA's codes for types of attribute and of shape.
_TEXT_ATTRIBUTE = 1
_CHECKBOX_ATTRIBUTE = 2
_RECTANGLE_SHAPE = 2
_PLACEHOLDER_VALUE = "_DEFAULT"

type AttributeDefinitions = Mapping[str, Any]  # by attribute id


@dataclass(frozen=True)
class _Annotation:
    """One piece of metadata, from a project or from a CSV export."""

    source: str
    times: list[Any]  # in seconds: none for a whole file, one for a moment, two for a span
    shape: list[Any] | None  # a shape code and then its coordinates, if a region was drawn
    values: Mapping[str, Any]  # by attribute id


def is_project(document: Mapping[str, Any]) -> bool:
    """Return whether a JSON document is a VIA 3 project."""
    return all(isinstance(document.get(key), dict) for key in ("metadata", "file", "view"))


def read_metadata(project: Any, metadata: Any, origin: Origin) -> Iterator[Entry]:
    """Yield the entry, if there is one, for a piece of a project's metadata."""
    view = project["view"][str(metadata["vid"])]
    file = project["file"][str(view["fid_list"][0])]
    link = as_text(file.get("src"))
    annotation = _Annotation(
        source=link if link.startswith(("http://", "https://")) else as_text(file["fname"]),
        times=metadata["z"],
        shape=metadata.get("xy"),
        values=metadata["av"],
    )
    return _read_annotation(annotation, project.get("attribute", {}), origin)


def read_csv(text: str, name: str) -> Iterator[ReadItem]:
    """Yield the items of a CSV export, whose header and attributes stand in comment lines."""
    header: list[str] = []
    attributes: AttributeDefinitions = {}
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.startswith(CSV_HEADER_PREFIX):
                columns = line.removeprefix(CSV_HEADER_PREFIX).split(",")
                header = [column.strip() for column in columns]
            elif line.startswith(_CSV_ATTRIBUTES_PREFIX):
                attributes = json.loads(line.removeprefix(_CSV_ATTRIBUTES_PREFIX))
            elif line.strip() and not line.startswith("#"):
                annotation = _parse_csv_line(line, header)
                yield from _read_annotation(annotation, attributes, Origin(name, number))
        except InvalidError as error:
            yield error.at(name, number)
        except LookupError, TypeError, ValueError, AttributeError, RecursionError, csv.Error:
            yield InvalidError("unreadable", "this is no row of a VIA export.", name, number)


def _parse_csv_line(line: str, header: list[str]) -> _Annotation:
    row = next(csv.reader([line]))
    cells = dict(zip(header, row, strict=False))
    # One of the two exports has a column for each time, and the other a JSON list of them.
    times = [cells.get("temporal_segment_start"), cells.get("temporal_segment_end")]
    if not all(times):
        times = json.loads(cells["temporal_coordinates"])
    return _Annotation(
        source=as_text(json.loads(cells["file_list"])[0]),
        times=times,
        shape=json.loads(cells.get("spatial_coordinates", "[]")),
        values=json.loads(cells["metadata"]),
    )


def _read_annotation(
    annotation: _Annotation, attributes: AttributeDefinitions, origin: Origin
) -> Iterator[Entry]:
    """Yield the entry for a span, for a whole file, or for a box with a depth on an image."""
    labels = _labels(annotation.values, attributes)
    if annotation.shape:
        shape_code = annotation.shape[0]
        depth = deepest_depth(labels)
        if shape_code == _RECTANGLE_SHAPE and not annotation.times and depth:
            yield box_entry(origin, annotation.source, annotation.shape[1:], depth)
        return  # Other regions say nothing about the clip.
    if len(annotation.times) not in (0, 2):
        raise InvalidError("span", "this marks a moment, not a span. Give it a start and an end.")
    start, end = annotation.times or (None, None)
    yield Entry(
        origin.file,
        origin.line,
        video=annotation.source,
        start=as_text(start),
        end=as_text(end),
        labels=labels,
        may_be_absent=True,
    )


def _labels(values: Mapping[str, Any], attributes: AttributeDefinitions) -> tuple[str, ...]:
    """Return an annotation's attribute values as labels, with each option's id looked up."""
    definitions = {attribute_id: attributes.get(attribute_id, {}) for attribute_id in values}
    has_options = any(definition.get("options") for definition in definitions.values())
    labels = []
    for attribute_id, value in values.items():
        definition = definitions[attribute_id]
        attribute_type = definition.get("type")
        if attribute_type == _TEXT_ATTRIBUTE and has_options:
            continue  # Beside an attribute with options, free text is a comment and not a label.
        choices = as_text(value).split(",") if attribute_type == _CHECKBOX_ATTRIBUTE else [value]
        options = definition.get("options") or {}
        labels += [as_text(options.get(str(choice), choice)) for choice in choices]
    return tuple(label for label in labels if label != _PLACEHOLDER_VALUE)
