"""Read the JSON projects and exports of VGG Image Annotator (VIA) 2, which labels images."""

from collections.abc import Iterator, Mapping
from typing import Any

from vidi_tools.curate.formats.entry import Entry, Origin, ReadItem, Remark, as_text
from vidi_tools.curate.formats.via_boxes import box_entry, deepest_depth
from vidi_tools.records.boxes import BOX_COLUMNS
from vidi_tools.records.taxonomy import normalise_name

_LABEL_ATTRIBUTES = ("label", "labels", "class")


def is_image(record: Mapping[str, Any]) -> bool:
    """Return whether a JSON object describes an image as VIA 2 does."""
    return record.keys() >= {"filename", "regions"}


def read_image(image: Any, origin: Origin) -> Iterator[ReadItem]:
    """Yield an entry for each box that has a depth, and then one for the image's own labels.

    An image with no such box and no label attribute is imported as awaiting a label.
    """
    source = as_text(image["filename"])
    regions = image["regions"]
    if isinstance(regions, dict):
        regions = regions.values()
    for region in regions:
        yield _read_region(region, source, origin)
    attributes = image.get("file_attributes", {})
    label_keys = [key for key in attributes if normalise_name(key) in _LABEL_ATTRIBUTES]
    labels = ";".join(as_text(attributes[key]) for key in label_keys)
    yield Entry(
        origin.file, origin.line, video=source, labels=labels, is_image=True, may_be_absent=True
    )


def _read_region(region: Any, source: str, origin: Origin) -> Entry | Remark:
    shape = region["shape_attributes"]
    depth = deepest_depth(region["region_attributes"].values())
    if shape["name"] != "rect" or not depth:
        return Remark("left out: a region that is no box with a depth")
    return box_entry(origin, source, [shape[side] for side in BOX_COLUMNS], depth)
