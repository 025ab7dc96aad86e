"""Convert times and rates to exact fractions, so that rounding never moves a frame."""

from fractions import Fraction
from typing import NamedTuple

from av import AVRational


class TimeSpan(NamedTuple):
    """A stretch of a video, in seconds."""

    start: float
    end: float


def rational_to_fraction(ratio: AVRational) -> Fraction:
    """Return one of FFmpeg's ratios as a `Fraction`, which supports all arithmetic."""
    return Fraction(ratio.numerator, ratio.denominator)


def exact_seconds(seconds: float) -> Fraction:
    """Return a time in seconds as an exact fraction, rounded to the millisecond."""
    return Fraction(round(seconds * 1000), 1000)
