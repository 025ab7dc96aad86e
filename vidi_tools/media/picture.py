"""How a stored picture is displayed, and how it becomes a clip's picture."""

import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction

from av import VideoFrame
from av.filter import Graph

from vidi_tools.media.video import Video

MAX_SHORTER_SIDE = 720
_FULL_RANGE = 2
_RGB_MATRIX, _BT601_MATRIX = 0, 6
# The filters for each display matrix, by the signs of its first four terms.
_TURNS = {
    (-1, 0, 0, 1): [("hflip", "")],
    (1, 0, 0, -1): [("vflip", "")],
    (-1, 0, 0, -1): [("hflip", ""), ("vflip", "")],
    (0, 1, -1, 0): [("transpose", "clock")],
    (0, -1, 1, 0): [("transpose", "cclock")],
    (0, 1, 1, 0): [("transpose", "cclock_flip")],
    (0, -1, -1, 0): [("transpose", "clock_flip")],
}


def displayed_size(video: Video) -> tuple[int, int]:
    """Width and height as a player shows them: upright, in square pixels."""
    width, height = video.first_frame.width, video.first_frame.height
    pixel_shape = float(video.stream.sample_aspect_ratio or 1)
    if abs(pixel_shape - 1) > 0.01:  # Less is a scaler's rounding, which nobody can see.
        width = max(1, round(width * pixel_shape))
    return (height, width) if _is_sideways(video.first_frame) else (width, height)


def clip_size(video: Video) -> tuple[int, int]:
    """The displayed size, shrunk to fit the limit, and even because 4:2:0 needs that."""
    size = displayed_size(video)
    shrink = min(Fraction(1), Fraction(MAX_SHORTER_SIDE, min(size)))
    width, height = (max(2, round(side * shrink) // 2 * 2) for side in size)
    return width, height


def needs_conversion(video: Video, frame: VideoFrame) -> bool:
    return (
        (frame.width, frame.height) != clip_size(video)
        or frame.format.name != "yuv420p"
        or frame.color_range == _FULL_RANGE
        or bool(_turns(video.first_frame))
    )


def clip_colorspace(frame: VideoFrame) -> int:
    """The frame's own YUV matrix, or the one that its RGB is converted with."""
    is_rgb = frame.format.is_rgb or frame.format.has_palette or frame.colorspace == _RGB_MATRIX
    return _BT601_MATRIX if is_rgb else frame.colorspace


def normalise_frames(video: Video, frames: Iterable[VideoFrame]) -> Iterator[VideoFrame]:
    """The frames upright, at the clip's size, in 8-bit 4:2:0 of limited range."""
    graph, layout = None, None
    for frame in frames:
        # A stream may change its size or format midway.
        if layout != (layout := (frame.width, frame.height, frame.format.name, frame.color_range)):
            graph = _graph(video, frame) if needs_conversion(video, frame) else None
        if graph is None:
            yield frame
            continue
        graph.vpush(frame)
        converted = graph.vpull()
        converted.pts, converted.duration = frame.pts, frame.duration
        yield converted


def _graph(video: Video, frame: VideoFrame) -> Graph:
    width, height = clip_size(video)
    if _is_sideways(video.first_frame):
        width, height = height, width
    source = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
        f":time_base={video.tick}:colorspace={frame.colorspace}:range={frame.color_range}"
    )
    filters = [
        ("buffer", source),
        ("scale", f"{width}:{height}:out_range=tv:out_color_matrix={clip_colorspace(frame)}"),
        ("format", "yuv420p"),
        *_turns(video.first_frame),
        ("buffersink", ""),
    ]
    graph = Graph()
    graph.threads = 1
    graph.link_nodes(*(graph.add(name, options or None) for name, options in filters)).configure()
    return graph


def _turns(frame: VideoFrame) -> list[tuple[str, str]]:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    largest = max(abs(a), abs(b), abs(c), abs(d), 1)
    a, b, c, d = ((term > largest / 10) - (term < -largest / 10) for term in (a, b, c, d))
    return _TURNS.get((a, b, c, d), [])


def _is_sideways(frame: VideoFrame) -> bool:
    return any(name == "transpose" for name, _ in _turns(frame))
