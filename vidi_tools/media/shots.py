"""Find the shots of a video: the stretches between its cuts, fades and dissolves.

Each frame shrinks to a thumbnail, and thumbnails are compared by their edges, which a change of
light leaves where they were. Levels are those of 8-bit video. Distances run from 0 (the same
edges) to about 1 (unrelated pictures).
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from av.video.reformatter import ColorRange, VideoReformatter
from numpy.typing import NDArray

from vidi_tools.media.reader import damaged_error
from vidi_tools.media.video import Video

type Floats = NDArray[np.float32]
type Flags = NDArray[np.bool_]
type Frame = tuple[int, int, NDArray[Any]]  # Its start and end in milliseconds, and its thumbnail.

WIDTH, HEIGHT = 48, 27
BLACK, WHITE = 16, 235
# Frames are judged a block at a time, with a margin of context on each side.
BLOCK, MARGIN = 1024, 160

CUT_DISTANCE = 0.25
NEIGHBOUR_SECONDS = 0.2
FLASH_SECONDS = 1.0
FLASH_LEVELS = 10
BLEND_DISTANCE = 0.6
BLEND_LEVELS = 2.5
BLEND_SECONDS = 3.0
BLEND_HALF_WIDTHS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)

_SLOPES = (2, HEIGHT - 1, WIDTH - 1)  # Across and down.
# Shifted pictures overlap only in part. Each shift is weighted to make up for that, and one that
# leaves under half of the picture is not tried.
_PADDED = (HEIGHT * 3 // 2, WIDTH * 3 // 2)
_OVERLAP = np.outer(*(1 - 1.5 * np.abs(np.fft.fftfreq(side)) for side in _PADDED))
_SHIFT_WEIGHTS = np.where(_OVERLAP > 0.5, 1 / _OVERLAP, 0)


@dataclass(frozen=True)
class Shot:
    """The frames in [start, end), in seconds from the first displayed frame of the video."""

    start: float
    end: float
    motion: float  # The share of frames that visibly differ from half a second before.
    brightness: float  # From 0 (black) to 1 (white).
    detail: float  # The share of the picture that is not flat; low on a title card.


def find_shots(path: Path, strict: bool = False) -> list[Shot]:
    """The shots in time order. Fades, dissolves and black gaps belong to none.

    With `strict`, a frame that the decoder had to patch is an error.
    """
    with Video(path) as video:
        frames = np.concatenate(list(_judge_in_blocks(_thumbnails(video, strict))))
    frames["end"][:-1] = frames["start"][1:]
    blend = frames["blend"]
    boundaries = np.flatnonzero(frames["cut"][1:] | (blend[1:] != blend[:-1])) + 1
    return [
        _describe(run)
        for run in np.split(frames, boundaries)
        if not run["blend"][0] and not run["black"].all() and run["end"][-1] > run["start"][0]
    ]


def _describe(run: NDArray[np.void]) -> Shot:
    start, end = int(run["start"][0]), int(run["end"][-1])
    # The first frames were compared with the shot before.
    moves = run["moves"][run["start"] > start + 600]
    motion = float(moves.mean()) if moves.size else 0.0
    brightness = np.clip((run["luma"].mean() - BLACK) / (WHITE - BLACK), 0, 1)
    return Shot(start / 1000, end / 1000, motion, float(brightness), float(run["detail"].mean()))


def _thumbnails(video: Video, strict: bool) -> Iterator[Frame]:
    scaler = VideoReformatter()
    per_tick, ticks = (video.tick * 1000).as_integer_ratio()
    for frame in video.decode(video.from_start()):
        if frame.is_corrupt and strict:
            raise damaged_error(video.path)
        assert frame.pts is not None
        start = frame.pts - video.origin
        end = start + video.usual_gap
        small = scaler.reformat(
            frame,
            WIDTH,
            HEIGHT,
            "yuv444p",
            interpolation="AREA",
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        if start >= 0:
            yield start * per_tick // ticks, end * per_tick // ticks, small.to_ndarray()


def _judge_in_blocks(frames: Iterator[Frame]) -> Iterator[NDArray[np.void]]:
    """A few bytes of verdicts for each frame, so that a long video's pictures never pile up."""
    held, judged = list(islice(frames, BLOCK + MARGIN)), 0
    while more := list(islice(frames, BLOCK)):
        yield _judge(held)[judged:-MARGIN]
        held, judged = held[-2 * MARGIN :] + more, MARGIN
    yield _judge(held)[judged:]


