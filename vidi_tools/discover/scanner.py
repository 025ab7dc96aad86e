"""Scan a YouTube video for the shots to propose, using only its smallest stream."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from vidi_tools.discover.spans import pick_spans
from vidi_tools.media.errors import MediaError
from vidi_tools.media.timing import TimeSpan
from vidi_tools.records.times import floor_time
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.metadata import SourceFields
from vidi_tools.sources.youtube import YouTube

_MAX_PROPOSED_SHOTS = 3
_MAX_RANKED_SHOTS = 16  # that a model gets to choose from


class ShotRanker(Protocol):
    """A model that ranks shots by what they show. `suggest.shots.SiglipShotRanker` is one."""

    def __call__(
        self, video_file: Path, spans: Sequence[TimeSpan], labels: Sequence[str], /
    ) -> Sequence[TimeSpan]:
        """Return the spans that are worth proposing, the likeliest to show `labels` first."""


@dataclass(frozen=True)
class ScannedVideo:
    """A video's metadata, and the spans of it to propose, in order of time."""

    metadata: SourceFields
    spans: list[TimeSpan]


class VideoScanner:
    """Finds the best shots of videos: by length, motion and detail, and then by any `ranker`."""

    def __init__(self, youtube: YouTube, scratch: Path, ranker: ShotRanker | None = None) -> None:
        self._youtube = youtube
        self._scratch = scratch
        self._ranker = ranker

    def scan(self, video: str, labels: Sequence[str]) -> ScannedVideo:
        """Download a video's preview and choose its spans for `labels`, or raise `SourceError`.

        `video` is the source's link, `https://youtu.be/ID`.
        """
        from vidi_tools.media.probe import probe

        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            preview = Path(folder, "preview")
            metadata = self._youtube.download_preview(video, preview)
            try:
                duration = floor_time(probe(preview).duration)
                spans = self._best_spans(preview, labels)
            except MediaError as error:
                raise SourceError("damaged", str(error)) from None
        return ScannedVideo({**metadata, "duration": duration}, sorted(spans))

    def _best_spans(self, preview: Path, labels: Sequence[str]) -> list[TimeSpan]:
        from vidi_tools.media.shots import find_shots

        shots = find_shots(preview)
        if self._ranker is None:
            return pick_spans(shots, _MAX_PROPOSED_SHOTS)
        candidates = pick_spans(shots, _MAX_RANKED_SHOTS)
        ranked = self._ranker(preview, candidates, labels)
        return [TimeSpan(start, end) for start, end in ranked[:_MAX_PROPOSED_SHOTS]]
