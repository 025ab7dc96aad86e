"""Read the boxes around people in water that VGG Image Annotator (VIA) 2 and 3 can hold.

A box counts only if one of its attributes names a depth: the highest part of the body that the
water hides.
"""

from collections.abc import Iterable, Sequence

from vidi_tools.curate.formats.entry import DepthBox, Entry, Origin, as_text
from vidi_tools.records.boxes import DEPTHS, Depth
from vidi_tools.records.patches import FLOODED
from vidi_tools.records.taxonomy import normalise_name

_MAX_PIXELS = 10**9


def deepest_depth(attribute_values: Iterable[object]) -> Depth | None:
    """Return the deepest of the depths that a region's attribute values name, if any."""
    names: set[str] = set()
    for value in attribute_values:
        # The value of a checkbox is a dict, with the ticked choices as its keys.
        choices = list(value) if isinstance(value, dict) else [value]
        names.update(_depth_spelling(choice) for choice in choices)
    return next((depth for depth in reversed(DEPTHS) if depth in names), None)


def _depth_spelling(choice: object) -> str:
    """Return a value as `DEPTHS` would spell it: `Knees` as `knee`, and `foot` as `feet`."""
    name = normalise_name(as_text(choice))
    return name.removesuffix("s").replace("foot", "feet")


def box_entry(origin: Origin, source: str, rectangle: Sequence[float], depth: Depth) -> Entry:
    """Return the entry for a rectangle, given as x, y, width and height in pixels.

    Someone stands in water there, so the image is labelled as flooded. Raises ValueError for a
    rectangle that has no area or is impossibly large.
    """
    x, y, width, height = map(float, rectangle)
    # A box that was drawn from its far corner has a negative width or height.
    left = round(min(x, x + width), 2)
    top = round(min(y, y + height), 2)
    width = round(abs(width), 2)
    height = round(abs(height), 2)
    is_in_range = all(abs(pixels) < _MAX_PIXELS for pixels in (left, top, width, height))
    if not is_in_range or width == 0 or height == 0:
        raise ValueError(rectangle)
    return Entry(
        origin.file,
        origin.line,
        video=source,
        labels=(FLOODED,),
        is_image=True,
        may_be_absent=True,
        box=DepthBox(x=left, y=top, width=width, height=height, depth=depth),
    )
