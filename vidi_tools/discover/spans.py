"""Choose which shots of a video to propose as clips."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vidi_tools.media.shots import Shot

SHORTEST_MS, LONGEST_MS = 2_000, 60_000
# The clip is cut from another stream, whose frames may fall between the ones that we saw.
CLEARANCE_MS = 100
MOVING = 0.3  # Coding noise alone gives a still up to 0.2.
DETAILED = 0.5
DARKEST = 0.01


def pick_spans(shots: Sequence[Shot], limit: int = 3) -> list[tuple[float, float]]:
    """The best spans of 2 to 60 s, at most one a shot, the best first.

    Black screens and frozen title cards never count, and stills only where nothing moves.
    """
    usable = [s for s in shots if _length_ms(s) >= SHORTEST_MS and s.brightness >= DARKEST]
    moving = [shot for shot in usable if shot.motion >= MOVING]
    candidates = moving or [shot for shot in usable if shot.detail >= DETAILED]
    best = sorted(candidates, key=_merit, reverse=True)[: max(limit, 0)]
    return list(map(_span, best))


def _length_ms(shot: Shot) -> int:
    return round((shot.end - shot.start) * 1000)


def _merit(shot: Shot) -> float:
    """Longer is better, but less and less so; graphics, being flat, lose to camera footage."""
    seconds = min(_length_ms(shot), LONGEST_MS) / 1000
    return float(seconds**0.5 * (0.25 + shot.motion) * min(shot.detail, DETAILED) ** 2)


def _span(shot: Shot) -> tuple[float, float]:
    start, length = round(shot.start * 1000), _length_ms(shot)
    # A millisecond inside each bound, so that end - start is within them in floating point too.
    clearance = min(CLEARANCE_MS, max(length - SHORTEST_MS - 1, 0) // 2)
    trim = max(clearance, (length - LONGEST_MS) // 2 + 1)
    return (start + trim) / 1000, (start + length - trim) / 1000
