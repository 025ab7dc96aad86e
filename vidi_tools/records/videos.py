"""Parse and inspect the `video` column, which names the source of a clip.

Each source has one canonical name, in one of these forms:

    https://youtu.be/ID    a YouTube video
    https://...            a video or an image at any other URL
    local:HASH/NAME        a local file, by the hash of its content and its file name
    local:NAME             a local file that an annotation tool named, but that was not at hand

A parameter called `video` takes a canonical name.
"""

import re
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import parse_qs, quote, urlsplit

from vidi_tools.errors import InvalidError
from vidi_tools.records.export_names import MEDIA_KEY

YOUTUBE_PREFIX = "https://youtu.be/"
YOUTUBE_ID = re.compile(r"[A-Za-z0-9_-]{11}")
# An image's file under clips/ keeps one of these suffixes. Any other image is saved as `.jpg`.
_KEPT_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
IMAGE_SUFFIXES = (
    *_KEPT_IMAGE_SUFFIXES,
    *(".jfif", ".jpe", ".apng", ".avif", ".heic", ".heif", ".hif", ".mpo"),
)
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts"),
    *(".m2ts", ".flv", ".wmv", ".ogv", ".3gp", ".gif", ".vob", ".mxf", ".dv", ".asf"),
    *(".3g2", ".f4v", ".qt", ".m2t", ".mpe", ".ogm", ".divx", ".rm", ".rmvb", ".ivf", ".nut"),
    *(".y4m", ".mod", ".tod"),
)
MEDIA_SUFFIXES = VIDEO_SUFFIXES + IMAGE_SUFFIXES

_PATH_CHARACTER = re.compile(r"[./\\]")
_LOCAL_SOURCE = re.compile(r"local:(?:(?P<hash>[0-9a-f]{16})/)?(?P<name>[^/\x00-\x1f]+)")
_YOUTUBE_LINK = re.compile(
    r"(https?://)?((www|m|music)\.)?(youtu\.be|youtube(-nocookie)?\.com)/", re.IGNORECASE
)
# /ID, /shorts/ID and the like. `videoseries` has 11 letters too, but means a playlist.
_ID_IN_URL_PATH = re.compile(
    r"/(?:(?:shorts|embed|live|v)/)?(?!videoseries)(?P<id>[^/&]*)/?(?:&.*)?"
)
_SECRET_PARAMETER = re.compile(
    r"x-(amz|goog)-.*|.*(signature|token|secret|password|credential|api_?key).*"
    r"|l?sig|key|auth|policy|hmac|hdnts|jwt|expires?|oh",
    re.IGNORECASE,
)
# What a spreadsheet makes of an id that it takes for a formula or a number: #NAME?, 1.2E+10.
_SPREADSHEET_DAMAGE = re.compile(r"#[^\s]+[?!]|#N/A|Err:\d+|[-+]?\d[\d.,]*([eE][-+]?\d+)?")
_SPAN_FILE_NAME = re.compile(
    rf"(?P<id>{YOUTUBE_ID.pattern})_(?P<start>\d{{6}})_(?P<end>\d{{6}})(?:_{MEDIA_KEY})?\.\w+"
)


class NamedSpan(NamedTuple):
    """The YouTube video, and the whole seconds of it, that a file's name says the file holds."""

    video: str
    start: int
    end: int


def parse_video(text: str) -> str:
    """Return the canonical name of a source, given a YouTube id, any YouTube link, or a URL."""
    # Spreadsheets guard an id that starts with a dash with ', or turn it into a formula with =.
    typed = text.strip().lstrip("'=")
    if YOUTUBE_ID.fullmatch(typed):
        return YOUTUBE_PREFIX + typed
    if _LOCAL_SOURCE.fullmatch(typed) or youtube_id(typed):
        return typed
    refuse_spreadsheet_damage(typed)
    try:
        if _YOUTUBE_LINK.match(typed):
            return _parse_youtube_link(typed)
        if typed.lower().startswith(("http://", "https://")):
            return _parse_url(typed)
    except ValueError:
        raise InvalidError("video", "the video's URL is malformed. Copy it again.") from None
    problem = f"{_redact_url(typed)!r} is not a video" if typed else "the video is missing"
    raise InvalidError("video", f"{problem}. Give an 11-character YouTube id or a link.")


def is_path(text: str) -> bool:
    """Return whether the text typed for a video is a file's path, and not an id or a link."""
    if "://" in text or is_local(text) or _YOUTUBE_LINK.match(text):
        return False
    return bool(_PATH_CHARACTER.search(text)) and not _SPREADSHEET_DAMAGE.fullmatch(text)


def refuse_spreadsheet_damage(text: str) -> None:
    """Raise an error that names the cause if an id has become `#NAME?` or a number."""
    if _SPREADSHEET_DAMAGE.fullmatch(text):
        raise InvalidError(
            "spreadsheet-damage",
            f"a spreadsheet turned this id into {text[:40]!r}. "
            "Restore it from the original, and open the column as text.",
        )


