"""Convert decoded frames to the form that all clips have.

That form is upright, in square pixels, at most 720p, and 8-bit YUV 4:2:0 of limited range and
standard dynamic range. A source may instead store its frames rotated, with a display matrix that
tells players to turn them. Any of this may change within a source, so each frame is judged alone.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from av import VideoFrame
from av.filter import Graph
from av.filter.context import FilterContext
from av.video.reformatter import ColorRange

from vidi_tools.media.geometry import geometry_of

MAX_SHORTER_SIDE = 720
CLIP_PIXEL_FORMAT = "yuv420p"

# Values of FFmpeg's AVColorSpace, which names a YUV matrix.
_COLORSPACE_RGB = 0
_COLORSPACE_UNSPECIFIED = 2
_COLORSPACE_BT601 = 6
_COLORSPACE_BT2020 = 9
# Values of AVColorTransferCharacteristic.
_TRANSFER_PQ = 16
_TRANSFER_HLG = 18
_BT709 = 1  # As a matrix, as a transfer characteristic and as primaries.
# A picture that is this close to a clip's shape is stretched to it, instead of getting thin bars.
_SHAPE_TOLERANCE = 0.02
# A pixel that is this close to square comes from a scaler's rounding, which nobody can see.
_SQUARE_PIXEL_TOLERANCE = 0.01


class Size(NamedTuple):
    """A picture's size in pixels."""

    width: int
    height: int

    @property
    def area(self) -> int:
        return self.width * self.height

    def scaled(self, factor: Fraction) -> Size:
        """Return the size times `factor`, in the even numbers that 4:2:0 requires."""
        return Size(*(max(2, round(length * factor) // 2 * 2) for length in self))


class ClipFormat(NamedTuple):
    """The size and the colour tags that all frames of one clip share."""

    size: Size
    colorspace: int
    color_primaries: int
    color_trc: int
    color_range: int

    @classmethod
    def of(cls, frame: VideoFrame) -> Self:
        """Return the format of a clip of frames like this one."""
        displayed = displayed_size(frame)
        size = displayed.scaled(min(Fraction(1), Fraction(MAX_SHORTER_SIDE, min(displayed))))
        if is_hdr(frame):
            return cls(size, _BT709, _BT709, _BT709, ColorRange.MPEG)
        return cls(
            size=size,
            colorspace=_COLORSPACE_BT601 if _is_rgb(frame) else frame.colorspace,
            color_primaries=frame.color_primaries,
            color_trc=frame.color_trc,
            # Full range is converted to limited range. An unspecified range stays unspecified.
            color_range=min(frame.color_range, ColorRange.MPEG),
        )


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


def displayed_size(frame: VideoFrame) -> Size:
    """Return the size at which a player shows a frame: upright, in square pixels."""
    width = frame.width
    pixel_aspect_ratio = geometry_of(frame).pixel_aspect_ratio
    if abs(pixel_aspect_ratio - 1) > _SQUARE_PIXEL_TOLERANCE:
        width = max(1, round(width * pixel_aspect_ratio))
    if _is_stored_sideways(frame):
        return Size(width=frame.height, height=width)
    return Size(width, frame.height)


def is_hdr(frame: VideoFrame) -> bool:
    return frame.color_trc in (_TRANSFER_PQ, _TRANSFER_HLG)


def layout_of(frame: VideoFrame) -> tuple[object, ...]:
    """Return all that decides how a frame is converted, as a value that is quick to compare."""
    colours = (frame.color_range, frame.colorspace, frame.color_primaries, frame.color_trc)
    return frame.width, frame.height, frame.format.name, geometry_of(frame), colours


def needs_conversion(frame: VideoFrame, target: ClipFormat) -> bool:
    """Return whether a frame differs from a clip's in size, orientation, format or colours."""
    return (
        (frame.width, frame.height) != target.size
        or displayed_size(frame) != target.size
        or frame.format.name != CLIP_PIXEL_FORMAT
        or frame.color_range == ColorRange.JPEG  # Full range.
        or frame.colorspace not in (target.colorspace, _COLORSPACE_RGB)
        or is_hdr(frame)
        or bool(_orientation_filters(frame))
    )


class FrameConverter:
    """Converts the frames of `Video.decode`, and keeps its filters for as long as they fit."""

    def __init__(self) -> None:
        self._graph: Graph | None = None
        self._built_for: object = None

    def convert(self, frame: VideoFrame, target: ClipFormat) -> VideoFrame:
        """Return a frame in the format `target`. One of another shape gets black bars."""
        task = (layout_of(frame), target)
        if task != self._built_for:
            is_needed = needs_conversion(frame, target)
            self._graph = _conversion_graph(frame, target) if is_needed else None
            self._built_for = task
        if self._graph is None:
            return frame
        self._graph.vpush(frame)
        converted = self._graph.vpull()
        converted.pts = frame.pts
        converted.duration = frame.duration
        return converted


def normalise_frames(
    frames: Iterable[VideoFrame], target: ClipFormat | None = None
) -> Iterator[VideoFrame]:
    """Yield frames in the format `target`, or else in that of a clip of the first one."""
    converter = FrameConverter()
    for frame in frames:
        target = target or ClipFormat.of(frame)
        yield converter.convert(frame, target)


def _conversion_graph(frame: VideoFrame, target: ClipFormat) -> Graph:
    """Return a filter graph that converts frames with the layout of `frame` to `target`."""
    fitted = _fit_within(ClipFormat.of(frame).size, target.size)
    # The picture is scaled before it is turned.
    width, height = reversed(fitted) if _is_stored_sideways(frame) else fitted
    input_format = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
        f":time_base=1/1:colorspace={frame.colorspace}:range={frame.color_range}"
    )
    scaling = f"{width}:{height}:out_range=tv:out_color_matrix={target.colorspace}"
    filters = [
        _Filter("scale", scaling),
        _Filter("format", CLIP_PIXEL_FORMAT),
        *_orientation_filters(frame),
    ]
    if fitted != target.size:
        filters.append(_Filter("pad", f"{target.size.width}:{target.size.height}:-1:-1"))
    if is_hdr(frame):
        tags = f"color_primaries={target.color_primaries}:color_trc={target.color_trc}"
        filters.insert(0, _Filter("setparams", tags))

    graph = Graph()
    graph.threads = 1
    nodes = [graph.add("buffer", input_format)]
    if is_hdr(frame):
        nodes += _add_tone_mapping(graph, frame, Size(width, height))
    nodes += [graph.add(name, options) for name, options in filters]
    graph.link_nodes(*nodes, graph.add("buffersink")).configure()
    return graph


def _add_tone_mapping(graph: Graph, frame: VideoFrame, size: Size) -> list[FilterContext]:
    """Add the filters that turn HDR frames like `frame` into BT.709 RGB of `size`."""
    from vidi_tools.media.tonemap import cube_table

    scaling = f"{size.width}:{size.height}"
    if frame.colorspace == _COLORSPACE_UNSPECIFIED:
        scaling += f":in_color_matrix={_COLORSPACE_BT2020}"
    table = cube_table(
        is_hlg=frame.color_trc == _TRANSFER_HLG, is_wide_gamut=frame.color_primaries != _BT709
    )
    with TemporaryDirectory() as folder:  # The filter reads its table when it is added.
        table_file = Path(folder, "table.cube")
        table_file.write_text(table, encoding="ascii")
        lookup = graph.add("lut3d", file=str(table_file))
    return [graph.add("scale", scaling), graph.add("format", "gbrp10le"), lookup]


def _fit_within(size: Size, bounds: Size) -> Size:
    """Return the largest size within `bounds` that has the shape of `size`."""
    least, most = sorted(map(Fraction, bounds, size, strict=True))
    return bounds if most / least - 1 <= _SHAPE_TOLERANCE else size.scaled(least)


def _is_rgb(frame: VideoFrame) -> bool:
    return frame.format.is_rgb or frame.format.has_palette or frame.colorspace == _COLORSPACE_RGB


def _orientation_filters(frame: VideoFrame) -> list[_Filter]:
    """Return the filters that turn a frame upright. Only flips and quarter turns are applied."""
    return _ORIENTATION_FILTERS.get(geometry_of(frame).orientation, [])


def _is_stored_sideways(frame: VideoFrame) -> bool:
    return any(step.name == "transpose" for step in _orientation_filters(frame))
