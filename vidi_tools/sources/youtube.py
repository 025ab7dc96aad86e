"""The provider for YouTube videos, and YouTube's search.

Each extraction and each search uses up part of a small hourly allowance, so both keep to the pace.
"""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vidi_tools.records.clips import Clip
from vidi_tools.records.licences import Licence, parse_licence
from vidi_tools.records.videos import YOUTUBE_ID, YOUTUBE_PREFIX, youtube_id
from vidi_tools.sources.extraction import Extraction, extract_video, is_live
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.metadata import SourceFields
from vidi_tools.sources.network import Client, InfoDict
from vidi_tools.sources.provider import OpenSource, Provider
from vidi_tools.sources.streams import RemoteStream

_CACHED_EXTRACTIONS = 4
_RESULTS_PER_SEARCH = 20  # They fit on one page, and so take one request.
# YouTube's codes for languages, where ours differ.
_YOUTUBE_LANG_CODES = {"zh": "zh-cn", "zh-hant": "zh-tw", "he": "iw", "tl": "fil", "nb": "no"}


@dataclass(frozen=True)
class SearchResult:
    """One video that a search found."""

    video: str
    duration: float | None  # seconds, if YouTube states it
    is_live: bool


class YouTube(Provider):
    """Opens YouTube videos, searches for them, and downloads their previews."""

    is_paced = True
    is_always_online = True

    def __init__(self, client: Client) -> None:
        self._client = client
        # A search's video is fetched right after its preview, and one extraction serves both.
        self._recent_extractions: OrderedDict[str, Extraction] = OrderedDict()

    def handles(self, video: str) -> bool:
        return youtube_id(video) is not None

    def open(self, clips: Sequence[Clip], folder: Path, *, refresh: bool = False) -> OpenSource:
        from vidi_tools.sources.tracks import open_online_video

        extraction = self._extract(clips[0].video, refresh=refresh)
        return open_online_video(self._client, extraction, clips, folder)

    def download_preview(self, video: str, path: Path) -> SourceFields:
        """Save a video's smallest stream to `path`, and return the video's metadata."""
        extraction = self._extract(video)
        try:
            RemoteStream(self._client, extraction.preview_stream).save_whole(path)
        except SourceError as failure:
            if not failure.may_be_expired_url:
                raise
            extraction = self._extract(video, refresh=True)
            RemoteStream(self._client, extraction.preview_stream).save_whole(path)
        return extraction.metadata

    def licence_of(self, video: str) -> Licence:
        """Return the licence that a video's own page states. This downloads no media."""
        return parse_licence(self._extract(video).metadata.get("licence", ""))

    def search(
        self, query: str, lang: str | None, *, creative_commons: bool = False
    ) -> list[SearchResult]:
        """Return the videos on the first page of results, with YouTube's interface in `lang`.

        `creative_commons` asks YouTube to filter them. Only `licence_of` can confirm that it did.
        """
        from vidi_tools.sources.search_extractor import CreativeCommonsSearchIE, LocalisedSearchIE

        arguments = {
            "lang": [_interface_language(lang)],
            # Without this, a broken page looks like the end of the results.
            "raise_incomplete_data": ["true"],
        }
        page = self._client.extract_info(
            f"ytsearch{_RESULTS_PER_SEARCH}:{query}",
            {"extract_flat": True, "extractor_args": {"youtube": arguments}},
            extractor=CreativeCommonsSearchIE if creative_commons else LocalisedSearchIE,
            paced=True,
        )
        return [
            SearchResult(YOUTUBE_PREFIX + entry["id"], _duration(entry), is_live(entry))
            for entry in page["entries"]
            if _is_video(entry)
        ]

    def _extract(self, video: str, *, refresh: bool = False) -> Extraction:
        """Extract a video, unless that has just been done and `refresh` is false."""
        from vidi_tools.sources.youtube_extractor import YoutubeIE

        recent = self._recent_extractions.get(video)
        if recent and not refresh:
            return recent
        url = f"https://www.youtube.com/watch?v={youtube_id(video)}"
        extraction = extract_video(self._client, url, extractor=YoutubeIE, paced=True)
        self._recent_extractions[video] = extraction
        if len(self._recent_extractions) > _CACHED_EXTRACTIONS:
            self._recent_extractions.popitem(last=False)
        return extraction


def _interface_language(lang: str | None) -> str:
    """Return YouTube's code for a language, or else for its base language, or else for English."""
    from yt_dlp.extractor.youtube import YoutubeBaseInfoExtractor

    codes: list[str] = YoutubeBaseInfoExtractor._SUPPORTED_LANG_CODES
    supported = {code.lower(): code for code in codes}
    wanted = lang or "en"
    for code in (wanted, wanted.split("-")[0]):
        if found := supported.get(_YOUTUBE_LANG_CODES.get(code, code)):
            return found
    return "en"


def _duration(entry: InfoDict) -> float | None:
    """Return a search entry's length. YouTube gives whole seconds, so a fraction was misread."""
    seconds: float | None = entry.get("duration")
    return seconds if seconds and seconds.is_integer() else None


def _is_video(entry: InfoDict) -> bool:
    """Return whether a search entry is a video, rather than a channel or a playlist."""
    has_video_id = YOUTUBE_ID.fullmatch(entry.get("id") or "") is not None
    return entry.get("ie_key") == "Youtube" and has_video_id
