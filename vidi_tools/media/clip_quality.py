"""Measure the quality of a clip's file, decoding as little of it as will settle the matter."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import cv2
from av import VideoFrame
from av.video.reformatter import VideoReformatter

from vidi_tools.media.errors import MediaError
from vidi_tools.media.picture import displayed_size, normalise_frames
from vidi_tools.media.quality import PICTURE_SIDE, Defect, Quality, measure_quality
from vidi_tools.media.video import Video

_OPENING_FRAMES = 6  # The last of these stands in for a second keyframe.
_SPREAD_FRAMES = 8
_THUMBNAIL_SIDE = 96


def measure_file(path: Path) -> Quality | None:
    """Return the quality of a video or an image, or None if it cannot be decoded.

    Two frames can show that a clip is usable. They cannot show that it is not, since lightning may
    strike between them, so a clip that seems to have a defect is decoded in full.
    """
    try:
        with Video(path) as video:
            frames = _two_cheap_frames(video)
            quality = _measure_frames(video, frames)
            if len(frames) > 1 and set(quality.defects) - {Defect.TINY}:
                return _measure_frames(video, _telling_frames(video))
            return quality
    except MediaError, OSError:
        return None


def _two_cheap_frames(video: Video) -> list[VideoFrame]:
    """Return the first frame, and the middle keyframe or else a frame soon after the first."""
    keyframes = [packet for packet in video.from_start() if packet.is_keyframe]
    later = list(video.decode([keyframes[len(keyframes) // 2]])) if len(keyframes) > 1 else []
    if not later:
        later = list(islice(video.decode(video.from_start()), 1, _OPENING_FRAMES))
    return [video.first_frame, *later[-1:]]


def _telling_frames(video: Video) -> list[VideoFrame]:
    """Return frames from all over a video, and last the one that differs most from its first."""
    step = max(1, sum(1 for _ in video.from_start()) // _SPREAD_FRAMES)
    scaler = VideoReformatter()

    def thumbnail(frame: VideoFrame) -> cv2.typing.MatLike:
        side = _THUMBNAIL_SIDE
        small = scaler.reformat(frame, side, side, "gray", interpolation="AREA", threads=1)
        return small.to_ndarray()

    first = thumbnail(video.first_frame)
    spread = []
    most_changed = video.first_frame
    largest_change = 0.0
    for number, frame in enumerate(video.decode(video.from_start())):
        if number % step == 0:
            spread.append(frame)
        elif (change := cv2.norm(thumbnail(frame), first, cv2.NORM_INF)) > largest_change:
            most_changed = frame
            largest_change = change
    return [*spread, most_changed]


def _measure_frames(video: Video, frames: Iterable[VideoFrame]) -> Quality:
    size = displayed_size(video.first_frame)
    scale = min(1, PICTURE_SIDE / min(size))
    width, height = (round(length * scale) for length in size)
    scaler = VideoReformatter()
    pictures = (
        scaler.reformat(frame, width, height, "rgb24", interpolation="AREA", threads=1).to_ndarray()
        for frame in normalise_frames(frames)
    )
    return measure_quality(pictures, size)
