"""What is kept of a clip: a tiny grey film to compare, and vectors of key frames to search by."""

from collections.abc import Callable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vidi_tools.dedup.borders import Array, content_box
from vidi_tools.media.picture import normalise_frames
from vidi_tools.media.video import Video

RATE = 5  # frames a second of a film
PIECE, OVERLAP = 64 * RATE, 2 * RATE  # A longer clip has several films.
STRIDE_SECONDS = (PIECE - OVERLAP) / RATE
KEY_SIDE = 112
_WORKING_SIDE, _FILM_PIXELS = 256, 64 * 40
_NEW_VIEW = 0.6  # A frame less like the last key frame than this is the next.

type Describe = Callable[
    [Array], Array
]  # from square grey key frames to one or more unit vectors each


def fingerprint(path: Path, describe: Describe) -> Iterator[tuple[Array, Array]]:
    """For each piece of a clip, its film, and its vectors with their frames' numbers in front."""
    with Video(path) as video:
        frames = _smoothed(_tenths(video))
        piece = list(islice(frames, PIECE))
        while piece:
            yield _of_piece(np.stack(piece), describe)
            more = list(islice(frames, PIECE - OVERLAP))
            piece = piece[-OVERLAP:] + more if more else []


def _of_piece(frames: Array, describe: Describe) -> tuple[Array, Array]:
    frames = frames[:, *content_box(frames)]
    height, width = frames.shape[1:]
    scale = (_FILM_PIXELS / (height * width)) ** 0.5
    size = max(round(width * scale), 16), max(round(height * scale), 16)
    film = np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames])
    # Fog and night use few levels. Stretched, they keep their detail in eight bits.
    low, gain = film.min(), 255 / max(np.ptp(film), 32)
    keys = _key_frames(film)
    square = (KEY_SIDE, KEY_SIDE)
    pictures = [cv2.resize(frames[key], square, interpolation=cv2.INTER_AREA) for key in keys]
    vectors = describe(((np.stack(pictures) - low) * gain).clip(0, 255))
    numbers = np.repeat(keys, len(vectors) // len(keys))
    return (
        ((film - low) * gain).round().astype(np.uint8),
        np.column_stack([numbers, vectors]).astype(np.float16),
    )


def _tenths(video: Video) -> Iterator[Array]:
    """The mean picture of each tenth of a second. One with no frame repeats the last."""
    frames = normalise_frames(video, video.decode(video.from_start()))
    per_tick, done = video.tick * 2 * RATE, 0
    picture: Array = np.empty(0)
    for tenth, members in groupby(frames, lambda f: int(((f.pts or 0) - video.origin) * per_tick)):
        yield from [picture] * (tenth - done)
        shrunk = np.stack([_shrunk(frame.planes[0]) for frame in members])
        picture, done = shrunk.mean(0, np.float32), tenth + 1
        yield picture


def _shrunk(plane: Any) -> Array:
    height, width = plane.height, plane.width
    luma = np.frombuffer(plane, np.uint8).reshape(height, -1)[:, :width]
    scale = _WORKING_SIDE / max(height, width)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    # Two quick steps come close to one slow area average.
    twice = cv2.resize(luma, (2 * size[0], 2 * size[1]), interpolation=cv2.INTER_LINEAR)
    return cv2.resize(twice, size, interpolation=cv2.INTER_AREA)


def _smoothed(tenths: Iterator[Array]) -> Iterator[Array]:
    """Half as many frames, blurred in time so that a copy's need not fall at the same moments."""
    before = None
    for middle in tenths:
        after = next(tenths, middle)
        yield (2 * middle + after + (middle if before is None else before)) / 4
        before = after


def _key_frames(film: Array) -> list[int]:
    """A frame of each view, at most one a second."""
    middles = range(min(RATE // 2, len(film) - 1), len(film), RATE)
    views = unit(np.stack([cv2.Laplacian(cv2.pyrDown(film[at]), cv2.CV_32F) for at in middles]))
    kept = [0]
    for number, view in enumerate(views):
        if number and (views[kept] @ view).max() < _NEW_VIEW:
            kept.append(number)
    return [middles[number] for number in kept]


def unit(pictures: Array, floor: float = 1e-3) -> Array:
    """Each picture as a vector of length 1; shorter, if it is hardly above `floor` a pixel."""
    rows = pictures.reshape(len(pictures), -1)
    energy = np.einsum("ij,ij->i", rows, rows) + floor**2 * rows.shape[1]
    return np.asarray(rows / np.sqrt(energy)[:, None])