def _judge(frames: list[Frame]) -> NDArray[np.void]:
    block = _Block(frames)
    cuts, luma = _cuts(block), block.pixels[:, 0]
    earlier = np.maximum(np.arange(block.size) - block.frames(0.5), 0)
    columns: dict[str, Any] = {
        "start": [frame[0] for frame in frames],
        "end": [frame[1] for frame in frames],
        "cut": cuts,
        "blend": _blends(block, cuts),
        # A logo or a line of small print may stay on a black screen.
        "black": (luma <= BLACK + 4).mean((1, 2)) > 0.95,
        "moves": (np.abs(luma - luma[earlier]) > 2).mean((1, 2)) > 0.005,
        "luma": block.colour[:, 0],
        "detail": (block.slopes != 0).mean(1, np.float32),
    }
    layout = [(name, np.asarray(column).dtype) for name, column in columns.items()]
    return np.rec.fromarrays(list(columns.values()), dtype=layout)


class _Block:
    """Consecutive thumbnails, with what the rules measure on them."""

    def __init__(self, frames: list[Frame]) -> None:
        times, _, thumbnails = zip(*frames, strict=True)
        self.size = len(times)
        self.fps = 1000 * max(self.size - 1, 1) / max(times[-1] - times[0], 1)
        self.pixels = np.array(thumbnails, np.int16)
        self.colour = self.pixels.mean((2, 3), np.float32)
        luma = self.pixels[:, 0]
        slopes = [luma[:, 1:, 1:] - luma[:, 1:, :-1], luma[:, 1:, 1:] - luma[:, :-1, 1:]]
        self.slopes = np.stack(slopes, 1, dtype=np.float32).reshape(self.size, -1)
        # Weak and strong edges count alike, or a logo or black bars would outvote the scene.
        softness = np.clip(np.abs(self.slopes).mean(1, keepdims=True) / 2, 1, 3)
        self.edges = self.slopes / (np.abs(self.slopes) + softness)
        self._alignments: dict[tuple[int, int], tuple[float, tuple[int, ...]]] = {}
        self.energy = _dot(self.slopes, self.slopes)
        self.edge_energy = _dot(self.edges, self.edges)

    def frames(self, seconds: float) -> int:
        return min(max(round(seconds * self.fps), 2), MARGIN // 2)

    def distance(self, a: slice | int, b: slice | int, shared: Floats | None = None) -> Floats:
        """How unlike frames are. Colour decides only where there are hardly any edges."""
        if shared is None:
            shared = _dot(self.edges[a], self.edges[b])
        total = self.edge_energy[a] + self.edge_energy[b]
        tint = np.square((self.colour[a] - self.colour[b]) / 255).sum(-1) / 4
        return np.asarray((total - 2 * shared + tint) / (total + tint + 0.02))

    def align(self, a: int, b: int) -> tuple[float, tuple[int, ...]]:
        """The distance once the camera's shift is undone, and the shift that lays `a` over `b`."""
        if (a, b) not in self._alignments:
            first, second = np.fft.rfft2(self.edges[[a, b]].reshape(2, *_SLOPES), _PADDED)
            shared = np.fft.irfft2((second * first.conj()).sum(0), _PADDED) * _SHIFT_WEIGHTS
            peak = np.unravel_index(shared.argmax(), _PADDED)
            shift = tuple(int(p + n // 2) % n - n // 2 for p, n in zip(peak, _PADDED, strict=True))
            self._alignments[a, b] = (
                float(self.distance(a, b, shared[peak] / self.edges.shape[1])),
                shift,
            )
        return self._alignments[a, b]

    def aligned_distance(self, a: int, b: int) -> float:
        return self.align(a, b)[0]

    def laid_over(self, a: int, b: int) -> Floats:
        """The slopes of `a`, shifted to match `b`; NaN where `a` does not reach."""
        down, across = self.align(a, b)[1]
        padded = np.full((2, *_PADDED), np.nan, np.float32)
        padded[:, : HEIGHT - 1, : WIDTH - 1] = self.slopes[a].reshape(_SLOPES)
        return np.roll(padded, (down, across), (1, 2))[:, : HEIGHT - 1, : WIDTH - 1].ravel()

    def difference(self, a: slice | int, b: slice | int) -> Floats:
        """The mean difference of the pixels, in levels."""
        return np.asarray(np.abs(self.pixels[a] - self.pixels[b]).mean((-3, -2, -1), np.float32))

    def comes_back(self, first: int, last: int) -> bool:
        """Whether the change between two frames is only a flash, or something flying past."""
        luma = self.colour[:, 0]
        near, far = self.frames(NEIGHBOUR_SECONDS), self.frames(FLASH_SECONDS)
        # Only a picture brighter than those around it may last as long as lightning does.
        back, ahead = (near, far) if luma[last] > luma[first] else (far, near)
        before, after = slice(max(first - back, 0), first + 1), slice(last, last + ahead + 1)
        limit = max(CUT_DISTANCE, float(self.distance(first, last)) / 2)
        if any(self.distance(a, after).min() < limit for a in range(before.start, before.stop)):
            return True
        # Motion or darkness can hide the edges. Then look at where the light first returns.
        jump = abs(luma[last] - luma[first])
        returns = np.abs(self.colour[before, None] - self.colour[after]).max(-1) < jump / 5
        if jump < FLASH_LEVELS or not returns.any():
            return False
        pairs = np.argwhere(returns) + np.array([before.start, after.start])
        a, b = pairs[np.diff(pairs).argmin()]
        if self.difference(a, b) < self.difference(first, last) / 5:
            return True
        return self.aligned_distance(a, b) < BLEND_DISTANCE


def _dot(a: Floats, b: Floats) -> Floats:
    # einsum, unlike the matrix product, starts no threads.
    return np.asarray(np.einsum("...i,...i->...", a, b) / a.shape[-1])


def _cuts(block: _Block) -> Flags:
    """The frames that follow a cut: a sudden, lasting change that no camera shift explains."""
    earlier, later = slice(0, -1), slice(1, None)
    distance = np.concatenate([[0], block.distance(earlier, later)])
    change = np.concatenate([[0], block.difference(earlier, later)])
    visible = change > 0.8 + block.colour[:, 0] / 70  # Coding noise is larger where it is bright.
    reach = max(block.frames(NEIGHBOUR_SECONDS), 4)
    cuts = np.zeros(block.size, bool)
    for frame in np.flatnonzero(visible & (distance > CUT_DISTANCE)).tolist():
        around = [
            f for f in range(frame - reach, frame + reach + 1) if f != frame and 0 < f < block.size
        ]
        jump = change[frame] / max(_usual(change[around]), 0.01)
        if jump < 1:
            continue
        unexplained = block.aligned_distance(frame - 1, frame)
        if unexplained < 0.55 * distance[frame]:
            continue
        # A shaking camera changes the pixels as much as a cut does, but a shift explains it.
        stands_out = jump > 2.5 or (
            distance[frame] > 0.7
            and unexplained > 0.3 + _usual(block.aligned_distance(f - 1, f) for f in around)
        )
        cuts[frame] = stands_out and not block.comes_back(frame - 1, frame)
    return cuts


def _usual(values: Iterable[Any]) -> float:
    """The second largest: the largest may be another cut."""
    return float(sorted([0, 0, *values])[-2])


def _blends(block: _Block, cuts: Flags) -> Flags:
    """The frames of fades and dissolves."""
    shot_number = np.cumsum(cuts, dtype=np.int_)
    blends = np.zeros(block.size, bool)
    for first, last in _weak_middles(block):
        middle = (first + last) // 2
        if blends[middle] or shot_number[first] != shot_number[last]:
            continue
        if not _is_mixture(block, first, last):
            continue
        start, end = _ramp(block, first, last, shot_number)
        luma = block.colour[start : end + 1, 0]
        has_flash = luma.max() > max(luma[0], luma[-1]) + FLASH_LEVELS
        turn = start + int(luma.argmax()) if has_flash else end
        if block.difference(start, turn) > BLEND_LEVELS and not block.comes_back(start, turn):
            blends[start + 1 : end] = True
    # The moment between a fade and the next, or between a fade and a cut, is no shot.
    faded = blends.copy()
    for before, after in pairwise(np.flatnonzero(blends | cuts)):
        if after - before <= block.frames(0.4) and (faded[before] or faded[after]):
            blends[before:after] = True
    return blends


def _weak_middles(block: _Block) -> Iterator[tuple[int, int]]:
    """Pairs of unlike frames, nearest first, with the weak edges of a mix half-way between."""
    energy = block.energy
    for half in BLEND_HALF_WIDTHS:
        if 2 * half >= min(block.size, BLEND_SECONDS * block.fps):
            return
        a, middle, b = slice(0, -2 * half), slice(half, -half), slice(2 * half, None)
        shared = _dot(block.slopes[a], block.slopes[b])
        # The squared lengths of a - b and of (a + b) / 2.
        gap, average = energy[a] + energy[b] - 2 * shared, (energy[a] + energy[b] + 2 * shared) / 4
        is_weak = (gap > 1) & (energy[middle] - average < 0.08 * gap)
        found = np.flatnonzero(is_weak & (block.distance(a, b) > BLEND_DISTANCE))
        # Wide windows one frame apart tell the same story.
        for first in found[found % (half // 4 + 1) == 0].tolist():
            yield first, first + 2 * half


def _is_mixture(block: _Block, first: int, last: int) -> bool:
    """Whether the frame half-way is the average of two others, as they are or after a pan."""

    def is_average(a: Floats, b: Floats, tolerance: float) -> bool:
        miss = block.slopes[middle] - (a + b) / 2
        return bool(np.nansum(miss**2) < tolerance * np.nansum((a - b) ** 2))

    middle = (first + last) // 2
    return block.aligned_distance(first, last) > 0.9 * BLEND_DISTANCE and (
        is_average(block.slopes[first], block.slopes[last], 0.2)
        or is_average(block.laid_over(first, middle), block.laid_over(last, middle), 0.1)
    )


def _ramp(block: _Block, first: int, last: int, shot_number: NDArray[np.int_]) -> tuple[int, int]:
    """The last frame before a blend and the first after it, given two frames in or around it."""
    middle, reach = (first + last) // 2, block.frames(BLEND_SECONDS / 2)
    same_shot = np.flatnonzero(shot_number == shot_number[middle])
    low, high = max(middle - reach, int(same_shot[0])), min(middle + reach, int(same_shot[-1]))
    direction = block.slopes[last] - block.slopes[first]
    progress = _dot(block.slopes[low : high + 1], direction) / _dot(direction, direction)
    pace = 0.3 / (last - first)
    start = middle - 1 - _rise(-progress[: middle - low][::-1], pace)
    end = middle + 1 + _rise(progress[middle - low + 1 :], pace)
    # Motion hides the outer part of that progress, but not that the edges are still firming up.
    strength = np.sqrt(block.energy)
    pace = 0.2 * float(strength[[first, last]].max()) / (last - first)
    start -= _rise(strength[low : start + 1][::-1], pace)
    return start, end + _rise(strength[end : high + 1], pace)


def _rise(values: Floats, pace: float) -> int:
    """For how many steps the values keep growing by `pace` a step, on average."""
    return int((values - pace * np.arange(len(values))).argmax())
