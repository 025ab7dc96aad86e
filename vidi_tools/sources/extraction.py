"""Extract an online video: ask yt-dlp for its metadata, and choose among its streams.

A *stream* (yt-dlp says "format") is one encoding of a video's picture, its sound, or both. Its
description holds a signed URL, so it is never stored or logged.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from vidi_tools.records.cells import one_line
from vidi_tools.sources.failures import SourceError, withdrawn_error
from vidi_tools.sources.metadata import SourceFields
from vidi_tools.sources.network import Client, Extractor, InfoDict

type _TextField = Literal["title", "channel", "licence", "description"]

_NOT_UPSCALED = "[format_note!*=?AI-upscaled]"
_EXTRACTION_OPTIONS = {
    # Separate picture and sound; or else one stream with both; or else a silent picture.
    "format": f"bv{_NOT_UPSCALED}+ba/b{_NOT_UPSCALED}/bv{_NOT_UPSCALED}",
    # `lang` comes first so that the original sound beats a dub.
    "format_sort": ["lang", "res:720", "proto", "vcodec:h264", "acodec:aac"],
    "noplaylist": True,
    "playlist_items": "1",
    "extractor_args": {"youtube": {"skip": ["translated_subs"]}},
}
_LIVE_STATUSES = ("is_live", "is_upcoming", "post_live")
_MAX_TEXT_CHARS = 500


@dataclass(frozen=True)
class Extraction:
    """What one extraction says of a video: its metadata, and the streams to download."""

    metadata: SourceFields
    video_stream: InfoDict
    audio_stream: InfoDict | None  # None if the sound is in `video_stream`, or there is no sound
    preview_stream: InfoDict  # the cheapest picture, which is enough to find the shots


class _PreviewCost(NamedTuple):
    """A sort key that puts first the stream that is cheapest to download and decode."""

    is_segmented: bool
    shorter_side: int  # pixels
    is_not_h264: bool


def extract_video(
    client: Client, url: str, *, extractor: Extractor | None = None, paced: bool = False
) -> Extraction:
    """Extract a video. Raise `SourceError` for a playlist, or if it is live or withdrawn."""
    if client.withdrawals.covers_link(url):
        raise withdrawn_error()
    info = client.extract_info(url, _EXTRACTION_OPTIONS, extractor=extractor, paced=paced)
    if "entries" in info:
        info = _only_entry(info)
    # Only now is the channel known, and the page that a short link leads to.
    channel = _metadata(info).get("channel", "")
    page = info.get("webpage_url") or ""
    if client.withdrawals.covers_channel(channel) or client.withdrawals.covers_link(page):
        raise withdrawn_error()
    if is_live(info):
        raise SourceError("live", "the stream has not ended, or is still being processed")
    # If one stream was chosen rather than a pair, its fields are on `info` itself.
    video_stream, audio_stream = info.get("requested_formats") or (info, None)
    return Extraction(
        metadata=_metadata(info),
        video_stream=video_stream,
        audio_stream=audio_stream,
        preview_stream=_cheapest_picture(info.get("formats", [])) or video_stream,
    )


def is_live(info: InfoDict) -> bool:
    """Return whether a video is a live stream that is to come, running, or being processed."""
    return info.get("live_status") in _LIVE_STATUSES


def is_single_file(stream: InfoDict) -> bool:
    """Return whether a stream is one file on a web server, rather than segments as in HLS."""
    return stream["protocol"] in ("http", "https")


def _only_entry(playlist: InfoDict) -> InfoDict:
    """Return the one video of a playlist, which is how yt-dlp describes some web pages."""
    entries: list[InfoDict] = playlist["entries"]
    video_count = playlist.get("playlist_count") or 1
    if not entries or video_count > 1:
        raise SourceError("playlist", "the link is to a list of videos, not to one")
    return entries[0]


def _metadata(info: InfoDict) -> SourceFields:
    texts: dict[_TextField, object] = {
        "title": info.get("title"),
        "channel": info.get("channel") or info.get("uploader"),
        "licence": info.get("license"),
        "description": info.get("description"),
    }
    fields: SourceFields = {}
    for name, text in texts.items():
        if text:
            fields[name] = one_line(str(text))[:_MAX_TEXT_CHARS]
    return fields


def _cheapest_picture(streams: list[InfoDict]) -> InfoDict | None:
    return min(filter(_has_picture, streams), key=_preview_cost, default=None)


def _has_picture(stream: InfoDict) -> bool:
    has_size = bool(stream.get("width") and stream.get("height"))
    has_codec = stream.get("vcodec") not in (None, "none")  # A storyboard has only a size.
    return has_size and has_codec


def _preview_cost(stream: InfoDict) -> _PreviewCost:
    return _PreviewCost(
        is_segmented=not is_single_file(stream),
        shorter_side=min(stream["width"], stream["height"]),
        is_not_h264=not stream["vcodec"].startswith("avc"),
    )
