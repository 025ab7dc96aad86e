"""Times and rates as exact numbers."""

from fractions import Fraction

from av import AVRational


def fraction(ratio: AVRational) -> Fraction:
    """One of FFmpeg's ratios, as a number that all arithmetic works on."""
    return Fraction(ratio.numerator, ratio.denominator)


def as_fraction(seconds: float) -> Fraction:
    """The whole number of milliseconds that the float stands for."""
    return Fraction(round(seconds * 1000), 1000)
