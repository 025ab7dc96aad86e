"""Decide, while a fetch runs, which provisional files are replaced and which are kept."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from vidi_tools.corpus.local.receipts import Receipt
from vidi_tools.fetch.events import ClipFailed, ClipKept, ClipMade, Event
from vidi_tools.records.clips import Clip
from vidi_tools.records.stream_quality import Offer

# YouTube withholds streams from a client, not from a video, so a few videos speak for the rest.
_MAX_FRUITLESS_VIDEOS = 3


class Upgrades:
    """One run's attempts to improve on provisional files. Threads may share it."""

    def __init__(self, provisional: Mapping[str, Receipt]) -> None:
        self._receipts = provisional  # by media key
        self._fruitless_videos: set[str] = set()  # since the last file that was replaced

    def includes(self, clip: Clip) -> bool:
        """Return whether a clip has a provisional file."""
        return clip.media_key in self._receipts

    def put_off(self, clips: Sequence[Clip]) -> list[ClipKept]:
        """Return the events that leave a source for the next run, if it is not worth a request."""
        has_given_up = len(self._fruitless_videos) >= _MAX_FRUITLESS_VIDEOS
        if not has_given_up or not all(map(self.includes, clips)):
            return []
        return [ClipKept(clip, self._receipts[clip.media_key]) for clip in clips]

    def not_improved_by(self, offer: Offer | None, clips: Sequence[Clip]) -> dict[str, ClipKept]:
        """Return an event, by media key, for each clip whose file is as good as the offer."""
        kept = {}
        for clip in filter(self.includes, clips):
            receipt = self._receipts[clip.media_key]
            if offer is None or offer.quality.improves_on(receipt.quality):
                continue
            if offer.withholds_better:
                kept[clip.media_key] = self._try_later(clip)
            else:
                kept[clip.media_key] = ClipKept(clip, receipt.final())
        return kept

    def settle(self, event: Event) -> Event:
        """Return the event to report. A clip that still has its file has not failed."""
        if isinstance(event, ClipFailed) and self.includes(event.clip):
            return replace(self._try_later(event.clip), error=event.error)
        if isinstance(event, ClipMade) and event.replaces_provisional:
            self._fruitless_videos.clear()
        return event

    def _try_later(self, clip: Clip) -> ClipKept:
        self._fruitless_videos.add(clip.video)
        receipt = self._receipts[clip.media_key]
        return ClipKept(clip, receipt.provisional(receipt.quality))
