"""Describe a clip's motion by dense trajectories.

Points on a grid are tracked by optical flow for one second. Around each point that moves, four
histograms of orientations are summed in 2 x 2 cells of space and 3 of time: of image gradients
(HOG), of the flow (HOF), and of the gradients of the flow's x and y (the motion boundaries, MBH).
"""

from collections.abc import Sequence
from itertools import islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.media.frames import frames_at
from vidi_tools.media.probe import probe

VERSION = 1  # of the descriptors; see `corpus.local.cache`
_MAX_SECONDS = 60  # The rest of a clip is ignored, which bounds the memory.
_MAX_TRAJECTORIES = 1500  # per clip
_SHORTER_SIDE_PIXELS = 120
_FPS = 15
_TRACK_STEPS = 15  # from frame to frame, in one trajectory
_GRID_MARGIN_PIXELS = 4
_GRID_STEP_PIXELS = 6
_CELL_PIXELS = 8
_CAMERA_SAMPLE_STEP = 4  # Every fourth row and column of the flow estimates the camera's motion.
_MAX_STILL_SPEED = 0.2  # in pixels per frame
_MIN_TRAVEL_PIXELS = 3  # A point that travels less is background.

# The centres of the cells of space, as x and y from the tracked point.
_CELL_OFFSETS = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1]]) * _CELL_PIXELS / 2
_TIME_CELLS = 3
_CELLS = _TIME_CELLS * len(_CELL_OFFSETS)
_ORIENTATIONS = 8
# The bins of HOG, HOF, MBHx and MBHy. HOF has one more, for pixels that are still.
_BIN_COUNTS = (_ORIENTATIONS, _ORIENTATIONS + 1, _ORIENTATIONS, _ORIENTATIONS)
_DESCRIPTOR_LENGTH = _CELLS * sum(_BIN_COUNTS)

HOG_HOF_COLUMNS = slice(0, _CELLS * sum(_BIN_COUNTS[:2]))
MBH_COLUMNS = slice(HOG_HOF_COLUMNS.stop, _DESCRIPTOR_LENGTH)


def dense_trajectories(path: Path) -> Array:
    """Return the descriptors of up to 1,500 of a clip's trajectories, as (trajectories, 396)."""
    seconds = min(probe(path).duration, _MAX_SECONDS)
    frame_count = max(int(seconds * _FPS), _TRACK_STEPS + 1)
    times = [number / _FPS for number in range(frame_count)]
    frames = frames_at(path, times, _SHORTER_SIDE_PIXELS)
    greys = (cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames)

    # One segment is in memory at a time, and each starts with the last frame of the one before.
    found: list[Array] = [np.zeros((0, _DESCRIPTOR_LENGTH), np.float16)]
    segment = list(islice(greys, _TRACK_STEPS + 1))
    while len(segment) > _TRACK_STEPS:
        found.append(_describe_segment(segment))
        segment = [segment[-1], *islice(greys, _TRACK_STEPS)]

    descriptors = np.vstack(found)
    shuffled_rows = np.random.default_rng(0).permutation(len(descriptors))
    return descriptors[shuffled_rows[:_MAX_TRAJECTORIES]]


def _describe_segment(greys: Sequence[Array]) -> Array:
    """Track a grid of points through grey frames, and return a descriptor for each that moves."""
    height, width = greys[0].shape
    last_pixel = np.array([width - 1, height - 1])
    points = _grid_points(height, width)
    travel = np.zeros_like(points)
    histogram_shape = (len(points), _TIME_CELLS, len(_CELL_OFFSETS), sum(_BIN_COUNTS))
    histograms = np.zeros(histogram_shape, np.float32)
    optical_flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)

    for step, (frame, next_frame) in enumerate(pairwise(greys)):
        flow: Array = optical_flow.calc(frame, next_frame, np.zeros((height, width, 2), np.float32))
        camera_motion = np.median(flow[::_CAMERA_SAMPLE_STEP, ::_CAMERA_SAMPLE_STEP], axis=(0, 1))
        object_flow = flow - camera_motion

        # After a box blur, each pixel holds the histograms of the cell that is centred on it.
        cell_histograms = cv2.blur(_pixel_histograms(frame, object_flow), (_CELL_PIXELS,) * 2)
        centres = (points[:, None] + _CELL_OFFSETS).clip(0, last_pixel).astype(int)
        time_cell = _TIME_CELLS * step // _TRACK_STEPS
        histograms[:, time_cell] += cell_histograms[centres[..., 1], centres[..., 0]]

        x, y = points.clip(0, last_pixel).astype(int).T
        points += flow[y, x]
        travel += np.abs(object_flow[y, x])

    is_moving = travel.sum(axis=1) > _MIN_TRAVEL_PIXELS
    return _normalise(histograms[is_moving])


def _grid_points(height: int, width: int) -> Array:
    """Return the x and y at which trajectories start, with the shape (points, 2)."""
    xs = slice(_GRID_MARGIN_PIXELS, width, _GRID_STEP_PIXELS)
    ys = slice(_GRID_MARGIN_PIXELS, height, _GRID_STEP_PIXELS)
    grid: Array = np.mgrid[xs, ys]
    return grid.reshape(2, -1).T.astype(np.float32)


def _pixel_histograms(grey: Array, flow: Array) -> Array:
    """Return each pixel's votes in HOG, HOF, MBHx and MBHy, as (height, width, 33)."""
    flow_x = flow[..., 0]
    flow_y = flow[..., 1]
    is_still = np.hypot(flow_x, flow_y) < _MAX_STILL_SPEED
    votes = [
        _gradient_bins(grey),
        _orientation_bins(flow_x, flow_y),
        is_still[..., None],
        _gradient_bins(flow_x),
        _gradient_bins(flow_y),
    ]
    return np.concatenate(votes, axis=2, dtype=np.float32)


def _gradient_bins(plane: Array) -> Array:
    """Return the `_orientation_bins` of a plane's gradient."""
    gradient_x = cv2.Sobel(plane, cv2.CV_32F, dx=1, dy=0, ksize=1)
    gradient_y = cv2.Sobel(plane, cv2.CV_32F, dx=0, dy=1, ksize=1)
    return _orientation_bins(gradient_x, gradient_y)


def _orientation_bins(x: Array, y: Array) -> Array:
    """Return (height, width, 8), with each vector's length in the bin nearest to its direction."""
    magnitude, radians = cv2.cartToPolar(x, y)
    position: Array = radians * _ORIENTATIONS / (2 * np.pi)
    nearest_bin = (position + 0.5).astype(int) % _ORIENTATIONS
    bins = np.zeros((*magnitude.shape, _ORIENTATIONS), np.float32)
    np.put_along_axis(bins, nearest_bin[..., None], magnitude[..., None], axis=2)
    return bins


def _normalise(histograms: Array) -> Array:
    """Return descriptors in which each kind of histogram is L1-normalised and square-rooted."""
    boundaries = np.cumsum(_BIN_COUNTS[:-1])
    blocks = []
    for kind in np.split(histograms, boundaries, axis=3):
        block = kind.reshape(len(histograms), _CELLS * kind.shape[-1])
        totals = block.sum(axis=1, keepdims=True) + 1e-6
        blocks.append(np.sqrt(block.clip(0) / totals))  # The blur can round a zero to below 0.
    return np.hstack(blocks).astype(np.float16)
