"""Identify a source or a channel by a hash, which gives away neither a title nor a name.

A *source key* is the same for every name of a local file, and for every spelling of a link.
"""

import hashlib
import re
import unicodedata
from urllib.parse import parse_qsl, unquote, urlsplit

from vidi_tools.records.cells import one_line
from vidi_tools.records.videos import is_local, local_hash, local_video, youtube_id

KEY_DIGITS = 16  # hexadecimal
_ANONYMOUS_FILE_NAME = "withdrawn"
_MIRROR_PREFIX = re.compile(r"^(www|m|mobile)\.")
_DEFAULT_PORT = re.compile(r":(80|443)$")
_TRACKING_PARAMETER = re.compile(r"utm_\w+|fbclid|gclid|igsh(id)?|si|share|feature|ref_(src|url)")


def source_key(video: str) -> str:
    """Return a local file's content hash, or else a hash of the source's plainest spelling."""
    if is_local(video):
        return local_hash(video) or _hash(unicodedata.normalize("NFC", video))
    return _hash(video if youtube_id(video) else _plain_link(video))


def anonymous_name(video: str) -> str:
    """Return a name with the same source key, and with no word of a file's name or of a link.

    A YouTube link has only an id, and is returned as it is.
    """
    return video if youtube_id(video) else local_video(source_key(video), _ANONYMOUS_FILE_NAME)


def any_file_called(name: str) -> str:
    """Return the anonymous name that stands for every file of this name, whatever its content."""
    return anonymous_name(local_video(None, f"*{name}"))


def channel_key(name: str) -> str:
    """Return a hash of a channel's name. It starts with a letter, to be safe in a spreadsheet."""
    return "h" + _hash(unicodedata.normalize("NFC", one_line(name)))


def _plain_link(link: str) -> str:
    """Return a link without the parts that do not change where it leads."""
    url = urlsplit(link)
    host = _DEFAULT_PORT.sub("", _MIRROR_PREFIX.sub("", url.netloc))
    parameters = sorted(
        f"{name}={value}"
        for name, value in parse_qsl(url.query, keep_blank_values=True)
        if not _TRACKING_PARAMETER.fullmatch(name)
    )
    return f"{host}{unquote(url.path).rstrip('/')}?{'&'.join(parameters)}"


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:KEY_DIGITS]
