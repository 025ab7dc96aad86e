"""Compare the streams that were chosen for a video with the best that its service lists."""

from collections.abc import Mapping
from typing import Any

from vidi_tools.records.stream_quality import Offer, StreamQuality

TARGET_SIDE = 720  # pixels; a larger picture gives no better clip
BEST_LISTED = "vidi_best_listed"  # the key of a `StreamQuality` in a stream's description


def shorter_side(stream: Mapping[str, Any]) -> int:
    """Return the shorter side of a stream's picture in pixels, or 0 if it states none."""
    return min(stream.get("width") or 0, stream.get("height") or 0)


def offer_of(video_stream: Mapping[str, Any], *, has_audio_stream: bool) -> Offer:
    """Return the quality of the chosen streams, and whether a better one is known to exist."""
    side = min(shorter_side(video_stream), TARGET_SIDE)
    quality = StreamQuality(side, has_audio_stream or video_stream.get("acodec") != "none")
    best: StreamQuality = video_stream.get(BEST_LISTED, quality)
    lacks_sound = best.has_sound and not quality.has_sound
    return Offer(quality, withholds_better=best.side > quality.side or lacks_sound)
