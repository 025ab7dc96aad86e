"""Apply the rules for cuts and transitions to a whole video, and describe each shot."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from av import VideoFrame
from numpy.typing import NDArray

from vidi_tools.media.shots.block import BLOCK_FRAMES, MARGIN_FRAMES, Block, Flags, Floats
from vidi_tools.media.shots.cuts import find_cuts
from vidi_tools.media.shots.thumbnails import (
    BLACK_LEVEL,
    WHITE_LEVEL,
    DraftVideo,
    Thumbnail,
    read_thumbnails,
)
from vidi_tools.media.shots.transitions import find_transitions
from vidi_tools.media.video import Video

# A frame is black if this share of it is dark. A logo or small print may stay on a black screen.
_BLACK_SHARE = 0.95
_MAX_DARK_LEVEL = BLACK_LEVEL + 4

# A frame moves if this share of it differs by more than these levels from that long before.
_MOTION_SHARE = 0.005
_MOTION_LEVELS = 2
_MOTION_SECONDS = 0.5
# The first frames of a shot are compared with the shot before, so their motion does not count.
_MOTION_SKIPPED_MS = 600


@dataclass(frozen=True)
class Shot:
    """The frames in [start, end), in seconds from the first displayed frame of the video."""

    start: float
    end: float
    motion: float  # The share of frames that visibly differ from half a second before.
    brightness: float  # From 0 (black) to 1 (white).
    detail: float  # The share of the picture that is not flat; low on a title card.


class _FrameTable(NamedTuple):
    """What is kept of consecutive frames once they are judged, as one array for each column.

    It takes a few bytes a frame, so the thumbnails of a long video need never pile up.
    """

    start_ms: NDArray[Any]
    end_ms: NDArray[Any]
    is_cut: Flags  # The frame is the first after a cut.
    in_transition: Flags
    is_black: Flags
    is_moving: Flags
    mean_luma: Floats
    detail: Floats

    def rows(self, start: int, stop: int | None) -> _FrameTable:
        """Return the table of the frames `[start:stop]`."""
        return _FrameTable._make(column[start:stop] for column in self)


def find_shots(path: Path, strict: bool = False) -> list[Shot]:
    """Return a video's shots in time order. Gradual transitions and black gaps belong to none.

    With `strict`, raise MediaError at a corrupt frame, which the decoder otherwise patches.
    """
    with DraftVideo(path) as video:
        return find_shots_among(video, video.decode(video.from_start()), strict)


def find_shots_among(
    video: Video, decoded: Iterable[VideoFrame], strict: bool = False
) -> list[Shot]:
    """Return the shots of some consecutive frames of a video, as `find_shots` does for all."""
    thumbnails = read_thumbnails(video, decoded, strict)
    first = next(thumbnails, None)
    if first is None:
        return []
    frames = _concatenate(_judge_in_blocks(chain([first], thumbnails)))
    frames.end_ms[:-1] = frames.start_ms[1:]  # Only the last frame's end must be estimated.
    return [_describe_shot(segment) for segment in _split_at_edits(frames) if _is_shot(segment)]


def _judge_in_blocks(thumbnails: Iterator[Thumbnail]) -> Iterator[_FrameTable]:
    """Yield tables that hold each frame once, judged with a margin of context on both sides."""
    block = list(islice(thumbnails, BLOCK_FRAMES + MARGIN_FRAMES))
    leading_margin = 0
    while upcoming := list(islice(thumbnails, BLOCK_FRAMES)):
        yield _judge_block(block).rows(leading_margin, -MARGIN_FRAMES)
        # The trailing margin is judged in the next block, and needs a margin before it.
        block = block[-2 * MARGIN_FRAMES :] + upcoming
        leading_margin = MARGIN_FRAMES
    yield _judge_block(block).rows(leading_margin, None)


def _judge_block(thumbnails: Sequence[Thumbnail]) -> _FrameTable:
    block = Block(thumbnails)
    is_cut = find_cuts(block)
    is_sloped: Flags = block.gradients != 0
    return _FrameTable(
        start_ms=np.array([thumbnail.start_ms for thumbnail in thumbnails]),
        end_ms=np.array([thumbnail.end_ms for thumbnail in thumbnails]),
        is_cut=is_cut,
        in_transition=find_transitions(block, is_cut),
        is_black=_find_black_frames(block),
        is_moving=_find_moving_frames(block),
        mean_luma=block.mean_luma.copy(),  # A view would keep the chroma in memory too.
        detail=is_sloped.mean(axis=1, dtype=np.float32),
    )


def _find_black_frames(block: Block) -> Flags:
    is_dark: Flags = block.luma <= _MAX_DARK_LEVEL
    dark_share: Floats = is_dark.mean(axis=(1, 2))
    return dark_share > _BLACK_SHARE


def _find_moving_frames(block: Block) -> Flags:
    lag = block.frames_in(_MOTION_SECONDS)
    earlier_frames: NDArray[Any] = np.maximum(np.arange(block.size) - lag, 0)
    changes: NDArray[Any] = np.abs(block.luma - block.luma[earlier_frames])
    has_changed: Flags = changes > _MOTION_LEVELS
    changed_share: Floats = has_changed.mean(axis=(1, 2))
    return changed_share > _MOTION_SHARE


def _concatenate(tables: Iterable[_FrameTable]) -> _FrameTable:
    parts_by_column = zip(*tables, strict=True)
    return _FrameTable._make(np.concatenate(parts) for parts in parts_by_column)


def _split_at_edits(frames: _FrameTable) -> Iterator[_FrameTable]:
    """Yield the segments between the cuts and the starts and ends of transitions."""
    starts_segment = frames.is_cut.copy()
    starts_segment[0] = True
    starts_segment[1:] |= frames.in_transition[1:] != frames.in_transition[:-1]
    starts: list[int] = np.flatnonzero(starts_segment).tolist()
    for start, stop in pairwise([*starts, len(starts_segment)]):
        yield frames.rows(start, stop)


def _is_shot(segment: _FrameTable) -> bool:
    """Return False for a transition, a black gap, or a segment of under a millisecond."""
    if segment.in_transition[0] or segment.is_black.all():
        return False
    return bool(segment.end_ms[-1] > segment.start_ms[0])


def _describe_shot(frames: _FrameTable) -> Shot:
    start_ms = int(frames.start_ms[0])
    end_ms = int(frames.end_ms[-1])
    is_moving = frames.is_moving[frames.start_ms > start_ms + _MOTION_SKIPPED_MS]
    brightness = (frames.mean_luma.mean() - BLACK_LEVEL) / (WHITE_LEVEL - BLACK_LEVEL)
    return Shot(
        start=start_ms / 1000,
        end=end_ms / 1000,
        motion=float(is_moving.mean()) if is_moving.size else 0.0,
        brightness=float(np.clip(brightness, 0, 1)),
        detail=float(frames.detail.mean()),
    )
