"""Stop a run in which video after video fails alike, since the fault is then on our side."""

from collections import defaultdict

from vidi_tools.errors import VidiError
from vidi_tools.sources.failures import SourceError

_MAX_LIKE_FAILURES = 5

_UPDATE_YT_DLP = (
    'YouTube has probably changed. Update yt-dlp (pip install -U "yt-dlp[default,deno]") and run '
    "it again. If that does not help, try --cookies or another network."
)
# Only failures for these reasons are counted. The others are about one video or one clip.
_ADVICE_BY_REASON = {
    "network": "check the connection and run it again.",
    "restricted mode": "this network or account is in YouTube's Restricted Mode. Run it again on "
    "another network, or with other --cookies.",
    "no formats": _UPDATE_YT_DLP,
    "forbidden": _UPDATE_YT_DLP,
    "refused": _UPDATE_YT_DLP,
    "error": _UPDATE_YT_DLP,
}
# Some videos fail in these ways on every run. They are fetched last, and so all in a row.
_MAY_LAST_FOR_ONE_VIDEO = ("restricted mode", "refused", "error")


class FailureStreak:
    """The YouTube videos that have failed since the last one that worked, by reason."""

    def __init__(self) -> None:
        self._videos_by_reason: dict[str, set[str]] = defaultdict(set)

    def note_success(self) -> None:
        self._videos_by_reason.clear()

    def note_failure(self, video: str, failure: SourceError, earlier_reason: str = "") -> None:
        """Count a failure, and raise `VidiError` with advice if it is one too many.

        `earlier_reason` is why the video failed in an earlier run, if it did.
        """
        reason = failure.reason
        is_old_news = reason == earlier_reason and reason in _MAY_LAST_FOR_ONE_VIDEO
        if is_old_news or reason not in _ADVICE_BY_REASON:
            return
        videos = self._videos_by_reason[reason]
        videos.add(video)
        if len(videos) >= _MAX_LIKE_FAILURES:
            raise VidiError(
                f"{len(videos)} videos in a row failed alike ({reason}), so the run has stopped.\n"
                f"Progress is saved: {_ADVICE_BY_REASON[reason]}"
            )
