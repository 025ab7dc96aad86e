"""Tell motion from a change of picture. Frames are matched tile by tile, to follow zooms too."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vidi_tools.media.shots.block import NOISE_ENERGY, Block, Flags, Floats
from vidi_tools.media.shots.thumbnails import HEIGHT, WIDTH
from vidi_tools.media.shots.window import Window

type _Indices = NDArray[Any]

_TILE_HEIGHT = 9
_TILE_WIDTH = 12
_OVERLAY_TILES = 4  # Of the 12 tiles, as many as a lower third covers.
_REACH = 3  # A tile may move this many pixels each way, besides the camera's shift.
_OFFSETS_PER_SIDE = 2 * _REACH + 1
_MAX_SHIFTED_DISTANCE = 0.75  # A best shift that leaves more than this is a chance match.
_MAX_MATCH_DISTANCE = 0.6  # The same for a tile's best move.
# Where in the search area each pixel comes from if only the camera moves.
_UNMOVED_ROWS = np.arange(HEIGHT)[:, None] + _REACH
_UNMOVED_COLUMNS = np.arange(WIDTH) + _REACH

# Slow motion shows only in long steps, and fast motion can be followed only in short ones.
_STEP_COUNTS = (4, 16)
_MAX_UNEXPLAINED_SHARE = 0.6  # A change is motion if motion leaves no more of it than this.


class Prediction(NamedTuple):
    """A frame whose tiles were each moved to where their edges best match another frame's."""

    pixels: NDArray[Any]  # (3, HEIGHT, WIDTH)
    is_known: Flags  # (HEIGHT, WIDTH). False where the source lies outside the frame.
    distance: float  # From the other frame, leaving out the tiles that match best.


def is_motion(block: Block, window: Window) -> bool:
    """Return whether motion makes much of the change across a window."""
    step_counts = sorted({min(count, window.width) for count in _STEP_COUNTS})
    shares = (_unexplained_share(block, window, count) for count in step_counts)
    return any(share <= _MAX_UNEXPLAINED_SHARE for share in shares)


def _unexplained_share(block: Block, window: Window, step_count: int) -> float:
    """Return the share of the change across a window that the motion in its steps does not make.

    What each step adds to its prediction is projected on the whole change, so noise cancels out.
    """
    change: Floats = np.subtract(block.pixels[window.last], block.pixels[window.first], dtype=float)
    unexplained: Floats = np.zeros_like(change)
    frames: list[int] = np.linspace(window.first, window.last, step_count + 1, dtype=int).tolist()
    for frame, target in pairwise(frames):
        prediction = predict(block, frame, target)
        unexplained += np.where(prediction.is_known, block.pixels[target] - prediction.pixels, 0)
    return float((unexplained * change).sum() / np.square(change).sum())


def predict(block: Block, frame: int, target: int) -> Prediction:
    """Return the best likeness of `target` that moving the tiles of `frame` can make."""
    rows, columns = _search_area(block, frame, target)
    inner_rows: _Indices = rows.clip(0, HEIGHT - 1)
    inner_columns: _Indices = columns.clip(0, WIDTH - 1)
    source_edges: Floats = block.edge_maps(frame)[:, inner_rows[:, None], inner_columns]
    target_edges = block.edge_maps(target)
    y, x = _best_sources(source_edges, target_edges)

    moved_edges: Floats = source_edges[:, y, x]
    mismatches = _tile_means(np.square(moved_edges - target_edges))
    energies = _tile_means(np.square(moved_edges) + np.square(target_edges)) + NOISE_ENERGY
    # A tile that was replaced matches somewhere by chance, but poorly. It stays where it was.
    is_matched: Flags = _spread_over_tiles(mismatches / energies < _MAX_MATCH_DISTANCE)
    y = np.where(is_matched, y, _UNMOVED_ROWS)
    x = np.where(is_matched, x, _UNMOVED_COLUMNS)
    is_row_known: Flags = rows == inner_rows
    is_column_known: Flags = columns == inner_columns
    return Prediction(
        pixels=block.pixels[frame][:, inner_rows[y], inner_columns[x]],
        is_known=is_row_known[y] & is_column_known[x],
        distance=_distance_without_overlays(mismatches.ravel(), energies.ravel()),
    )


def _search_area(block: Block, frame: int, target: int) -> tuple[_Indices, _Indices]:
    """Return the rows and columns of `frame` that the tiles of `target` may come from."""
    rows = np.arange(-_REACH, HEIGHT + _REACH)
    columns = np.arange(-_REACH, WIDTH + _REACH)
    camera = block.alignment(frame, target)
    if camera.distance > _MAX_SHIFTED_DISTANCE:
        return rows, columns
    return rows - camera.shift_down, columns - camera.shift_right


def _best_sources(source_edges: Floats, target_edges: Floats) -> tuple[_Indices, _Indices]:
    """Return the row and the column of the search area that each pixel of the target comes from."""
    # (2, offsets down, offsets right, HEIGHT, WIDTH)
    candidates: Floats = sliding_window_view(source_edges, (HEIGHT, WIDTH), axis=(1, 2))
    errors: Floats = candidates - target_edges[:, None, None]
    np.square(errors, out=errors)
    tile_errors = _tile_means(errors.reshape(2, -1, HEIGHT, WIDTH))
    pixel_offsets = _spread_over_tiles(tile_errors.argmin(axis=0))
    down, right = np.divmod(pixel_offsets, _OFFSETS_PER_SIDE)
    return np.arange(HEIGHT)[:, None] + down, np.arange(WIDTH) + right


def _distance_without_overlays(mismatches: Floats, energies: Floats) -> float:
    """Return the distance of two frames in those of their tiles that differ most.

    A caption or a logo stays while the picture behind it is replaced.
    """
    counted: _Indices = np.argsort(mismatches / energies)[_OVERLAY_TILES:]
    return float(mismatches[counted].sum() / energies[counted].sum())


def _spread_over_tiles(tile_values: NDArray[Any]) -> NDArray[Any]:
    """Return the value of its tile for each pixel, as (HEIGHT, WIDTH)."""
    return tile_values.repeat(_TILE_HEIGHT, axis=0).repeat(_TILE_WIDTH, axis=1)


def _tile_means(maps: Floats) -> Floats:
    """Return the mean of each tile of (2, ..., HEIGHT, WIDTH) maps, as (..., rows, columns)."""
    # One axis at a time is several times as quick as all at once.
    both: Floats = maps[0] + maps[1]
    strips: Floats = both.reshape(*both.shape[:-2], -1, _TILE_HEIGHT, WIDTH).sum(axis=-2)
    sums: Floats = strips.reshape(*strips.shape[:-1], -1, _TILE_WIDTH).sum(axis=-1)
    return sums / (2 * _TILE_HEIGHT * _TILE_WIDTH)
