"""Compute the fingerprint of a clip: for each segment, its thumbnails, views and embeddings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from vidi_tools.dedup.arrays import Array, resize, size_for_area, unit_rows
from vidi_tools.dedup.fingerprint.borders import Box, find_content
from vidi_tools.dedup.fingerprint.embeddings import PICTURE_SIDE, Embed
from vidi_tools.dedup.fingerprint.keypoints import View, detect_view
from vidi_tools.dedup.fingerprint.sampling import (
    FRAME_RATE,
    KEY_FRAME_PHASE,
    Sample,
    sample_segments,
)
from vidi_tools.media.video import Video

_THUMBNAIL_PIXELS = 64 * 40
_MIN_LEVEL_RANGE = 32  # Less is not stretched further, as that would only stretch noise.
_NEW_KEY_FRAME_BELOW = 0.6  # the correlation with each earlier key frame
_FRAMES_BETWEEN_VIEWS = 3 * FRAME_RATE  # Keypoints are costly, and tolerate some camera motion.


@dataclass(frozen=True)
class Segment:
    """What verification needs of up to 64 s of a clip, with any bars or frame cut away."""

    thumbnails: Array  # uint8, as (frames, height, width), at `FRAME_RATE`
    box: Array  # the part of the frame that they show, in the form of `View.box`
    views: dict[int, View]  # by the number of the key frame, within the segment


@dataclass(frozen=True)
class Embeddings:
    """The vectors of a segment's key frames."""

    frames: Array  # the frame that each vector describes
    vectors: Array  # (vectors, dimensions), of length 1


def fingerprint_file(path: Path, embed: Embed) -> Iterator[tuple[Segment, Embeddings]]:
    """Yield the fingerprint of each segment of a video or an image."""
    with Video(path) as video:
        for samples in sample_segments(video):
            yield fingerprint_segment(samples, embed)


def fingerprint_segment(samples: Sequence[Sample], embed: Embed) -> tuple[Segment, Embeddings]:
    """Return the fingerprint of one segment's samples."""
    uncropped = np.stack([sample.small for sample in samples])
    inside_bars, box = find_content(uncropped)
    frames = uncropped[:, box.rows, box.columns]
    size = size_for_area(frames[0], _THUMBNAIL_PIXELS)
    thumbnails = np.stack([resize(frame, size) for frame in frames])
    key_frames = _choose_key_frames(thumbnails)

    # Fog and night use few grey levels. Stretched, they keep their detail in eight bits.
    darkest = float(thumbnails.min())
    gain = 255 / max(float(thumbnails.max()) - darkest, _MIN_LEVEL_RANGE)

    def stretch(pictures: Array) -> Array:
        return np.asarray(((pictures - darkest) * gain).clip(0, 255))

    squares = [resize(frames[key], (PICTURE_SIDE, PICTURE_SIDE)) for key in key_frames]
    vectors = embed(stretch(np.stack(squares)))
    # A blurred frame has no keypoints, so views need not risk a wrong guess at one.
    views = {
        key: detect_view(samples[key].still, _as_shares(inside_bars, uncropped[0]))
        for key in _spaced_apart(key_frames, _FRAMES_BETWEEN_VIEWS)
    }
    return (
        Segment(stretch(thumbnails).round().astype(np.uint8), _as_shares(box, uncropped[0]), views),
        Embeddings(np.repeat(key_frames, len(vectors) // len(key_frames)), vectors),
    )


def _choose_key_frames(thumbnails: Array) -> list[int]:
    """Return the frames, one a second at most, that look unlike every key frame before them."""
    candidates = range(min(KEY_FRAME_PHASE, len(thumbnails) - 1), len(thumbnails), FRAME_RATE)
    edges = [cv2.Laplacian(cv2.pyrDown(thumbnails[frame]), cv2.CV_32F) for frame in candidates]
    vectors = unit_rows(np.stack(edges))
    kept = [0]
    for number in range(1, len(vectors)):
        if (vectors[kept] @ vectors[number]).max() < _NEW_KEY_FRAME_BELOW:
            kept.append(number)
    return [candidates[number] for number in kept]


def _spaced_apart(frames: Sequence[int], gap: int) -> list[int]:
    """Return the first frame, and then each that is at least `gap` after the last one kept."""
    kept = [frames[0]]
    for frame in frames:
        if frame >= kept[-1] + gap:
            kept.append(frame)
    return kept


def _as_shares(box: Box, frame: Array) -> Array:
    """Return a box's left, top, width and height as shares of a frame's sides."""
    rows, columns = box
    in_pixels = columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start
    return np.asarray(np.array(in_pixels) / np.tile(frame.shape[::-1], 2), np.float32)
