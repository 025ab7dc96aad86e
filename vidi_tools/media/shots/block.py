"""Measure how unlike the frames of a block of consecutive thumbnails are.

A frame's gradients are the differences between its neighbouring luma levels, across and down. Its
edges are those gradients squashed into (-1, 1). The energy of either is its mean square.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vidi_tools.media.shots.thumbnails import HEIGHT, WIDTH, Thumbnail

type Floats = NDArray[Any]
type Flags = NDArray[np.bool_]
type Frames = int | slice  # The index of one frame of a block, or of several.

# Frames are judged a block at a time, with a margin of context on each side.
BLOCK_FRAMES = 1024
MARGIN_FRAMES = 160

CUT_DISTANCE = 0.25  # Frames must be further apart than this to have a cut between them.
TRANSITION_DISTANCE = 0.6  # The same for the two ends of a gradual transition.
NEIGHBOUR_SECONDS = 0.2  # Frames within this time of each other are neighbours.
NOISE_ENERGY = 0.02  # This keeps the distance of two flat, noisy pictures near 0.

_GRADIENT_SHAPE = (2, HEIGHT - 1, WIDTH - 1)  # One map for across, and one for down.
# Gradient maps are padded by half, so that a shift of up to half a side does not wrap around.
_PADDED_ROWS = HEIGHT * 3 // 2
_PADDED_COLUMNS = WIDTH * 3 // 2
_PADDED_SHAPE = (_PADDED_ROWS, _PADDED_COLUMNS)


def _overlap_by_shift(padded_length: int) -> Floats:
    """Return the share of a side that still overlaps after each shift, in the FFT's order."""
    shift_shares = np.fft.fftfreq(padded_length)  # As shares of the padded side.
    return 1 - 1.5 * np.abs(shift_shares)


# Shifted pictures overlap only in part. Each shift is weighted to make up for that, and one that
# leaves under half of the picture is not tried.
_OVERLAP: Floats = np.outer(_overlap_by_shift(_PADDED_ROWS), _overlap_by_shift(_PADDED_COLUMNS))
_SHIFT_WEIGHTS: Floats = np.where(_OVERLAP > 0.5, 1 / _OVERLAP, 0)


class Alignment(NamedTuple):
    """The shift, in pixels, that best lays one frame over another, and their distance after it."""

    distance: float
    shift_down: int
    shift_right: int


