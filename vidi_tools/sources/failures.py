"""Classify a failed request: the video is gone, we are rate-limited, or the fault is transient.

A *reason* is a short, stable name for a failure, such as `private`. Reasons are stored, and users'
scripts read them in the `failure` field of `vidi list --json`.
"""

import re
from collections.abc import Sequence

from vidi_tools.errors import RateLimitError, VidiError
from vidi_tools.records.cells import one_line

GONE_EVERYWHERE = ("private", "removed", "unavailable", "not found")
GONE_FROM_HERE = ("region", "age", "members")  # Another address, or cookies, may get the video.
SPAN_NOT_IN_VIDEO = ("short", "empty")  # The video ends too early, or has no frame in the span.
_TRANSIENT = ("network", "error")

_RATE_LIMIT_PATTERN = re.compile(
    r"content isn't available, try again later|confirm you're not a bot|http error 429"
    r"|requiring a captcha|ip is likely being blocked|rate-limited"
)
# YouTube's wording for each reason, in lower case. The first match wins, so specific ones lead.
_REASON_PATTERNS = {
    "private": r"private video|video is private",
    "removed": r"removed by the uploader|has been terminated|removed for violating"
    r"|video has been removed|copyright claim|account .* closed",
    "region": r"in your country|from your location",
    "age": r"confirm your age|age-restricted",
    "members": r"members-only content|channel's members",
    "upcoming": r"premieres in|live event will begin",
    "error": r"needs to be reloaded|format is not available|extract any player response"
    r"|try again|processing this video",
    "unavailable": r"video unavailable|video is (un|not |no longer )available",
    "forbidden": r"http error 403",
    "not found": r"http error 4(04|10)",
    "network": r"timed out|connection|http error 5\d\d|name resolution|name or service"
    r"|unreachable|transporterror|proxyerror|bytes read|incompleteread",
}
_COLOUR_OR_PREFIX = re.compile(r"\x1b\[[\d;]*m|ERROR: ")
_WORD_WITH_URL = re.compile(r"(?<!\S)\S*(://|@|\?\S+=|/expire/)\S*")
_ADVICE_FOR_YT_DLP_USERS = re.compile(r"; please report| Use --cookies")
_MAX_SCANNED_CHARS = 5000
_MAX_MESSAGE_CHARS = 200


class SourceError(VidiError):
    """One source, or one clip of it, could not be fetched."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    @property
    def is_gone(self) -> bool:
        """Whether the video is removed or restricted, so that asking again would not help."""
        return self.reason in GONE_EVERYWHERE + GONE_FROM_HERE

    @property
    def is_permanent(self) -> bool:
        """Whether a new run would fail in the same way."""
        return self.is_gone or self.reason in SPAN_NOT_IN_VIDEO

    @property
    def is_transient(self) -> bool:
        """Whether the same request may succeed in a moment."""
        return self.reason in _TRANSIENT

    @property
    def may_be_expired_url(self) -> bool:
        """Whether the server answered 403, which usually means that a signed URL has expired."""
        return self.reason == "forbidden"


def classify_error(message: str, warnings: Sequence[str] = ()) -> RateLimitError | SourceError:
    """Return the vidi error that one of yt-dlp's error messages stands for.

    `warnings` are those that yt-dlp logged during the request. A 429 may show only in them.
    """
    message = _redact(message)
    for text in [message, *map(_redact, warnings)]:
        if limit := _RATE_LIMIT_PATTERN.search(text.lower()):
            return RateLimitError(
                f'the service is limiting us ("{limit[0]}"). Progress is saved: run again later, '
                "or add --wait to sit it out."
            )
    without_advice = _ADVICE_FOR_YT_DLP_USERS.split(message)[0]
    return SourceError(_reason_of(message), without_advice[:_MAX_MESSAGE_CHARS])


def _reason_of(message: str) -> str:
    for reason, pattern in _REASON_PATTERNS.items():
        if re.search(pattern, message.lower()):
            return reason
    return "error"


def _redact(message: str) -> str:
    """Return a message as one plain line, with each URL replaced by `<url>`.

    Media URLs are signed and hold the caller's address, and a proxy's URL may hold a password.
    """
    text = message[:_MAX_SCANNED_CHARS].replace("’", "'")
    text = _COLOUR_OR_PREFIX.sub("", text)
    text = _WORD_WITH_URL.sub("<url>", text)
    return one_line(text)
