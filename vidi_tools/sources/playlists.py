"""List the videos of a playlist or a channel, on YouTube or on any site that yt-dlp reads."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from vidi_tools.errors import InvalidError
from vidi_tools.records.videos import VIDEO_SUFFIXES, parse_video, source_suffix, youtube_id
from vidi_tools.sources.extraction import is_live
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.network import Client, InfoDict

_YOUTUBE_PAGE = re.compile(r"(https?://)?((www|m|music)\.)?youtube\.com(?P<rest>/.*)", re.I)
_CHANNEL_PATH = re.compile(r"/(@[^/]+|(channel|c|user)/[^/]+)(/\w*)?/?")
_LISTING_OPTIONS = {
    "extract_flat": "in_playlist",
    "noplaylist": True,
    "ignore_no_formats_error": True,
    # Without this, a broken page looks like the end of the list.
    "extractor_args": {"youtube": {"raise_incomplete_data": ["true"]}},
}
_MAX_DEPTH = 2  # A channel's page may list its playlists.


def youtube_list_url(text: str) -> str | None:
    """Return the plain URL of a YouTube playlist or channel, or None for any other text.

    A link to one video of a playlist means that video.
    """
    match = _YOUTUBE_PAGE.fullmatch(text.strip())
    if not match:
        return None
    url = urlsplit("https://www.youtube.com" + match["rest"])
    parameters = parse_qs(url.query)
    if _CHANNEL_PATH.fullmatch(url.path):
        return f"https://www.youtube.com{url.path}"
    if url.path in ("/playlist", "/embed/videoseries") and "list" in parameters:
        return "https://www.youtube.com/playlist?" + urlencode({"list": parameters["list"][0]})
    return None


def is_channel_link(text: str) -> bool:
    """Return whether a text is a link to a YouTube channel."""
    url = youtube_list_url(text)
    return bool(url and _CHANNEL_PATH.fullmatch(urlsplit(url).path))


class Channel(NamedTuple):
    """A channel's name, and the canonical names of its videos."""

    name: str
    videos: list[str]


def read_channel(client: Client, link: str) -> Channel:
    """Look up the YouTube channel at a link, with all its tabs, or raise `SourceError`."""
    url = youtube_list_url(link) or link
    match = _CHANNEL_PATH.fullmatch(urlsplit(url).path)
    info = _extract_listing(client, f"https://www.youtube.com/{match[1]}" if match else url)
    name = info.get("channel") or info.get("uploader") or ""
    return Channel(name, list(_videos_in(client, info, _MAX_DEPTH)))


def list_videos(client: Client, link: str) -> list[str]:
    """Return the canonical names of the videos at a link: one, or those of a playlist or channel.

    Live streams are left out. Raise `SourceError` if the list cannot be read.
    """
    if youtube_id(link) or source_suffix(link) in VIDEO_SUFFIXES:
        return [link]
    info = _extract_listing(client, link)
    if "entries" not in info or (len(info["entries"]) == 1 and not youtube_list_url(link)):
        return [link]
    videos = list(_videos_in(client, info, _MAX_DEPTH))
    if not videos:
        raise SourceError("no videos", "it lists no finished video with a public link")
    return videos


def _extract_listing(client: Client, url: str) -> InfoDict:
    from yt_dlp.extractor.youtube import YoutubeTabIE

    is_youtube = youtube_list_url(url) is not None
    extractor = YoutubeTabIE if is_youtube else None
    return client.extract_info(url, _LISTING_OPTIONS, extractor=extractor, paced=is_youtube)


def _videos_in(client: Client, listing: InfoDict, depth: int) -> Iterator[str]:
    for entry in filter(None, listing.get("entries", [])):
        url = entry.get("url") or entry.get("webpage_url") or ""
        if "entries" in entry:  # one of a channel's tabs, such as Videos or Shorts
            yield from _videos_in(client, entry, depth)
        elif youtube_list_url(url):
            if depth > 1:
                yield from _videos_in(client, _extract_listing(client, url), depth - 1)
        elif not is_live(entry):
            with suppress(InvalidError):  # A signed link must not be stored.
                yield parse_video(url)