def _redact_url(text: str) -> str:
    """Return the start of a URL for an error message, without its password or query string."""
    return re.sub(r"[^/]*@|\?.*", "", text[:200])[:80]


def _parse_youtube_link(link: str) -> str:
    """Return the canonical name of the video whose id is in a link's `v` parameter or its path."""
    has_scheme = "://" in link[: len("https://")]
    url = urlsplit(link if has_scheme else f"https://{link}")
    parameters = parse_qs(url.query)
    if "v" in parameters:
        video_id = parameters["v"][0]
    else:
        match = _ID_IN_URL_PATH.fullmatch(url.path)
        video_id = match["id"] if match else ""
    if not YOUTUBE_ID.fullmatch(video_id):
        message = f"{_redact_url(link)!r} holds no 11-character video id. Copy it again."
        raise InvalidError("video", message)
    return YOUTUBE_PREFIX + video_id


def _parse_url(text: str) -> str:
    """Return a URL with its host in lower case and no fragment. Refuse one that holds a secret."""
    url = urlsplit(text)
    if not url.hostname or not text.isprintable():
        raise ValueError(text)
    has_password = "@" in url.netloc
    if has_password or any(_SECRET_PARAMETER.fullmatch(name) for name in parse_qs(url.query)):
        raise InvalidError(
            "secret-url",
            f"the link to {url.hostname} holds a password or a signature, which must not be "
            "stored. Give its public page, or download the file and import that.",
        )
    return url._replace(netloc=url.netloc.lower(), fragment="").geturl()


def youtube_id(video: str) -> str | None:
    """Return the 11-character id of a YouTube source, or None for any other source."""
    video_id = video.removeprefix(YOUTUBE_PREFIX)
    had_prefix = video_id != video
    return video_id if had_prefix and YOUTUBE_ID.fullmatch(video_id) else None


def local_video(content_hash: str | None, name: str) -> str:
    """Return the canonical name of a local file: `local:HASH/NAME`, or `local:NAME`."""
    hash_prefix = f"{content_hash}/" if content_hash else ""
    return f"local:{hash_prefix}{printable_name(name)}"


def printable_name(name: str) -> str:
    """Return a file name with `_` for each unprintable character, to fit one line of UTF-8."""
    if name.isprintable():
        return name.strip()
    return "".join(letter if letter.isprintable() else "_" for letter in name).strip()


def is_local(video: str) -> bool:
    """Return whether a source is a local file rather than a link."""
    return video.startswith("local:")


def local_hash(video: str) -> str | None:
    """Return the content hash in a local source's name, or None if the name has none."""
    match = _LOCAL_SOURCE.fullmatch(video)
    return match["hash"] if match else None


def short_name(video: str) -> str:
    """Return a source's name as vidi's output shows it: a bare YouTube id, a file name or a URL."""
    if match := _LOCAL_SOURCE.fullmatch(video):
        return match["name"]
    return youtube_id(video) or video


def names_of_file(video: str) -> list[str]:
    """Return the names by which a table may give a local source: whole, and a video's bare stem."""
    name = short_name(video)
    suffix = source_suffix(video)
    return [name, name[: -len(suffix)]] if suffix in VIDEO_SUFFIXES else [name]


def parse_span_name(name: str) -> NamedSpan | None:
    """Return the span in a file name like `ID_000010_000020.mp4`, or None for any other name.

    The download scripts of VIDI and Kinetics name their clips in this way. So does `vidi export`,
    which may add a media key.
    """
    match = _SPAN_FILE_NAME.fullmatch(name)
    if not match:
        return None
    return NamedSpan(
        video=YOUTUBE_PREFIX + match["id"], start=int(match["start"]), end=int(match["end"])
    )


def link_to(video: str, start: float | None) -> str | None:
    """Return a link to a source, or None for a local file. On YouTube it opens at `start`.

    Any character that would end the link in Markdown or HTML is percent-encoded.
    """
    if youtube_id(video):
        return f"{video}?t={int(start or 0)}"
    if is_local(video):
        return None
    return quote(video, safe="/:?=&%+,;@")


def source_suffix(video: str) -> str:
    """Return the suffix of a source's file name in lower case, such as `.mp4`, or ""."""
    path = short_name(video) if is_local(video) else urlsplit(video).path
    return PurePosixPath(path).suffix.lower()


def cannot_be_image(video: str) -> bool:
    """Return whether a source's name alone shows that it is a video. A GIF may be either."""
    if youtube_id(video):
        return True
    suffix = source_suffix(video)
    return suffix in VIDEO_SUFFIXES and suffix != ".gif"


def image_suffix(video: str) -> str:
    """Return the suffix with which an image is saved under clips/: its own, or else `.jpg`."""
    suffix = source_suffix(video)
    return suffix if suffix in _KEPT_IMAGE_SUFFIXES or suffix == ".gif" else ".jpg"
