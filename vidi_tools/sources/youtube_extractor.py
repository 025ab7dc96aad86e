"""Extend yt-dlp's YouTube extractor, to learn of the streams that it does not offer.

YouTube's player answers *list* every stream of a video, even those that it withholds. yt-dlp drops
a stream that has no URL, lacks a token or has an unsolved signature, and for some clients it does
so with no warning. It also marks upscaled streams only outside HLS. So the lists are read here.
This module loads yt-dlp, so it is imported late.
"""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

from yt_dlp.extractor import youtube

from vidi_tools.records.stream_quality import StreamQuality
from vidi_tools.sources.offers import BEST_LISTED, TARGET_SIDE, shorter_side

type _Stream = dict[str, Any]  # as YouTube lists it, or as yt-dlp describes it

_UPSCALED_NOTE = "AI-upscaled"  # yt-dlp's words, by which the choice of streams leaves one out
# The tag `sr=1`, for super resolution: in a URL, and as the Base64 of a listed stream's `xtags`.
_UPSCALED_URL = re.compile(r"xtags[=/](?:[^&;/]*:)?sr=1\b")
_UPSCALED_XTAGS = "CgcKAnNyEgEx"
# The one stream that has both picture and sound is shrunk to fit this size.
_PROGRESSIVE_SHORTER_SIDE = 360
_PROGRESSIVE_LONGER_SIDE = 640


class YoutubeIE(youtube.YoutubeIE):  # type: ignore[misc]
    """yt-dlp's extractor, whose streams also say what the best listed quality is.

    yt-dlp knows an extractor by its class's name, so this one takes the place of its own.
    """

    def __init__(self) -> None:
        super().__init__()
        self._answers: list[dict[str, Any]] = []

    def _parse_json(self, *args: Any, **kwargs: Any) -> Any:
        """Parse JSON as every extractor does, and keep it if it is a player's answer."""
        parsed = super()._parse_json(*args, **kwargs)
        if isinstance(parsed, dict) and parsed.get("streamingData"):
            self._answers.append(parsed)
        return parsed

    def _real_extract(self, url: str) -> Any:
        self._answers.clear()
        info = super()._real_extract(url)
        listed = [
            stream
            for answer in self._answers
            # YouTube sometimes answers with another video.
            if answer.get("videoDetails", {}).get("videoId") == info.get("id")
            for stream in answer["streamingData"].get("adaptiveFormats", [])
        ]
        _annotate(info.get("formats", []), listed)
        return info


def _annotate(offered: Sequence[_Stream], listed: Sequence[_Stream]) -> None:
    """Mark the offered streams that are upscaled, and give each the best listed quality."""
    pictures = [stream for stream in listed if shorter_side(stream)]
    real_sides = [shorter_side(stream) for stream in pictures if not _is_tagged_upscaled(stream)]
    has_upscaled = len(real_sides) < len(pictures)
    has_sound = any(stream.get("mimeType", "").startswith("audio/") for stream in listed)
    for stream in offered:
        exceeds_original = bool(real_sides) and shorter_side(stream) > max(real_sides)
        if _is_tagged_upscaled(stream) or (has_upscaled and exceeds_original):
            stream["format_note"] = _UPSCALED_NOTE
        if real_sides:
            best_side = max((side for side in real_sides if side <= TARGET_SIDE), default=0)
            stream[BEST_LISTED] = StreamQuality(best_side or TARGET_SIDE, has_sound)
        elif _may_be_shrunk(stream):  # Every video has separate streams, so even the list is held.
            stream[BEST_LISTED] = StreamQuality(TARGET_SIDE, has_sound)


def _is_tagged_upscaled(stream: _Stream) -> bool:
    address = stream.get("url") or stream.get("signatureCipher") or ""
    while (decoded := unquote(address)) != address:  # A tag is quoted once for each nesting.
        address = decoded
    return bool(_UPSCALED_URL.search(address)) or stream.get("xtags") == _UPSCALED_XTAGS


def _may_be_shrunk(stream: _Stream) -> bool:
    """Return whether a stream is the progressive one, and fills the size that it must fit."""
    if stream.get("format_id") != "18":
        return False
    longer_side = max(stream.get("width") or 0, stream.get("height") or 0)
    fills_height = shorter_side(stream) >= _PROGRESSIVE_SHORTER_SIDE
    return fills_height or longer_side >= _PROGRESSIVE_LONGER_SIDE
