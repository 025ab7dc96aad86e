"""Classify a failed request: the video is gone, we are rate-limited, or the fault is transient.

A *reason* is a short, stable name for a failure, such as `private`. Reasons are stored, and users'
scripts read them in the `failure` field of `vidi list --json`.
"""

import re
from collections.abc import Sequence

from vidi_tools.errors import RateLimitError, VidiError
from vidi_tools.records.cells import one_line
from vidi_tools.records.withdrawals import WITHDRAWN

GONE_EVERYWHERE = ("private", "removed", "unavailable", "not found", WITHDRAWN)
GONE_FROM_HERE = ("region", "age", "members")  # Another address, or cookies, may get the video.
SPAN_NOT_IN_VIDEO = ("short", "empty")  # The video ends too early, or has no frame in the span.
_TRANSIENT = ("network", "error")

_RATE_LIMIT_PATTERN = re.compile(
    r"content isn't available, try again later|confirm you're not a bot|http error 429"
    r"|requiring a captcha|ip is likely being blocked|rate-limited"
)
# The wording for each reason, in lower case. The first match wins, so specific ones lead. A reason
# that means "gone" is shared with the whole team, so it takes only words that are known to mean so.
_REASON_PATTERNS = {
    "restricted mode": r"workspace administrator|network administrator|restricted mode",
    "private": r"private video|video is private",
    "removed": r"removed by the uploader|removed for violating|video has been removed"
    r"|no longer available due to a copyright claim|uploader has closed their youtube account"
    r"|(the account|associated with this video) has been (terminated|closed)",
    "region": r"in your country|from your location",
    "age": r"confirm your age|age-restricted",
    "members": r"members-only content|channel's members",
    "upcoming": r"premieres in|live event will begin",
    "no formats": r"please sign in|no video formats|format is not available|needs to be reloaded"
    r"|extract any player response",
    # Any further words may be about us, and not about the video.
    "unavailable": r"^((video unavailable|this video is unavailable)[. ]*)+$",
    "error": r"try again|processing this video",
    "refused": r"video unavailable|(video|content) is(n't | un| not | no longer )available"
    r"|playback on other websites",
    "forbidden": r"http error 403",
    "network": r"timed out|connection|http error 5\d\d|name resolution|name or service"
    r"|unreachable|transporterror|proxyerror|bytes read|incompleteread",
}
# A 404 for anything but the source's own link, such as a stream or an API, says nothing of it.
_PAGE_NOT_FOUND = re.compile(r"(unable to download webpage: )?http error 4(04|10)")
_NO_PLAYER_RESPONSE = "extract any player response"
_EXTRACTOR_AND_ID = re.compile(r"^\[[\w:.-]+\] (\S+: )?")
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
    def was_once_taken_for_gone(self) -> bool:
        """Whether this is a refusal that earlier releases recorded as `unavailable`."""
        return self.reason in ("restricted mode", "refused")

    @property
    def may_be_expired_url(self) -> bool:
        """Whether the server answered 403, which usually means that a signed URL has expired."""
        return self.reason == "forbidden"


def withdrawn_error() -> SourceError:
    """Return the error for a source that turns out to fall under a withdrawal."""
    return SourceError(WITHDRAWN, "it has been withdrawn, and stays out of this corpus")


def classify_error(
    error: Exception, warnings: Sequence[str] = (), *, is_own_link: bool = False
) -> RateLimitError | SourceError:
    """Return the vidi error that one of yt-dlp's errors stands for.

    `warnings` are those that yt-dlp logged during the request. A 429 may show only in them.
    `is_own_link` means that the request was for the very link that names the source.
    """
    message = _redact(str(error))
    warnings = [_redact(warning).lower() for warning in warnings]
    for text in [message.lower(), *warnings]:
        if limit := _RATE_LIMIT_PATTERN.search(text):
            return RateLimitError(
                f'the service is limiting us ("{limit[0]}"). Progress is saved: run again later, '
                "or add --wait to sit it out."
            )
    words = _EXTRACTOR_AND_ID.sub("", message).lower()
    if is_own_link and _PAGE_NOT_FOUND.match(words):
        reason = "not found"
    elif _NO_PLAYER_RESPONSE in words and "network" in map(_reason_of, warnings):
        reason = "network"
    else:
        reason = _reason_of(words) or _reason_of(type(error).__name__.lower()) or "error"
    without_advice = _ADVICE_FOR_YT_DLP_USERS.split(message)[0]
    return SourceError(reason, without_advice[:_MAX_MESSAGE_CHARS] or type(error).__name__)


def _reason_of(words: str) -> str | None:
    for reason, pattern in _REASON_PATTERNS.items():
        if re.search(pattern, words):
            return reason
    return None


def _redact(message: str) -> str:
    """Return a message as one plain line, with each URL replaced by `<url>`.

    Media URLs are signed and hold the caller's address, and a proxy's URL may hold a password.
    """
    text = message[:_MAX_SCANNED_CHARS].replace("’", "'")
    text = _COLOUR_OR_PREFIX.sub("", text)
    text = _WORD_WITH_URL.sub("<url>", text)
    return one_line(text)
