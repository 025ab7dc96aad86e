"""Decode each clip once into small JPEG frames, which are far quicker to load than the video.

A clip is one array of bytes in the cache. It starts with little-endian 32-bit numbers: the duration
in milliseconds, the number N of frames, and N + 1 offsets that bound the frames in what follows.
The JPEG files come after them, end to end.
"""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from vidi_tools import jobs
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import Example
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.media.frames import sample_frames
from vidi_tools.models.caching import fill_cache

VERSION = 1  # of the stored frames; see `corpus.local.cache`
MAX_STORED_FRAMES = 129  # per clip
_MIN_STORED_FRAMES = 17
_STORED_FPS = 4
_JPEG_QUALITY = 92
_HEADER_DTYPE = np.dtype("<u4")


def cache_frames(
    corpus_root: Path,
    examples: Sequence[Example],
    *,
    crop_size: int,
    frame_count: int,
    progress: jobs.Progress,
) -> Cache:
    """Decode the clips that are not yet cached, and return the cache.

    The cache suits a network that takes `frame_count` frames of `crop_size` pixels square.
    """
    shorter_side = crop_size * 8 // 7  # 256 for 224, which leaves room for random crops
    min_stored = max(_MIN_STORED_FRAMES, 2 * frame_count + 1)
    variant = "middle" if frame_count == 1 else min_stored
    cache = Cache.for_method(corpus_root, "frames", VERSION, shorter_side, variant)

    def frames_to_store(seconds: float) -> int:
        if frame_count == 1:
            return 1
        odd_count = int(seconds * _STORED_FPS) | 1  # With an odd count, one frame is the middle.
        return max(min(odd_count, MAX_STORED_FRAMES), min_stored)

    def decode(path: Path) -> Array:
        duration, frames = sample_frames(path, frames_to_store, shorter_side)
        return _pack(duration, frames)

    files = [example.file for example in examples]
    bytes_written = fill_cache(cache, files, decode, progress, "decoding")
    if bytes_written:
        progress.say(f"Stored {bytes_written / 1e6:,.0f} MB of frames in {cache.folder}.")
    return cache


def _pack(duration: float, frames: Sequence[Array]) -> Array:
    """Return a clip's cache entry, given its duration in seconds and its RGB frames."""
    settings = [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY]
    jpegs = []
    for frame in frames:
        _, jpeg = cv2.imencode(".jpg", frame[..., ::-1], settings)  # OpenCV takes BGR.
        jpegs.append(jpeg)
    offsets = np.cumsum([0, *map(len, jpegs)])
    header = np.array([duration * 1000, len(jpegs), *offsets], _HEADER_DTYPE)
    return np.concatenate([header.view(np.uint8), *jpegs])


class CachedClip:
    """A clip in the frame cache. Only the frames that are asked for are read from disk."""

    def __init__(self, cache: Cache, content: str) -> None:
        self._packed = cache.load(content, lazily=True)
        offsets_start = 2 * _HEADER_DTYPE.itemsize
        milliseconds, frame_count = self._packed[:offsets_start].view(_HEADER_DTYPE).tolist()
        self._milliseconds: int = milliseconds
        self._frame_count: int = frame_count
        header_size = offsets_start + (frame_count + 1) * _HEADER_DTYPE.itemsize
        self._offsets = self._packed[offsets_start:header_size].view(_HEADER_DTYPE) + header_size

    @property
    def duration(self) -> float:
        """The clip's length in seconds. It is 0 for an image."""
        return self._milliseconds / 1000

    def frames_at(self, times: Array) -> list[Array]:
        """Return the stored RGB frame for each time in seconds. Past the end, it is the last."""
        positions = times * 1000 / max(self._milliseconds, 1) * self._frame_count
        indices = positions.astype(int).clip(0, self._frame_count - 1)
        return [self._decode(index) for index in indices]

    def _decode(self, index: int) -> Array:
        jpeg = self._packed[self._offsets[index] : self._offsets[index + 1]]
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))
