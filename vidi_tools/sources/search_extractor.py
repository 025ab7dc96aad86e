"""yt-dlp's YouTube search, made to read a result's length as any language writes it.

This module loads yt-dlp, so it is imported late.
"""

import re

from yt_dlp.extractor.youtube import YoutubeSearchIE

from vidi_tools.sources.network import InfoDict

_LENGTH_PATHS = (
    "lengthText",
    ("thumbnailOverlays", ..., "thumbnailOverlayTimeStatusRenderer", "text"),
)
_NUMBER = re.compile(r"\d+")  # in any script


class LocalisedSearchIE(YoutubeSearchIE):  # type: ignore[misc]  # yt-dlp has no type hints.
    """YouTube's search. yt-dlp alone takes Finnish `4.48` for seconds, and skips other digits."""

    def _extract_video(self, renderer: InfoDict) -> InfoDict:
        entry: InfoDict = super()._extract_video(renderer)
        if seconds := _clock_seconds(self._get_text(renderer, *_LENGTH_PATHS) or ""):
            entry["duration"] = seconds
        return entry


class CreativeCommonsSearchIE(LocalisedSearchIE):
    """The same search, with YouTube's filter for videos under Creative Commons."""

    _SEARCH_PARAMS = "EgQQATAB"


def _clock_seconds(text: str) -> int | None:
    """Return the seconds in `[H:]M:SS`, whatever its digits and separators, or else None."""
    match [int(number) for number in _NUMBER.findall(text)]:
        case [minutes, seconds]:
            return 60 * minutes + seconds
        case [hours, minutes, seconds]:
            return 3600 * hours + 60 * minutes + seconds
    return None
