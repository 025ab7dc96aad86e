"""Local descriptors of a clip, a row each: of stills, of motion and of sound. Memory is bounded."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from scipy.fft import dct
from scipy.signal import savgol_filter
from transformers import audio_utils

from vidi_tools.bench.metrics import Array
from vidi_tools.media.frames import frames_at, read_audio, sample_frames
from vidi_tools.media.probe import probe

HOG_HOF, MBH = slice(0, 204), slice(204, 396)
_LONGEST = 60  # seconds of a clip that are used
_KEY_FRAMES, _STILL_SIDE = 4, 144
_MOTION_SIDE, _FPS, _LENGTH, _CELL, _MOST_TRAJECTORIES = 120, 15, 15, 8, 1500
_RATE = 16_000


def dense_sift(path: Path) -> Array:
    """Where each point is, in shares of the height and width; then its 128 values."""
    rows, sift = [], cv2.SIFT.create()
    for picture in sample_frames(path, lambda _: _KEY_FRAMES, _STILL_SIDE)[1]:
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        height, width = grey.shape
        points = [
            cv2.KeyPoint(x, y, size, 0)
            for size in (3, 6)  # A descriptor spans six times that.
            for y in range(6, height, 12)
            for x in range(6, width, 12)
        ]
        points, values = sift.compute(grey, points)  # type: ignore[assignment]
        rows.append(
            np.hstack([[(p.pt[1] / height, p.pt[0] / width) for p in points], values / 512])
        )
    return np.vstack(rows).astype(np.float16)


def trajectories(path: Path) -> Array:
    """HOG, HOF and MBH in 2x2x3 cells along each point that moves for a second."""
    seconds = min(probe(path).duration, _LONGEST)
    times = np.arange(max(int(seconds * _FPS), _LENGTH + 1)) / _FPS
    greys = (
        cv2.cvtColor(f, cv2.COLOR_RGB2GRAY) for f in frames_at(path, times.tolist(), _MOTION_SIDE)
    )
    stretch, found = [next(greys)], [np.zeros((0, MBH.stop), np.float16)]
    while len(stretch := stretch[-1:] + list(islice(greys, _LENGTH))) > _LENGTH:
        found.append(_track(stretch))
    rows = np.vstack(found)
    return rows[np.random.default_rng(0).permutation(len(rows))[:_MOST_TRAJECTORIES]]


def _track(greys: Sequence[Array]) -> Array:
    height, width = greys[0].shape
    limits = np.array([width - 1, height - 1])
    points = np.mgrid[4:width:6, 4:height:6].reshape(2, -1).T.astype(np.float32)
    corners = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]]) * _CELL / 2
    sums, travel = np.zeros((len(points), 3, 4, 33), np.float32), np.zeros_like(points)
    flows = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    for step in range(_LENGTH):
        flow = flows.calc(greys[step], greys[step + 1], np.zeros((height, width, 2), np.float32))
        own = flow - np.median(flow[::4, ::4], (0, 1))  # without the camera's motion
        still = (np.hypot(own[..., 0], own[..., 1]) < 0.2)[..., None]
        maps = [_oriented(*_slopes(greys[step])), _oriented(own[..., 0], own[..., 1]), still]
        maps += [_oriented(*_slopes(own[..., axis])) for axis in (0, 1)]
        cells = cv2.blur(np.concatenate(maps, 2, dtype=np.float32), (_CELL, _CELL))
        around = (points[:, None] + corners).clip(0, limits).astype(int)
        sums[:, 3 * step // _LENGTH] += cells[around[..., 1], around[..., 0]]
        x, y = points.clip(0, limits).astype(int).T
        points += flow[y, x]
        travel += np.abs(own[y, x])
    moving = sums[travel.sum(1) > 3]
    kinds = [
        part.reshape(len(moving), 12 * part.shape[-1]) for part in np.split(moving, [8, 17, 25], 3)
    ]
    return np.hstack([np.sqrt(k.clip(0) / (k.sum(1, keepdims=True) + 1e-6)) for k in kinds]).astype(
        np.float16
    )


def _slopes(plane: Array) -> tuple[Array, Array]:
    return cv2.Sobel(plane, cv2.CV_32F, 1, 0, ksize=1), cv2.Sobel(plane, cv2.CV_32F, 0, 1, ksize=1)


def _oriented(across: Array, down: Array) -> Array:
    """Each pixel's strength, in one of eight directions."""
    strength, angle = cv2.cartToPolar(across, down)
    bins = np.zeros((*strength.shape, 8), np.float32)
    np.put_along_axis(
        bins, ((angle * 4 / np.pi + 0.5).astype(int) % 8)[..., None], strength[..., None], 2
    )
    return bins


def mfcc(path: Path) -> Array:
    """13 coefficients with both derivatives, for 25 ms in steps of 10. None, for a silent clip."""
    sound = read_audio(path, _RATE, _LONGEST)
    if len(sound) < _RATE // 5 or np.abs(sound).max() < 1e-4:
        return np.zeros((0, 39), np.float16)
    bank = audio_utils.mel_filter_bank(257, 26, 0, _RATE / 2, _RATE)
    window = audio_utils.window_function(400, "hamming")
    levels = audio_utils.spectrogram(
        sound, window, 400, 160, 512, 2.0, mel_filters=bank, log_mel="log"
    )
    cepstrum = dct(levels.T, norm="ortho")[:, :13]
    changes = (savgol_filter(cepstrum, 9, order, order, axis=0) for order in (1, 2))
    return np.hstack([cepstrum, *changes]).astype(np.float16)
