"""Describe how a stored frame is to be displayed: the shape of its pixels, and which way is up."""

import struct
import threading
from typing import NamedTuple

from av import VideoFrame
from av.sidedata.sidedata import SideDataContainer


class Geometry(NamedTuple):
    """A pixel's width over its height, and the signs of a display matrix's terms (a, b, c, d)."""

    pixel_aspect_ratio: float
    orientation: tuple[int, ...]  # Empty if the frame has no display matrix.


# A frame carries the position of its geometry in this list, counted from 1, in `repeat_pict`, which
# only players read. `opaque` is meant for that, but PyAV 19 crashes the interpreter if a frame that
# has one is freed while an exception is being raised.
_geometries: list[Geometry] = []
_geometries_lock = threading.Lock()


def attach_geometry(frame: VideoFrame, geometry: Geometry) -> None:
    """Give a frame its geometry, which the frames that are converted from it inherit."""
    with _geometries_lock:
        if geometry not in _geometries:
            _geometries.append(geometry)
        frame.repeat_pict = _geometries.index(geometry) + 1


def geometry_of(frame: VideoFrame) -> Geometry:
    """Return the geometry that `Video.decode` has attached to a frame."""
    assert frame.repeat_pict, "the frame did not come from `Video.decode`"
    return _geometries[frame.repeat_pict - 1]


def read_orientation(frame: VideoFrame) -> tuple[int, ...]:
    """Return the orientation in a frame's own display matrix, to the nearest quarter turn."""
    # `frame.side_data` would tie the frame into a cycle, which keeps its pixels in memory.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return ()
    # The matrix is 3 by 3, stored by rows. Its upper left 2 by 2 holds the rotation.
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    negligible = max(abs(a), abs(b), abs(c), abs(d), 1) / 10
    return tuple(_sign(term, negligible) for term in (a, b, c, d))


def _sign(value: int, negligible: float) -> int:
    """Return -1 or 1, or 0 for a value no further from zero than `negligible`."""
    if abs(value) <= negligible:
        return 0
    return 1 if value > 0 else -1
