"""How a source is named: `https://youtu.be/ID`, another URL, or `local:HASH/NAME`.

A file that an annotation tool named, but that was not at hand, is `local:NAME`.
"""

import re
from pathlib import PurePosixPath
from urllib.parse import parse_qs, quote, urlsplit

from vidi_tools.errors import InvalidError

YOUTUBE = "https://youtu.be/"
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")
VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts"),
    *(".m2ts", ".flv", ".wmv", ".ogv", ".3gp", ".gif"),
)

YOUTUBE_ID = re.compile(r"[A-Za-z0-9_-]{11}")
_PATH = re.compile(r"[./\\]")
_LOCAL = re.compile(r"local:(?:([0-9a-f]{16})/)?([^/\x00-\x1f]+)")
_YOUTUBE_LINK = re.compile(
    r"(https?://)?((www|m|music)\.)?(youtu\.be|youtube(-nocookie)?\.com)/", re.IGNORECASE
)
_ID_IN_PATH = re.compile(r"/(?:(?:shorts|embed|live|v)/)?(?!videoseries)([^/&]*)/?(?:&.*)?")
_SECRET_PARAMETER = re.compile(
    r"x-(amz|goog)-.*|.*(signature|token|secret|password|credential|api_?key).*"
    r"|l?sig|key|auth|policy|hmac|hdnts|jwt|expires?|oh",
    re.IGNORECASE,
)
_SPREADSHEET_DAMAGE = re.compile(r"#[^\s]+[?!]|#N/A|Err:\d+|[-+]?\d[\d.,]*([eE][-+]?\d+)?")


def parse_video(text: str) -> str:
    """The one spelling of a source, from an id, any kind of YouTube link, or a URL."""
    # Spreadsheets guard an id that starts with a dash with ' or turn it into a formula.
    typed = text.strip().lstrip("'=")
    if YOUTUBE_ID.fullmatch(typed):
        return YOUTUBE + typed
    if _LOCAL.fullmatch(typed) or youtube_id(typed):
        return typed
    refuse_spreadsheet_damage(typed)
    try:
        if _YOUTUBE_LINK.match(typed):
            return _parse_youtube_link(typed)
        if typed.lower().startswith(("http://", "https://")):
            return _parse_url(typed)
    except ValueError:
        raise InvalidError("video", "the video's URL is malformed. Copy it again.") from None
    fault = f"{without_secrets(typed)!r} is not a video" if typed else "the video is missing"
    raise InvalidError("video", f"{fault}. Give an 11-character YouTube id or a link.")


def is_path(text: str) -> bool:
    """Whether a typed video is meant as a file, and not as an id or a link."""
    is_other = "://" in text or is_local(text) or _YOUTUBE_LINK.match(text)
    return bool(not is_other and _PATH.search(text) and not _SPREADSHEET_DAMAGE.fullmatch(text))


def refuse_spreadsheet_damage(text: str) -> None:
    """Name the cause when an id has become `#NAME?` or a number."""
    if _SPREADSHEET_DAMAGE.fullmatch(text):
        raise InvalidError(
            "spreadsheet-damage",
            f"a spreadsheet turned this id into {text[:40]!r}. "
            "Restore it from the original, and open the column as text.",
        )


def without_secrets(text: str) -> str:
    """Enough of a would-be URL to recognise it in a message."""
    return re.sub(r"[^/]*@|\?.*", "", text[:200])[:80]


def _parse_youtube_link(link: str) -> str:
    parts = urlsplit(link if "://" in link[:8] else f"https://{link}")
    in_path = _ID_IN_PATH.fullmatch(parts.path)
    found = parse_qs(parts.query).get("v", [in_path[1] if in_path else ""])[0]
    if not YOUTUBE_ID.fullmatch(found):
        raise InvalidError(
            "video", f"{without_secrets(link)!r} holds no 11-character video id. Copy it again."
        )
    return YOUTUBE + found


def _parse_url(url: str) -> str:
    parts = urlsplit(url)
    if not parts.hostname or not url.isprintable():
        raise ValueError(url)
    if "@" in parts.netloc or any(map(_SECRET_PARAMETER.fullmatch, parse_qs(parts.query))):
        raise InvalidError(
            "secret-url",
            f"the link to {parts.hostname} holds a password or a signature, which must not be "
            "stored. Give its public page, or download the file and import that.",
        )
    return parts._replace(netloc=parts.netloc.lower(), fragment="").geturl()


def youtube_id(video: str) -> str | None:
    """The id of a YouTube source."""
    rest = video.removeprefix(YOUTUBE)
    return rest if rest != video and YOUTUBE_ID.fullmatch(rest) else None


def local_video(content_hash: str | None, name: str) -> str:
    """The source for a local file."""
    folder = f"{content_hash}/" if content_hash else ""
    return f"local:{folder}{printable_name(name)}"


def printable_name(name: str) -> str:
    """A file name that fits on one line of UTF-8."""
    if name.isprintable():
        return name.strip()
    return "".join(letter if letter.isprintable() else "_" for letter in name).strip()


def is_local(video: str) -> bool:
    """Whether a source is a file rather than a link."""
    return video.startswith("local:")


def local_hash(video: str) -> str | None:
    """The content hash of a local source."""
    return match[1] if (match := _LOCAL.fullmatch(video)) else None


def short_name(video: str) -> str:
    """What JSON and tables show: a bare id, a file name or a URL."""
    return match[2] if (match := _LOCAL.fullmatch(video)) else youtube_id(video) or video


def parse_span_name(name: str) -> tuple[str, int, int] | None:
    """The source, start and end of a file named as VIDI's and Kinetics' download scripts do."""
    match = re.fullmatch(rf"({YOUTUBE_ID.pattern})_(\d{{6}})_(\d{{6}})\.\w+", name)
    return (YOUTUBE + match[1], int(match[2]), int(match[3])) if match else None


def link_to(video: str, start: float | None) -> str | None:
    """A link to a moment of a source, with no sign that ends a link in Markdown or HTML."""
    if youtube_id(video):
        return f"{video}?t={int(start or 0)}"
    return None if is_local(video) else quote(video, safe="/:?=&%+,;@")


def source_suffix(video: str) -> str:
    """The ending of a source's file name, in lower case."""
    name = short_name(video) if is_local(video) else urlsplit(video).path
    return PurePosixPath(name).suffix.lower()


def is_moving(video: str) -> bool:
    """Whether the name alone shows that a source is no image. A GIF may be either."""
    return bool(youtube_id(video)) or (
        source_suffix(video) in VIDEO_SUFFIXES and source_suffix(video) != ".gif"
    )


def image_suffix(video: str) -> str:
    """The suffix under which an image source is stored."""
    return source_suffix(video) if source_suffix(video) in (*IMAGE_SUFFIXES, ".gif") else ".jpg"
