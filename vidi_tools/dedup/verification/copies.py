"""Compare the thumbnails of two segments, laid over each other in space and in time.

Two things are correlated. *Structure* is each frame's edges, which any two moments from one fixed
camera share. *Motion* is how those edges change, which only a copy shares.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import log2
from typing import Literal

import numpy as np

from vidi_tools.dedup.arrays import Array, unit_rows
from vidi_tools.dedup.fingerprint.sampling import FRAME_RATE
from vidi_tools.dedup.verification.overlay import IDENTITY, MIRROR, Overlay, match_template
from vidi_tools.dedup.verification.timeline import Timeline, at_half_steps, best_timeline, changes

type Kind = Literal["copy", "scene"]
_CLOSENESS = {None: 0, "scene": 1, "copy": 2}

# Correlations that decide a match.
_SAME_STRUCTURE = 0.85
_SAME_MOTION = 0.45
_SAME_BACKGROUND = 0.9
_WORTH_TRYING = 0.4  # Below this an overlay is dropped at once.
# Merits at which the search changes course.
_PROMISING = 1.0
_CERTAIN = 1.95
# The noise in an edge map, the noise in its change, and the change below which nothing moves.
_EDGE_NOISE = 0.1
_MOTION_NOISE = 0.01
_STILL = 0.02
_NEARBY_FRAMES = 3 * FRAME_RATE
_DELAYS = (-8, -3, 3, 8)  # frames


@dataclass(frozen=True)
class Fit:
    """How well two segments agree under one overlay and timeline. Correlations go up to 1."""

    overlay: Overlay
    timeline: Timeline
    structure: float
    motion: float
    is_still: bool  # Nothing moves, so `motion` says nothing.
    widespread: float  # the structure that half of the picture reaches
    background: float  # the same for the median frames, from which all that moves is gone
    is_warped: bool = False  # `overlay` is then of warped thumbnails, not the stored ones.

    @property
    def merit(self) -> float:
        """A score to choose between fits: up to 2, and a little more for a long stretch."""
        return self.structure + self.motion + 0.03 * log2(len(self.timeline.frames))

    @property
    def has_fixed_camera(self) -> bool:
        """Whether the two segments have one unmoving background."""
        return self.background > _SAME_BACKGROUND

    @property
    def kind(self) -> Kind | None:
        """`copy`, `scene` for another moment from the same camera, or None for no match."""
        looks_alike = self.structure > _SAME_STRUCTURE and self.widespread > _SAME_STRUCTURE - 0.05
        # Over a short stretch, traffic or flames may move alike by chance.
        motion_needed = _SAME_MOTION + 1.4 / len(self.timeline.frames)
        moves_alike = self.motion > motion_needed and self.widespread > 0.5
        if moves_alike or (looks_alike and self.is_still):
            return "copy"
        if looks_alike or self.has_fixed_camera:
            return "scene"
        return None

    def outranks(self, other: Fit) -> bool:
        """Return whether this is the closer kind of match, or has more merit within one kind."""
        return (_CLOSENESS[self.kind], self.merit) > (_CLOSENESS[other.kind], other.merit)


def fit_aligned(a: Array, b: Array, overlay: Overlay) -> Fit | None:
    """Return the best fit of two segments' thumbnails, given about how they overlap."""
    return _polish(a, b, _best_of(a, b, [overlay]))


def fit_unaligned(a: Array, b: Array, frames: tuple[int, int], thorough: bool) -> Fit | None:
    """Return the best fit of two segments' thumbnails, searching for how they overlap.

    `frames` are a frame of `a` and one of `b` that look alike. With `thorough`, the frames around
    them are searched too, as they are whenever the first search is promising.
    """
    best = _best_of(a, b, _first_guesses(a, b, frames))
    merit = best.merit if best else 0
    if merit <= _CERTAIN and (thorough or merit > _PROMISING):
        best = _best_fit([best, _best_of(a, b, _crop_guess(a, b, frames, _NEARBY_FRAMES))])
    return _polish(a, b, best)


def motion_features(edges: Array) -> Array:
    """Return how a series of edge maps changes, as a vector of length 1 or less for each frame."""
    return unit_rows(changes(edges, 1), _MOTION_NOISE)


def _first_guesses(a: Array, b: Array, frames: tuple[int, int]) -> Iterator[Overlay]:
    yield IDENTITY
    yield MIRROR
    yield from _crop_guess(a, b, frames, 0)


def _crop_guess(a: Array, b: Array, frames: tuple[int, int], reach: int) -> Iterator[Overlay]:
    """Yield the overlay, if any, by which one key frame is a crop of a frame near the other."""
    near_a, near_b = (slice(max(frame - reach, 0), frame + reach + 1) for frame in frames)
    a_in_b = match_template(a[frames[0]], b[near_b])
    b_in_a = match_template(b[frames[1]], a[near_a])
    if max(a_in_b.score, b_in_a.score) > _WORTH_TRYING:
        yield a_in_b.overlay if a_in_b.score > b_in_a.score else b_in_a.overlay.inverse


