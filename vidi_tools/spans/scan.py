"""Scan a video section by section: find its shots, drop the unusable ones, and judge the rest.

A section's scan is small and holds no picture, so memory does not grow with a video's length.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from vidi_tools.media.novelty import NoveltyFilter
from vidi_tools.media.picture import Size
from vidi_tools.media.quality import measure_quality
from vidi_tools.media.shots import Shot
from vidi_tools.media.timing import TimeSpan
from vidi_tools.records.picture_quality import Defect
from vidi_tools.spans.looks import LOOK_SECONDS, Look, look_at_shot
from vidi_tools.spans.sections import DecodedSection, Sample, decode_section
from vidi_tools.spans.shots import is_long_enough, promise

if TYPE_CHECKING:
    from vidi_tools.spans.judge import Judge

VERSION = 1  # Raise it when the same section would give another scan.
TOO_SHORT = "too short"
_MAX_SECTION_SECONDS = 240  # Its pictures take about 64 MB.
_QUALITY_PICTURES = 4


@dataclass(frozen=True)
class ScannedShot:
    """A shot, or the part of one that lies in a section, and what was learned of it."""

    shot: Shot
    defect: str = ""  # why it is unusable, if it is
    looks: list[Look] = field(default_factory=list)  # none unless a model has judged it
    runs_on: bool = False  # The shot goes on in the next section.


@dataclass(frozen=True)
class Scan:
    """The shots of a section, or of a whole video, in order of time."""

    shots: list[ScannedShot]
    is_damaged: bool = False  # Some frames could not be decoded.


def divide_into_sections(duration: float) -> list[TimeSpan]:
    """Return the fewest equal sections that cover a video of this many seconds."""
    count = max(math.ceil(duration / _MAX_SECTION_SECONDS), 1)
    bounds = [round(number * duration / count, 3) for number in range(count + 1)]
    return [TimeSpan(start, end) for start, end in pairwise(bounds)]


def scan_section(
    path: Path,
    section: TimeSpan,
    judge: Judge | None,
    *,
    is_preview: bool = False,
    max_looks: int | None = None,
) -> Scan:
    """Scan one section of a video. With no `judge`, the shots get no looks.

    `is_preview` says that the file is a shrunk copy, so its size is no defect. `max_looks` roughly
    limits the model's work, which then goes to the most promising shots.
    """
    decoded = decode_section(path, section)
    shots = [
        _inspect(shot, section, decoded, is_preview=is_preview)
        for shot in decoded.shots
        if shot.start < section.end and shot.end > section.start
    ]
    if judge:
        shots = _with_looks(judge, shots, decoded.samples, max_looks)
    return Scan(shots, decoded.is_damaged)


def _inspect(
    shot: Shot, section: TimeSpan, decoded: DecodedSection, *, is_preview: bool
) -> ScannedShot:
    """Return the part of a shot that lies in the section, with the shot's gravest defect."""
    part = replace(shot, start=max(shot.start, section.start), end=min(shot.end, section.end))
    runs_on = shot.end > section.end
    if not is_long_enough(shot):
        return ScannedShot(part, TOO_SHORT, runs_on=runs_on)
    samples = _samples_within(shot, decoded.samples)
    if not samples:  # One frame stays on screen for the whole of it.
        return ScannedShot(part, Defect.FROZEN.value, runs_on=runs_on)
    ignored = {Defect.TINY} if is_preview else set()
    defect = _gravest_defect(samples, decoded.size, ignored)
    return ScannedShot(part, defect.value if defect else "", runs_on=runs_on)


def _gravest_defect(samples: Sequence[Sample], size: Size, ignored: set[Defect]) -> Defect | None:
    """Return a shot's gravest defect, or None if it is usable.

    A few pictures can show that it is usable, but not that it is not: in a still or dark take,
    something may happen between them. So a defect must hold for all that shows something new too.
    """

    def defect_of(numbers: Iterable[int]) -> Defect | None:
        quality = measure_quality([samples[number].picture for number in sorted(numbers)], size)
        return next((defect for defect in quality.defects if defect not in ignored), None)

    step = math.ceil(len(samples) / _QUALITY_PICTURES)
    spread = set(range(step // 2, len(samples), step))
    if defect_of(spread) is None:
        return None
    novelty = NoveltyFilter()
    new = {number for number, sample in enumerate(samples) if novelty.is_new(sample.picture)}
    return defect_of(spread | new)


def _with_looks(
    judge: Judge, shots: Sequence[ScannedShot], samples: Sequence[Sample], max_looks: int | None
) -> list[ScannedShot]:
    """Return the shots, with the model's looks at those that are usable."""
    usable = [each.shot for each in shots if not each.defect]
    judged = sorted(usable, key=promise, reverse=True)[:max_looks]
    seconds = sum(shot.end - shot.start for shot in judged)
    seconds_apart = max(LOOK_SECONDS, seconds / max_looks) if max_looks else LOOK_SECONDS
    looks = {
        shot: look_at_shot(judge, within, seconds_apart)
        for shot in judged
        if (within := _samples_within(shot, samples))
    }
    return [replace(each, looks=looks.get(each.shot, [])) for each in shots]


def _samples_within(shot: Shot, samples: Iterable[Sample]) -> list[Sample]:
    # A shot's times are floored to the millisecond, so its end may lie just before the next frame.
    return [sample for sample in samples if shot.start <= sample.time < shot.end - 0.001]


def join_scans(scans: Sequence[Scan]) -> Scan:
    """Return the scan of a whole video from those of its sections, which must be in order."""
    shots: list[ScannedShot] = []
    for scan in scans:
        for each in scan.shots:
            if shots and _is_continued_by(shots[-1], each):
                earlier = shots.pop()
                shot = replace(earlier.shot, end=each.shot.end)
                shots.append(replace(each, shot=shot, looks=earlier.looks + each.looks))
            else:
                shots.append(each)
    return Scan(shots, any(scan.is_damaged for scan in scans))


def _is_continued_by(earlier: ScannedShot, later: ScannedShot) -> bool:
    is_one_shot = earlier.runs_on and later.shot.start == earlier.shot.end
    return is_one_shot and earlier.defect == later.defect