class Block:
    """Consecutive thumbnails, as arrays that have one row for each frame."""

    def __init__(self, thumbnails: Sequence[Thumbnail]) -> None:
        self.size = len(thumbnails)
        span_ms = thumbnails[-1].start_ms - thumbnails[0].start_ms
        self.fps = 1000 * max(self.size - 1, 1) / max(span_ms, 1)

        # Signed, so that levels can be subtracted.
        self.pixels: NDArray[Any] = np.array([each.pixels for each in thumbnails], np.int16)
        self.luma: NDArray[Any] = self.pixels[:, 0]  # (frames, HEIGHT, WIDTH)
        self.mean_colour: Floats = self.pixels.mean(axis=(2, 3), dtype=np.float32)  # (frames, 3)
        self.mean_luma: Floats = self.mean_colour[:, 0]

        self.gradients = _flat_gradients(self.luma)
        self.gradient_energy = mean_product(self.gradients, self.gradients)
        self._edges = _squash_gradients(self.gradients)
        self._edge_energy = mean_product(self._edges, self._edges)
        self._alignments: dict[tuple[int, int], Alignment] = {}

    def frames_in(self, seconds: float) -> int:
        """Return how many frames last `seconds`: at least 2, and at most half a margin."""
        frames = round(seconds * self.fps)
        return min(max(frames, 2), MARGIN_FRAMES // 2)

    def difference(self, first: Frames, second: Frames) -> Floats:
        """Return the mean absolute difference, in levels, of each pair of frames."""
        # One step a statement: mypy takes minutes over these when they are nested.
        first_pixels: NDArray[Any] = self.pixels[first]
        second_pixels: NDArray[Any] = self.pixels[second]
        differences: NDArray[Any] = first_pixels - second_pixels
        np.abs(differences, out=differences)
        total = differences.sum(axis=(-3, -2, -1), dtype=np.int32)  # Quicker than a mean of floats.
        return np.asarray(total / self.pixels[0].size)

    def distance(self, first: Frames, second: Frames) -> Floats:
        """Return the distance of each pair of frames: 0 if their edges match, 1 if unrelated."""
        correlation = mean_product(self._edges[first], self._edges[second])
        return self._distance_from_correlation(first, second, correlation)

    def _distance_from_correlation(
        self, first: Frames, second: Frames, correlation: Floats
    ) -> Floats:
        """Return the mean squared difference of the frames' edges, as a share of their energy.

        A small term for the mean colour is added, which decides where there are hardly any edges.
        """
        energy = self._edge_energy[first] + self._edge_energy[second]
        colour_change = (self.mean_colour[first] - self.mean_colour[second]) / 255
        colour_term = np.square(colour_change).sum(axis=-1) / 4
        mismatch = energy - 2 * correlation + colour_term
        return np.asarray(mismatch / (energy + colour_term + NOISE_ENERGY))

    def edge_maps(self, frame: int) -> Floats:
        """Return a frame's edges as (2, HEIGHT, WIDTH), with 0 in the first row and column."""
        maps = np.zeros((2, HEIGHT, WIDTH), np.float32)
        maps[:, 1:, 1:] = self._edges[frame].reshape(_GRADIENT_SHAPE)
        return maps

    def aligned_distance(self, first: int, second: int) -> float:
        """Return the distance of two frames once the camera's shift between them is undone."""
        return self.alignment(first, second).distance

    def aligned_gradients(self, frame: int, onto: int) -> Floats:
        """Return the gradients of `frame` shifted to match `onto`, with NaN where they end."""
        alignment = self.alignment(frame, onto)
        maps, rows, columns = _GRADIENT_SHAPE
        padded = np.full((maps, *_PADDED_SHAPE), np.nan, np.float32)
        padded[:, :rows, :columns] = self.gradients[frame].reshape(_GRADIENT_SHAPE)
        shifted = np.roll(padded, (alignment.shift_down, alignment.shift_right), axis=(1, 2))
        return shifted[:, :rows, :columns].ravel()

    def alignment(self, frame: int, onto: int) -> Alignment:
        """Return the camera's shift from `frame` to `onto`."""
        if (frame, onto) not in self._alignments:
            self._alignments[frame, onto] = self._find_alignment(frame, onto)
        return self._alignments[frame, onto]

    def _find_alignment(self, frame: int, onto: int) -> Alignment:
        """Find the best shift as the peak of the edges' cross-correlation, by way of the FFT."""
        edge_maps = self._edges[[frame, onto]].reshape(2, *_GRADIENT_SHAPE)
        spectrum, onto_spectrum = np.fft.rfft2(edge_maps, _PADDED_SHAPE)
        cross_spectrum = (onto_spectrum * spectrum.conj()).sum(axis=0)
        products: Floats = np.fft.irfft2(cross_spectrum, _PADDED_SHAPE)
        weighted_products = products * _SHIFT_WEIGHTS
        row, column = divmod(int(weighted_products.argmax()), _PADDED_COLUMNS)
        correlation = weighted_products[row, column] / self._edges.shape[1]
        distance = self._distance_from_correlation(frame, onto, correlation)
        return Alignment(
            distance=float(distance),
            shift_down=_signed_shift(row, _PADDED_ROWS),
            shift_right=_signed_shift(column, _PADDED_COLUMNS),
        )


def mean_product(first: Floats, second: Floats) -> Floats:
    """Return the mean of `first * second` along the last axis."""
    # einsum, unlike the matrix product, starts no threads.
    dot_products = np.einsum("...i,...i->...", first, second)
    return np.asarray(dot_products / first.shape[-1])


def _flat_gradients(luma: NDArray[Any]) -> Floats:
    """Return each frame's two gradient maps, flattened into one row."""
    across = luma[:, 1:, 1:] - luma[:, 1:, :-1]
    down = luma[:, 1:, 1:] - luma[:, :-1, 1:]
    maps: Floats = np.stack([across, down], axis=1, dtype=np.float32)
    return maps.reshape(len(luma), -1)


def _squash_gradients(gradients: Floats) -> Floats:
    """Return the gradients squashed into (-1, 1).

    Weak and strong edges must count alike, or a logo or black bars would outvote the scene.
    """
    magnitudes: Floats = np.abs(gradients)
    mean_magnitude: Floats = magnitudes.mean(axis=1, keepdims=True)
    # The gradient, in levels, that becomes an edge of 0.5. It is lower in a frame of low contrast.
    half_strength: Floats = np.clip(mean_magnitude / 2, 1, 3)
    magnitudes += half_strength  # In place, as the array is large.
    edges: Floats = gradients / magnitudes
    return edges


def _signed_shift(index: int, length: int) -> int:
    """Return the shift that an index of a circular correlation means. High ones are negative."""
    half = length // 2
    return (index + half) % length - half
