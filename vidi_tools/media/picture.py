"""Convert decoded frames to the form that all clips have.

That form is upright, in square pixels, at most 720p, and 8-bit YUV 4:2:0 of limited range. A
source may instead store its frames rotated, with a display matrix that tells players to turn them.
"""

import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from av import VideoFrame
from av.filter import Graph
from av.video.reformatter import ColorRange

from vidi_tools.media.video import Video

MAX_SHORTER_SIDE = 720
CLIP_PIXEL_FORMAT = "yuv420p"

# Values of FFmpeg's AVColorSpace, which names a YUV matrix.
_COLORSPACE_RGB = 0
_COLORSPACE_BT601 = 6
# A pixel that is this close to square comes from a scaler's rounding, which nobody can see.
_SQUARE_PIXEL_TOLERANCE = 0.01


class Size(NamedTuple):
    """A picture's size in pixels."""

    width: int
    height: int


class _Filter(NamedTuple):
    """One of FFmpeg's filters, as on its command line."""

    name: str
    options: str | None = None


# The filters that apply a display matrix, by the signs of the matrix's terms (a, b, c, d).
_ORIENTATION_FILTERS: dict[tuple[int, ...], list[_Filter]] = {
    (-1, 0, 0, 1): [_Filter("hflip")],
    (1, 0, 0, -1): [_Filter("vflip")],
    (-1, 0, 0, -1): [_Filter("hflip"), _Filter("vflip")],
    (0, 1, -1, 0): [_Filter("transpose", "clock")],
    (0, -1, 1, 0): [_Filter("transpose", "cclock")],
    (0, 1, 1, 0): [_Filter("transpose", "cclock_flip")],
    (0, -1, -1, 0): [_Filter("transpose", "clock_flip")],
}


def displayed_size(video: Video) -> Size:
    """Return the size at which a player shows the video: upright, in square pixels."""
    frame = video.first_frame
    width = frame.width
    pixel_aspect_ratio = float(video.stream.sample_aspect_ratio or 1)
    if abs(pixel_aspect_ratio - 1) > _SQUARE_PIXEL_TOLERANCE:
        width = max(1, round(width * pixel_aspect_ratio))
    if _is_stored_sideways(frame):
        return Size(width=frame.height, height=width)
    return Size(width, frame.height)


def clip_size(video: Video) -> Size:
    """Return the size of the video's clips: the displayed size, shrunk to 720p if it is larger."""
    size = displayed_size(video)
    scale = min(Fraction(1), Fraction(MAX_SHORTER_SIDE, min(size)))
    return Size(_even_length(size.width * scale), _even_length(size.height * scale))


def _even_length(pixels: Fraction) -> int:
    """Return a length rounded and then lowered to an even number, as 4:2:0 requires."""
    return max(2, round(pixels) // 2 * 2)


def needs_conversion(video: Video, frame: VideoFrame) -> bool:
    """Return whether a frame differs from a clip's in size, pixel format, range or orientation."""
    return (
        (frame.width, frame.height) != clip_size(video)
        or frame.format.name != CLIP_PIXEL_FORMAT
        or frame.color_range == ColorRange.JPEG  # Full range.
        or bool(_orientation_filters(video.first_frame))
    )


def clip_colorspace(frame: VideoFrame) -> int:
    """Return the YUV matrix that a frame has in a clip: its own, or BT.601 if it is RGB."""
    is_rgb = frame.format.is_rgb or frame.format.has_palette or frame.colorspace == _COLORSPACE_RGB
    return _COLORSPACE_BT601 if is_rgb else frame.colorspace


def normalise_frames(video: Video, frames: Iterable[VideoFrame]) -> Iterator[VideoFrame]:
    """Yield frames of `video` upright, at the clip's size, in 8-bit 4:2:0 of limited range."""
    graph = None
    graph_layout = None
    for frame in frames:
        layout = (frame.width, frame.height, frame.format.name, frame.color_range)
        if layout != graph_layout:  # A stream may change its size or format midway.
            graph = _conversion_graph(video, frame) if needs_conversion(video, frame) else None
            graph_layout = layout
        if graph is None:
            yield frame
            continue
        graph.vpush(frame)
        converted = graph.vpull()
        converted.pts = frame.pts
        converted.duration = frame.duration
        yield converted


def _conversion_graph(video: Video, frame: VideoFrame) -> Graph:
    """Return a filter graph that normalises frames with the size and format of `frame`."""
    width, height = clip_size(video)
    if _is_stored_sideways(video.first_frame):  # It is scaled before it is turned.
        width, height = height, width
    input_format = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
        f":time_base={video.time_base}:colorspace={frame.colorspace}:range={frame.color_range}"
    )
    scaling = f"{width}:{height}:out_range=tv:out_color_matrix={clip_colorspace(frame)}"
    filters = [
        _Filter("buffer", input_format),
        _Filter("scale", scaling),
        _Filter("format", CLIP_PIXEL_FORMAT),
        *_orientation_filters(video.first_frame),
        _Filter("buffersink"),
    ]
    graph = Graph()
    graph.threads = 1
    nodes = [graph.add(name, options) for name, options in filters]
    graph.link_nodes(*nodes).configure()
    return graph


def _orientation_filters(frame: VideoFrame) -> list[_Filter]:
    """Return the filters that turn a frame upright. Only flips and quarter turns are applied."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    # The matrix is 3 by 3, stored by rows. Its upper left 2 by 2 holds the rotation.
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    negligible = max(abs(a), abs(b), abs(c), abs(d), 1) / 10
    signs = tuple(_sign(term, negligible) for term in (a, b, c, d))
    return _ORIENTATION_FILTERS.get(signs, [])


def _sign(value: int, negligible: float) -> int:
    """Return -1 or 1, or 0 for a value no further from zero than `negligible`."""
    if abs(value) <= negligible:
        return 0
    return 1 if value > 0 else -1


def _is_stored_sideways(frame: VideoFrame) -> bool:
    return any(step.name == "transpose" for step in _orientation_filters(frame))
