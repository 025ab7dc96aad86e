"""Rank shots with no model, and fit a span of a clip's length into a shot."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from vidi_tools.media.timing import TimeSpan

if TYPE_CHECKING:
    from vidi_tools.media.shots import Shot

_MS_PER_SECOND = 1000
_SHORTEST_CLIP_MS = 2_000
_LONGEST_CLIP_MS = 60_000
# A span stays this far inside its shot. The clip is cut from another stream than the one that was
# scanned, and that stream's frames may fall between the ones that we saw.
_MARGIN_MS = 100

# Thresholds on the measures of a `Shot`.
_MIN_BRIGHTNESS = 0.01
_MIN_MOTION = 0.3  # Compression noise alone gives a still picture up to 0.2.
_CAMERA_DETAIL = 0.5  # Footage from a camera has this much detail; flat graphics have less.
_MOTION_BASELINE = 0.25  # added to the motion in a score, so that stills can be ranked too


def pick_spans(shots: Sequence[Shot], limit: int = 3) -> list[TimeSpan]:
    """Return up to `limit` spans of 2 to 60 s, at most one a shot, the best first.

    Black screens and frozen title cards are never picked. Stills are picked only if no shot moves.
    """
    usable = [shot for shot in shots if _is_usable(shot)]
    candidates = [shot for shot in usable if shot.motion >= _MIN_MOTION]
    if not candidates:
        candidates = [shot for shot in usable if shot.detail >= _CAMERA_DETAIL]
    candidates.sort(key=promise, reverse=True)
    return [span_within(shot) for shot in candidates[: max(limit, 0)]]


def is_long_enough(shot: Shot) -> bool:
    """Return whether a shot can hold the shortest clip."""
    return _length_ms(shot) >= _SHORTEST_CLIP_MS


def _is_usable(shot: Shot) -> bool:
    return is_long_enough(shot) and shot.brightness >= _MIN_BRIGHTNESS


def _length_ms(shot: Shot) -> int:
    return _to_ms(shot.end - shot.start)


def promise(shot: Shot) -> float:
    """Return how good a clip a shot would make: higher for length, motion and detail.

    Length counts less and less, and detail only up to that of camera footage.
    """
    seconds = min(_length_ms(shot), _LONGEST_CLIP_MS) / _MS_PER_SECOND
    motion = _MOTION_BASELINE + shot.motion
    detail = min(shot.detail, _CAMERA_DETAIL)
    return float(seconds**0.5 * motion * detail**2)


def span_within(shot: Shot, stretch: TimeSpan | None = None) -> TimeSpan:
    """Return a span of 2 to 60 s that keeps clear of a shot's cuts.

    It is `stretch`, or else the whole shot, grown or shrunk about its middle as need be.
    """
    # Both limits keep a millisecond to spare, so that `end - start` obeys them in floating point.
    shortest_ms = _SHORTEST_CLIP_MS + 1
    longest_ms = _LONGEST_CLIP_MS - 2
    margin_ms = min(_MARGIN_MS, max(_length_ms(shot) - shortest_ms, 0) // 2)
    first_ms = _to_ms(shot.start) + margin_ms
    last_ms = _to_ms(shot.end) - margin_ms

    start_ms = max(_to_ms(stretch.start), first_ms) if stretch else first_ms
    end_ms = min(_to_ms(stretch.end), last_ms) if stretch else last_ms
    length_ms = min(max(end_ms - start_ms, shortest_ms), longest_ms, last_ms - first_ms)
    centred_start_ms = (start_ms + end_ms - length_ms) // 2
    start_ms = min(max(centred_start_ms, first_ms), last_ms - length_ms)
    return TimeSpan(start_ms / _MS_PER_SECOND, (start_ms + length_ms) / _MS_PER_SECOND)


def _to_ms(seconds: float) -> int:
    return round(seconds * _MS_PER_SECOND)