def _best_of(a: Array, b: Array, guesses: Iterable[Overlay]) -> Fit | None:
    """Refine each guess in turn, until one is certain, and return the best."""
    best = None
    for overlay in guesses:
        if fit := _measure(a, b, overlay):
            best = _best_fit([best, _climb(a, b, fit, [0])])
        if best and best.merit > _CERTAIN:
            break
    return best


def _polish(a: Array, b: Array, fit: Fit | None) -> Fit | None:
    """Try other delays on a likely copy: under a pan, a shift in time looks like one in space."""
    if fit and fit.merit <= _CERTAIN and fit.motion > _WORTH_TRYING:
        return _climb(a, b, fit, _DELAYS)
    return fit


def _best_fit(fits: Iterable[Fit | None]) -> Fit | None:
    return max(filter(None, fits), key=lambda fit: fit.merit, default=None)


def _climb(a: Array, b: Array, fit: Fit, delays: Sequence[int]) -> Fit:
    """Refit the overlay and the timeline by turns, for as long as the merit rises."""
    for _ in range(4):
        if fit.merit > _CERTAIN + 0.1:
            break
        closer = _best_fit(_refit(a, b, fit, delay) for delay in delays)
        if not closer or closer.merit < fit.merit + 0.01:
            break
        fit = closer
    return fit


def _refit(a: Array, b: Array, fit: Fit, delay: int) -> Fit | None:
    """Refine the overlay on a few pairs of frames, with `a`'s taken `delay` later, and measure."""
    start, speed, shared_frames = fit.timeline
    in_b = np.arange(len(b)) if delay else shared_frames
    in_a: Array = (start + delay + speed * in_b).round().astype(int)
    inside = np.flatnonzero((in_a >= 0) & (in_a < len(a)))
    sampled = inside[:: len(inside) // 6 + 1]
    overlay = fit.overlay
    for _ in range(4 if delay else 2):
        if sampled.size and overlay.overlaps_enough:
            overlay = overlay.refined(a[in_a[sampled]], b[in_b[sampled]])
    return _measure(a, b, overlay)


def _measure(a: Array, b: Array, overlay: Overlay) -> Fit | None:
    """Return the best fit in time under one overlay, or None if no two frames look alike."""
    if not overlay.overlaps_enough:
        return None
    edges_a, edges_b = overlay.shared_edges(a, b)
    structure_b = unit_rows(edges_b, _EDGE_NOISE)
    if (unit_rows(edges_a, _EDGE_NOISE) @ structure_b.T).max() < _WORTH_TRYING:
        return None
    edges_a = at_half_steps(edges_a)
    change_a = changes(edges_a, 2)
    change_b = changes(edges_b, 1)
    structure = unit_rows(edges_a, _EDGE_NOISE) @ structure_b.T
    motion = unit_rows(change_a, _MOTION_NOISE) @ unit_rows(change_b, _MOTION_NOISE).T

    timeline = best_timeline(structure + motion)
    in_a = timeline.half_steps_in_a().clip(0, len(edges_a) - 1)
    in_b = timeline.frames
    mean_structure = float(structure[in_a, in_b].mean())
    one_is_still = min(float(change_a.std()), float(change_b.std())) < _STILL
    shared_change = max(float(change_a[in_a].std()), float(change_b[in_b].std()))
    background = 0.0
    if mean_structure > 0.6:  # Medians are slow, and less structure cannot reach the threshold.
        background = _widespread(np.median(edges_a, 0)[None], np.median(edges_b, 0)[None])
    return Fit(
        overlay=overlay,
        timeline=timeline,
        structure=mean_structure,
        motion=float(motion[in_a, in_b].mean()),
        is_still=one_is_still and shared_change < 3 * _STILL,
        widespread=_widespread(edges_a[in_a], edges_b[in_b]),
        background=background,
    )


def _widespread(edges_a: Array, edges_b: Array) -> float:
    """Return the median correlation of paired edge maps, over a grid of 4 by 4 cells.

    A logo can agree in one corner, but not in half of the cells.
    """
    noise = _EDGE_NOISE**2 * edges_a[0].size / 16
    shared = _sum_by_cell(edges_a * edges_b)
    total = _sum_by_cell(edges_a**2 + edges_b**2) + noise
    return float(np.median(2 * shared / total))


def _sum_by_cell(maps: Array) -> Array:
    """Return the mean of some maps, summed within each of 4 by 4 cells."""
    rows, columns = (np.linspace(0, side, 4, endpoint=False, dtype=int) for side in maps.shape[1:])
    by_row: Array = np.add.reduceat(maps.mean(0), rows, 0)
    return np.add.reduceat(by_row, columns, 1)
