"""Decode a few minutes of a video once, into their shots and a small picture for each second."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
from numpy.typing import NDArray

from vidi_tools.media.errors import MediaError
from vidi_tools.media.frames import PictureMaker
from vidi_tools.media.picture import Size, displayed_size
from vidi_tools.media.quality import PICTURE_SIDE
from vidi_tools.media.shots import Shot, find_shots_among
from vidi_tools.media.shots.thumbnails import DraftVideo
from vidi_tools.media.timing import TimeSpan
from vidi_tools.media.video import Video

_SAMPLE_SECONDS = 1
# Decoding goes this far beyond both ends of a section, so that the edits near them are found too.
_CONTEXT_SECONDS = 4
_SECONDS_SKIPPED_AT_DAMAGE = 2


class Sample(NamedTuple):
    """One frame of a video."""

    time: float  # in seconds
    picture: NDArray[Any]  # upright (height, width, 3) RGB bytes


@dataclass(frozen=True)
class DecodedSection:
    """What a section shows. The shots and the samples reach a few seconds beyond its ends."""

    shots: list[Shot]
    samples: list[Sample]
    size: Size  # of the video
    is_damaged: bool  # Some frames could not be decoded, and were left out.


def decode_section(path: Path, section: TimeSpan) -> DecodedSection:
    """Find the shots of a section of a video, and sample its frames, in one pass."""
    with DraftVideo(path) as video:
        reader = _SamplingReader(video)
        frames = reader.frames(section.start - _CONTEXT_SECONDS, section.end + _CONTEXT_SECONDS)
        shots = find_shots_among(video, frames)
        size = displayed_size(video.first_frame)
        return DecodedSection(shots, reader.samples, size, reader.is_damaged)


class _SamplingReader:
    """Decodes a video's frames, and keeps a picture of the first one in each second."""

    def __init__(self, video: Video) -> None:
        self.samples: list[Sample] = []
        self.is_damaged = False
        self._video = video
        self._picture_maker = PictureMaker(PICTURE_SIDE)
        self._time_base = float(video.time_base)

    def frames(self, start: float, end: float) -> Iterator[av.VideoFrame]:
        """Yield the frames from `start` to `end`, in seconds, and step over any damage."""
        position = self._ticks(max(start, 0))
        end_ticks = self._ticks(end)
        while position < end_ticks:
            with suppress(MediaError, av.FFmpegError):
                for frame in self._video.frames_around(position, end_ticks):
                    assert frame.pts is not None
                    if position <= frame.pts < end_ticks:
                        position = frame.pts
                        self._sample_if_due(frame, frame.pts)
                        yield frame
                return
            self.is_damaged = True
            position += math.ceil(_SECONDS_SKIPPED_AT_DAMAGE / self._time_base)

    def _ticks(self, seconds: float) -> int:
        return self._video.first_pts + int(Fraction(seconds) / self._video.time_base)

    def _sample_if_due(self, frame: av.VideoFrame, pts: int) -> None:
        time = (pts - self._video.first_pts) * self._time_base
        if not self.samples or time // _SAMPLE_SECONDS > self.samples[-1].time // _SAMPLE_SECONDS:
            self.samples.append(Sample(time, self._picture_maker.picture_of(frame)))
