"""Ask YouTube, or another site that yt-dlp reads, about a video or a search."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from vidi_tools.records.cells import one_line
from vidi_tools.records.videos import YOUTUBE, YOUTUBE_ID, youtube_id
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.network import Client

type Format = dict[str, Any]  # yt-dlp's; it holds a signed URL, so it is never stored or logged
_REAL = "[format_note!*=?AI-upscaled]"
_EXTRACTING = {
    "format": f"bv{_REAL}+ba/b{_REAL}/bv{_REAL}",
    "format_sort": ["lang", "res:720", "proto", "vcodec:h264", "acodec:aac"],
    "noplaylist": True,
    "playlist_items": "1",
    "extractor_args": {"youtube": {"skip": ["translated_subs"]}},
}
_LIVE = ("is_live", "is_upcoming", "post_live")
_INTERFACE_LANGS = {"zh": "zh-cn", "he": "iw", "tl": "fil", "nb": "no"}
_RESULTS = 20  # one page, so one request


@dataclass(frozen=True)
class Video:
    """One extraction: what the video is, and the streams to take."""

    facts: dict[str, str]  # fields of its row in sources.csv
    picture: Format
    sound: Format | None  # None: in `picture`, or there is none
    preview: Format  # the cheapest picture that still shows the cuts


@dataclass(frozen=True)
class Hit:
    """A search result."""

    video: str
    seconds: float | None
    is_live: bool


class Sites:
    """Extractions and searches. Each costs a request from a small hourly allowance."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self._recent: OrderedDict[str, Video] = OrderedDict()

    def video(self, video: str, fresh: bool = False) -> Video:
        """Extract a video, unless that has just been done: a search's find is fetched next."""
        if not fresh and (known := self._recent.get(video)):
            return known
        found = self.client.in_turn(lambda: self._extract(video), paced=bool(youtube_id(video)))
        self._recent[video] = found
        if len(self._recent) > 4:
            self._recent.popitem(last=False)
        return found

    def _extract(self, video: str) -> Video:
        if video_id := youtube_id(video):
            info = self._ask(f"https://www.youtube.com/watch?v={video_id}", "Youtube", _EXTRACTING)
        else:
            info = self._ask(video, None, _EXTRACTING)
        if "entries" in info:
            if not info["entries"] or (info.get("playlist_count") or 1) > 1:
                raise SourceError("playlist", "the link is to a list of videos, not to one")
            info = info["entries"][0]
        if info.get("live_status") in _LIVE:
            raise SourceError("live", "the stream has not ended, or is still being processed")
        picture, sound = info.get("requested_formats") or (info, None)
        facts = {
            "title": info.get("title"),
            "channel": info.get("channel") or info.get("uploader"),
            "licence": info.get("license"),
            "description": info.get("description"),
        }
        return Video(
            {name: one_line(str(text))[:500] for name, text in facts.items() if text},
            picture,
            sound,
            _preview(info.get("formats", [])) or picture,
        )

    def search(self, query: str, lang: str | None) -> list[Hit]:
        """The first page of results, with the interface in `lang` where YouTube has it."""
        from yt_dlp.extractor.youtube import YoutubeBaseInfoExtractor

        offered = {code.lower(): code for code in YoutubeBaseInfoExtractor._SUPPORTED_LANG_CODES}
        wanted = _INTERFACE_LANGS.get(lang or "", lang or "en")
        interface = offered.get(wanted) or offered.get(wanted.split("-")[0], "en")
        arguments = {"lang": [interface], "raise_incomplete_data": ["true"]}
        options = {"extract_flat": True, "extractor_args": {"youtube": arguments}}
        info = self.client.in_turn(
            lambda: self._ask(f"ytsearch{_RESULTS}:{query}", "YoutubeSearch", options), paced=True
        )
        return [
            Hit(YOUTUBE + entry["id"], entry.get("duration"), entry.get("live_status") in _LIVE)
            for entry in info["entries"]
            if entry.get("ie_key") == "Youtube" and YOUTUBE_ID.fullmatch(entry.get("id") or "")
        ]

    def _ask(self, url: str, extractor: str | None, options: dict[str, Any]) -> Any:
        session = self.client.session(**options)
        # Naming the extractor saves setting up and trying some 1,800 others.
        if extractor:
            session.get_info_extractor(extractor)
        elif "Generic" not in session._ies:
            session.add_default_info_extractors()
        return session.extract_info(url, download=False, ie_key=extractor)


def _preview(formats: list[Format]) -> Format | None:
    def cost(stream: Format) -> tuple[bool, int, bool]:
        side = min(stream["width"], stream["height"])
        return stream["protocol"] not in ("http", "https"), side, stream["vcodec"][:3] != "avc"

    # Storyboards have a size but no codec.
    pictures = [
        stream
        for stream in formats
        if stream.get("vcodec") not in (None, "none")
        and stream.get("width")
        and stream.get("height")
    ]
    return min(pictures, key=cost, default=None)
