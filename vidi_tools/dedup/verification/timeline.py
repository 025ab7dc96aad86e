"""Align two clips in time: find the stretch of one that the other repeats, and at what speed."""

from typing import NamedTuple

import numpy as np

from vidi_tools.dedup.arrays import Array

SPEEDS = (1, 1.25, 0.8, 1.1, 1 / 1.1, 1.5, 1 / 1.5, 2, 0.5)
MIN_FRAMES = 7  # what is left of a shared 2 s, since both its ends are blurred
_BREAK_EVEN = 0.85  # A pair of frames adds to a stretch if it has this share of the best agreement.
_OUTSIDE = -1000  # the gain of a frame that lies beyond either end of `a`


class Timeline(NamedTuple):
    """Frame `n` of `b` shows the same as frame `start + speed * n` of `a`."""

    start: float
    speed: float
    frames: Array  # the frames of `b` for which that holds

    def half_steps_in_a(self) -> Array:
        """Return the row of `at_half_steps(a)` that goes with each of `frames`."""
        return np.asarray(2 * (self.start + self.speed * self.frames)).round().astype(int)


def at_half_steps(frames: Array) -> Array:
    """Return the frames with the mean of each two put between them, where a copy's may fall."""
    doubled = np.repeat(frames, 2, 0)
    return np.asarray((doubled[:-1] + doubled[1:]) / 2)


def changes(frames: Array, step: int) -> Array:
    """Return for each frame the one `step` later minus the one `step` earlier."""
    times = np.arange(len(frames))
    later = frames[(times + step).clip(max=len(frames) - 1)]
    earlier = frames[(times - step).clip(min=0)]
    return np.asarray(later - earlier)


def best_timeline(agreement: Array) -> Timeline:
    """Return the straight run through a matrix along which the frames agree best.

    `agreement` has a row for each half step of `a`, and a column for each frame of `b`.
    """
    rows, columns = agreement.shape
    min_frames = min(MIN_FRAMES, columns, (rows + 1) // 2)
    gain = agreement - _BREAK_EVEN * agreement.max()
    gain = np.pad(gain, ((1, 1), (0, 0)), constant_values=_OUTSIDE)
    best_gain, best = _best_run(gain, 1, min_frames)
    if min_frames < MIN_FRAMES:
        return best  # too short to tell one speed from another
    for speed in SPEEDS[1:]:
        min_length = round(min_frames / min(speed, 1))
        if min_length <= columns:
            total, timeline = _best_run(gain, speed, min_length)
            # Most copies keep their speed, so another one must do clearly better.
            total -= 0.05 * abs(best_gain) + 0.05
            if total > best_gain:
                best_gain, best = total, timeline
    return best


def _best_run(gain: Array, speed: float, min_length: int) -> tuple[float, Timeline]:
    """Return the greatest sum of `gain` along a line of one slope, and where that run lies.

    This is the maximum-subarray problem, solved for every line at once.
    """
    rows = len(gain) - 2
    frames = np.arange(gain.shape[1])
    rise: Array = (2 * speed * frames).round().astype(int)
    starts = np.arange(-int(rise[-1]), rows)
    rows_of_lines: Array = (np.add.outer(starts, rise) + 1).clip(0, rows + 1)
    sums = np.zeros((len(starts), len(frames) + 1))
    gain[rows_of_lines, frames].cumsum(1, out=sums[:, 1:])
    lowest_before: Array = np.minimum.accumulate(sums, 1)[:, :-min_length]
    totals: Array = sums[:, min_length:] - lowest_before
    line, latest_first = divmod(int(totals.argmax()), totals.shape[1])
    first = int(sums[line, : latest_first + 1].argmin())
    timeline = Timeline(int(starts[line]) / 2, speed, frames[first : latest_first + min_length])
    return float(totals[line, latest_first]), timeline


def strongest_delay(motion_a: Array, motion_b: Array) -> int:
    """Return the frame of `a` at which `b` most likely starts, at equal speeds.

    Both are (frames, features). A cross-correlation by FFT tries every delay at once, so the cost
    grows about linearly with the clips' lengths.
    """
    size = 1 << (len(motion_a) + len(motion_b)).bit_length()
    spectrum = np.zeros(size // 2 + 1, np.complex64)
    for feature_a, feature_b in zip(motion_a.T, motion_b.T, strict=True):
        spectrum += np.fft.rfft(feature_a, size) * np.fft.rfft(feature_b, size).conj()
    correlation: Array = np.fft.irfft(spectrum, size)
    delay = int(correlation.argmax())
    return delay if delay < len(motion_a) else delay - size
