"""What a failed request means: a dead video, a limit on us, or a passing fault."""

import re
from collections.abc import Sequence

from vidi_tools.errors import RateLimitError, VidiError
from vidi_tools.records.cells import one_line

GONE_EVERYWHERE = ("private", "removed", "unavailable", "not found")
GONE_FROM_HERE = ("region", "age", "members")  # another address, or cookies, may get it

_LIMITED = re.compile(
    r"content isn't available, try again later|confirm you're not a bot|http error 429"
    r"|requiring a captcha|ip is likely being blocked|rate-limited"
)
# YouTube's words, the most specific first.
_REASONS = {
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


class SourceError(VidiError):
    """One source could not be had, for a short, stable `reason`."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    @property
    def is_gone(self) -> bool:
        """Whether asking again would get the same answer."""
        return self.reason in GONE_EVERYWHERE + GONE_FROM_HERE

    @property
    def is_passing(self) -> bool:
        """Whether asking again in a moment may work."""
        return self.reason in ("network", "error")


def classify(error: object, warnings: Sequence[str] = ()) -> RateLimitError | SourceError:
    """The meaning of one of yt-dlp's errors. A 429 may show only in the warnings before it."""
    text = _scrub(str(error))
    for said in [text, *map(_scrub, warnings)]:
        if limit := _LIMITED.search(said.lower()):
            return RateLimitError(
                f'the service is limiting us ("{limit[0]}"). Progress is saved: run again later, '
                "or add --wait to sit it out."
            )
    reason = next((r for r, words in _REASONS.items() if re.search(words, text.lower())), "error")
    return SourceError(reason, re.split(r"; please report| Use --cookies", text)[0][:200])


def _scrub(text: str) -> str:
    """Media URLs are signed and hold the caller's address; a proxy's may hold a password."""
    plain = re.sub(r"\x1b\[[\d;]*m|ERROR: ", "", text[:5000].replace("’", "'"))
    return one_line(re.sub(r"(?<!\S)\S*(://|@|\?\S+=|/expire/)\S*", "<url>", plain))
