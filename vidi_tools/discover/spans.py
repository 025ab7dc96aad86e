"""Choose which shots of a video to propose as clips.

A *shot* is the footage between two cuts. A *span* is the part of one that becomes a clip.
"""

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
    candidates.sort(key=_score, reverse=True)
    return [_span_within(shot) for shot in candidates[: max(limit, 0)]]


def _is_usable(shot: Shot) -> bool:
    return _length_ms(shot) >= _SHORTEST_CLIP_MS and shot.brightness >= _MIN_BRIGHTNESS


def _length_ms(shot: Shot) -> int:
    return round((shot.end - shot.start) * _MS_PER_SECOND)


def _score(shot: Shot) -> float:
    """Return how good a clip a shot would make: higher for length, motion and detail.

    Length counts less and less, and detail only up to that of camera footage.
    """
    seconds = min(_length_ms(shot), _LONGEST_CLIP_MS) / _MS_PER_SECOND
    motion = _MOTION_BASELINE + shot.motion
    detail = min(shot.detail, _CAMERA_DETAIL)
    return float(seconds**0.5 * motion * detail**2)


def _span_within(shot: Shot) -> TimeSpan:
    """Return the middle of a shot: without its margins, and between 2 and 60 s long."""
    length_ms = _length_ms(shot)
    # Both limits keep a millisecond to spare, so that `end - start` obeys them in floating point.
    max_trim_ms = max(length_ms - _SHORTEST_CLIP_MS - 1, 0) // 2
    min_trim_ms = (length_ms - _LONGEST_CLIP_MS) // 2 + 1
    trim_ms = max(min(_MARGIN_MS, max_trim_ms), min_trim_ms)  # from each end

    shot_start_ms = round(shot.start * _MS_PER_SECOND)
    start_ms = shot_start_ms + trim_ms
    end_ms = shot_start_ms + length_ms - trim_ms
    return TimeSpan(start_ms / _MS_PER_SECOND, end_ms / _MS_PER_SECOND)
