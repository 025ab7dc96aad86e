"""Times that people write, as exact numbers."""

from fractions import Fraction


def exact(seconds: float) -> Fraction:
    """The whole number of milliseconds that the float stands for."""
    return Fraction(round(seconds * 1000), 1000)
