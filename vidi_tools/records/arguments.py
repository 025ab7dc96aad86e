"""Normalise the arguments that Python callers pass."""

from collections.abc import Sequence


def one_or_many(values: str | Sequence[str]) -> Sequence[str]:
    """Return a plain string as a sequence of one value, and any other sequence as it is.

    A string is itself a sequence of strings, so no type checker objects to `labels="fog"`, and a
    loop over it would see "f", "o" and "g".
    """
    return (values,) if isinstance(values, str) else values
