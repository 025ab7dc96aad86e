"""Scan a YouTube video for the shots to propose, using only its smallest stream."""

import math
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from vidi_tools.media.errors import MediaError, damaged_error
from vidi_tools.media.timing import TimeSpan
from vidi_tools.records.picture_quality import Defect
from vidi_tools.records.times import floor_time
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.metadata import SourceFields
from vidi_tools.sources.youtube import YouTube

if TYPE_CHECKING:
    from vidi_tools.spans.judge import Judge

# Returns the model that looks for some labels, or None if there is no model.
type JudgeFactory = Callable[[Sequence[str]], Judge | None]

_MAX_PROPOSED_SHOTS = 3
_MAX_LOOKS = 32  # that the model takes at one video


@dataclass(frozen=True)
class ScannedVideo:
    """A video's metadata, and the spans of it to propose, in order of time."""

    metadata: SourceFields
    spans: list[TimeSpan]


class VideoScanner:
    """Finds the best shots of videos: with a model, or else by length, motion and detail."""

    def __init__(self, youtube: YouTube, scratch: Path, judge_for: JudgeFactory) -> None:
        self._youtube = youtube
        self._scratch = scratch
        self._judge_for = judge_for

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
                spans = _best_spans(preview, duration, self._judge_for(labels))
            except MediaError as error:
                raise SourceError("damaged", str(error)) from None
        return ScannedVideo({**metadata, "duration": duration}, sorted(spans))


def _best_spans(preview: Path, duration: float, judge: Judge | None) -> list[TimeSpan]:
    """Return the spans in which the model sees the incident, or else the likeliest ones.

    The search has vouched for the video, so it gives clips even if the model is in doubt.
    """
    from vidi_tools.spans.choice import choose_incidents
    from vidi_tools.spans.scan import divide_into_sections, join_scans, scan_section
    from vidi_tools.spans.shots import pick_spans

    sections = divide_into_sections(duration)
    max_looks = math.ceil(_MAX_LOOKS / len(sections))
    scan = join_scans(
        [
            scan_section(preview, section, judge, is_preview=True, max_looks=max_looks)
            for section in sections
        ]
    )
    if scan.is_damaged:
        raise damaged_error(preview)
    candidates = choose_incidents(scan).candidates or choose_incidents(scan, 0).candidates
    if candidates:
        return [candidate.span for candidate in candidates[:_MAX_PROPOSED_SHOTS]]
    # A slide show may be all that there is, so stills remain as the last resort.
    shots = [each.shot for each in scan.shots if each.defect in ("", Defect.FROZEN)]
    return pick_spans(shots, _MAX_PROPOSED_SHOTS)
