"""VIA's boxes around people in water, each with its depth, from VIA 2 or VIA 3."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from vidi_tools.curate.formats.entry import Entries, Entry, Remark, as_text
from vidi_tools.records.boxes import DEPTHS, SIDES
from vidi_tools.records.patches import FLOODED
from vidi_tools.records.taxonomy import normalise_name


def depth_in(values: Iterable[Any]) -> str | None:
    """The deepest that some attribute values name. A checkbox's is a dict of its choices."""
    choices = (
        choice for value in values for choice in (value if isinstance(value, dict) else [value])
    )
    named = {
        normalise_name(as_text(choice)).removesuffix("s").replace("foot", "feet")
        for choice in choices
    }
    return next((depth for depth in reversed(DEPTHS) if depth in named), None)


def boxed(entry: Callable[..., Entry], source: str, box: Sequence[float], depth: str) -> Entry:
    """Someone stands in water, so the picture shows a flood."""
    x, y, width, height = map(float, box)
    # A box that was drawn from its far corner has sides below zero.
    sides = [round(n, 2) for n in (min(x, x + width), min(y, y + height), abs(width), abs(height))]
    if not all(abs(side) < 10**9 for side in sides) or not all(sides[2:]):
        raise ValueError(box)
    fields = dict(zip(SIDES, sides, strict=True)) | {"depth": depth}
    return entry(source, labels=(FLOODED,), box=fields, is_image=True, may_be_absent=True)


def read_via2(image: Any, entry: Callable[..., Entry]) -> Entries:
    """One image of a VIA 2 project or export. With no box and no attribute, it awaits a label."""
    source, regions = as_text(image["filename"]), image["regions"]
    for region in regions.values() if isinstance(regions, dict) else regions:
        shape, depth = region["shape_attributes"], depth_in(region["region_attributes"].values())
        if shape["name"] == "rect" and depth:
            yield boxed(entry, source, [shape[key] for key in SIDES], depth)
        else:
            yield Remark("left out: a region that is no box with a depth")
    about = image.get("file_attributes", {})
    labels = ";".join(
        as_text(about[key]) for key in about if normalise_name(key) in ("label", "labels", "class")
    )
    yield entry(source, labels=labels, is_image=True, may_be_absent=True)
