"""Decide whether two films show the same footage, by laying one over the other in space and time.

Two things are correlated. *Structure* is each frame's edges, which any two moments of one fixed
camera share. *Motion* is how those edges change, which only a copy shares.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import log2
from typing import Literal

import numpy as np

from vidi_tools.dedup.borders import Array
from vidi_tools.dedup.fingerprint import RATE, unit
from vidi_tools.dedup.overlay import WHOLE, Overlay, search

type Kind = Literal["copy", "scene"]

SPEEDS = (1, 1.25, 0.8, 1.1, 1 / 1.1, 1.5, 1 / 1.5, 2, 0.5)
SHORTEST = 7  # frames: what is left of 2 s, since both ends are blurred
SAME_STRUCTURE, SAME_MOTION, SAME_BACKDROP = 0.85, 0.45, 0.9
_MAY_FIT, _SURE, _STILL = 0.4, 1.95, 0.02
_FAINT_EDGE, _FAINT_MOTION = 0.1, 0.01


@dataclass(frozen=True)
class Fit:
    """How well two films agree along one line in time: `a`'s frame is `start + speed * b`'s."""

    overlay: Overlay
    start: float
    speed: float
    frames: Array  # of b
    structure: float
    motion: float
    is_still: bool  # so that motion says nothing
    spread: float  # the structure that half of the picture reaches
    backdrop: float  # the same for the films' median frames, from which what moves is gone

    @property
    def merit(self) -> float:
        """Up to 2, and a little more for a long stretch."""
        return self.structure + self.motion + 0.03 * log2(len(self.frames))

    @property
    def kind(self) -> Kind | None:
        """A copy; or the same scene at another moment; or nothing."""
        looks_alike = self.structure > SAME_STRUCTURE and self.spread > SAME_STRUCTURE - 0.05
        # Over a short stretch, traffic or flames may move alike by chance.
        needed = SAME_MOTION + 1.4 / len(self.frames)
        moves_alike = self.motion > needed and self.spread > 0.5
        if moves_alike or (looks_alike and self.is_still):
            return "copy"
        return "scene" if looks_alike or self.backdrop > SAME_BACKDROP else None


def best_fit(a: Array, b: Array, at: tuple[int, int], thorough: bool) -> Fit | None:
    """The best agreement of two films, whose frames `at` look alike."""
    best: Fit | None = None

    def is_promising() -> bool:
        return thorough or bool(best and best.merit > 1)

    for overlay in _guesses(a, b, at, is_promising):
        if fit := _fit(a, b, overlay):
            fit = _climb(a, b, fit, [0])
            best = fit if not best or fit.merit > best.merit else best
            if best.merit > _SURE:
                return best
    # Under a pan or a zoom, a shift in time looks much like one in space.
    return _climb(a, b, best, [-8, -3, 3, 8]) if best and best.motion > 0.4 else best


def _climb(a: Array, b: Array, fit: Fit, delays: Sequence[int]) -> Fit:
    """Refine the overlay for the frames as they are paired, or with a delay, while that helps."""

    def refit(delay: int) -> Fit | None:
        paired = np.arange(len(b)) if delay else fit.frames
        in_a = (fit.start + delay + fit.speed * paired).round().astype(int)
        inside = np.flatnonzero((in_a >= 0) & (in_a < len(a)))
        inside, overlay = inside[:: len(inside) // 6 + 1], fit.overlay
        for _ in range(4 if delay else 2):
            if inside.size and overlay.is_ample:
                overlay = overlay.refined(a[in_a[inside]], b[paired[inside]])
        return _fit(a, b, overlay)

    for _ in range(4):
        if fit.merit > _SURE + 0.1:
            break
        closer = max(filter(None, map(refit, delays)), key=lambda each: each.merit, default=fit)
        if closer.merit < fit.merit + 0.01:
            break
        fit = closer
    return fit


def _guesses(
    a: Array, b: Array, at: tuple[int, int], is_promising: Callable[[], bool]
) -> Iterator[Overlay]:
    yield from WHOLE
    for reach in 0, 3 * RATE:
        if reach and not is_promising():
            return
        near_a, near_b = (slice(max(t - reach, 0), t + reach + 1) for t in at)
        ahead, a_in_b, _ = search(a[at[0]], b[near_b])
        behind, b_in_a, _ = search(b[at[1]], a[near_a])
        if max(ahead, behind) > _MAY_FIT:
            yield a_in_b if ahead > behind else b_in_a.inverse


def _fit(a: Array, b: Array, overlay: Overlay) -> Fit | None:
    if not overlay.is_ample:
        return None
    first, second = overlay.edges(a, b)
    if (unit(first, _FAINT_EDGE) @ unit(second, _FAINT_EDGE).T).max() < _MAY_FIT:
        return None
    # Half steps, since a copy's frames may fall between the original's.
    first = np.repeat(first, 2, 0)
    first = (first[:-1] + first[1:]) / 2
    changes = _change(first, 2), _change(second, 1)
    structure = unit(first, _FAINT_EDGE) @ unit(second, _FAINT_EDGE).T
    motion = unit(changes[0], _FAINT_MOTION) @ unit(changes[1], _FAINT_MOTION).T
    start, speed, frames = _best_line(structure + motion)
    in_a = (start + 2 * speed * frames).round().astype(int)
    alike = float(structure[in_a, frames].mean())
    return Fit(
        overlay,
        start / 2,
        speed,
        frames,
        alike,
        float(motion[in_a, frames].mean()),
        bool(
            min(each.std() for each in changes) < _STILL
            and max(changes[0][in_a].std(), changes[1][frames].std()) < 3 * _STILL
        ),
        _spread(first[in_a], second[frames]),
        _spread(*(np.median(film, 0)[None] for film in (first, second))) if alike > 0.6 else 0,
    )


def _change(edges: Array, step: int) -> Array:
    times = np.arange(len(edges))
    return np.asarray(
        edges[np.minimum(times + step, len(edges) - 1)] - edges[np.maximum(times - step, 0)]
    )


def _best_line(agreement: Array) -> tuple[int, float, Array]:
    """The straight run through the matrix that gathers most above a level near its top."""
    rows, columns = agreement.shape
    briefest = min(SHORTEST, columns, (rows + 1) // 2)
    gain = np.pad(agreement - 0.85 * agreement.max(), ((1, 1), (0, 0)), constant_values=-1000)
    frames, best = np.arange(columns), (-1e9, 0, 1.0, np.arange(1))
    for speed in SPEEDS if briefest == SHORTEST else SPEEDS[:1]:
        if (shortest := round(briefest / min(speed, 1))) > columns:
            continue
        steps = 2 * speed * frames
        starts = np.arange(-int(steps[-1]), rows)
        lines = gain[
            (np.add.outer(starts, steps).round().astype(int) + 1).clip(0, rows + 1), frames
        ]
        sums = np.pad(lines.cumsum(1, np.float64), ((0, 0), (1, 0)))
        gathered = sums[:, shortest:] - np.minimum.accumulate(sums, 1)[:, :-shortest]
        line, last = np.unravel_index(gathered.argmax(), gathered.shape)
        # Most copies keep their speed, so another one must do clearly better.
        if (score := gathered[line, last] - (speed != 1) * (0.05 * abs(best[0]) + 0.05)) > best[0]:
            first = sums[line, : last + 1].argmin()
            best = score, int(starts[line]), speed, frames[first : last + shortest]
    return best[1:]


def _spread(first: Array, second: Array) -> float:
    """A logo can agree in one corner, but not all over the picture."""

    def by_cell(values: Array) -> Array:
        rows, columns = (
            np.linspace(0, side, 4, endpoint=False, dtype=int) for side in values.shape[1:]
        )
        return np.add.reduceat(np.add.reduceat(values.mean(0), rows, 0), columns, 1)

    floor = _FAINT_EDGE**2 * first[0].size / 16
    return float(np.median(2 * by_cell(first * second) / (by_cell(first**2 + second**2) + floor)))
