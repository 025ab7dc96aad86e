"""Parse times as people type them, and format them as vidi stores them.

A time is a number of seconds from a source's first displayed frame, floored to the millisecond.
"""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from vidi_tools.errors import InvalidError


class LengthRange(NamedTuple):
    """The shortest and the longest length of a clip, in seconds."""

    shortest: int
    longest: int


MAX_SECONDS = 1_000_000
USUAL_LENGTH = LengthRange(shortest=2, longest=60)  # as in the VIDI paper
AMBIGUOUS_COMMA = re.compile(r"[1-9],\d{3}")  # `1,234` may be 1.234 or 1234.

_PLAIN_SECONDS = re.compile(r"[0-9]{1,6}(?:\.[0-9]{1,3})?")
_MINUS_SIGNS = "-\N{MINUS SIGN}"
_SECONDS = r"(\d{1,9}(?:\.\d{0,30})?|\.\d{1,30})"
# Each format has three groups: hours, minutes and seconds. A unit that it lacks is an empty group.
_TIME_FORMATS = [
    # 8.35e+01, as a spreadsheet may write it
    re.compile(r"()()(\d(?:\.\d{1,30})?e[-+]\d\d?)"),
    # 83.5 and 83 sec
    re.compile(rf"()(){_SECONDS}(?: ?(?:secs?|seconds?))?"),
    # 1:23.5 and 1:01:23
    re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,5}):([0-5]?\d(?:\.\d{0,30})?)"),
    # 1m23s and 1 h 2 min
    re.compile(rf"(?=.)(?:(\d{{1,4}}) ?h ?)?(?:(\d{{1,5}}) ?m(?:in)? ?)?(?:{_SECONDS} ?s)?"),
]
# 1,234.5 and 1.234,5 and 1 234. The group `rest` starts at the thousands separator.
_WITH_THOUSANDS_SEPARATOR = re.compile(
    r"(?P<thousands>\d{1,3})(?P<rest>,\d{3}\.\d*|\.\d{3},\d*|[\s']\d{3}([.,]\d*)?)"
)
# A time is capped at this before it is rounded, which raises an error on a huge `Decimal`.
_CAP_SECONDS = Decimal(10**12)


def parse_time(text: str) -> float | None:
    """Return the seconds in `83`, `83,5`, `1:23`, `1m23s` and the like, or None for no text."""
    if _PLAIN_SECONDS.fullmatch(text):  # Nearly every time is written so, and needs no rounding.
        return float(text)
    typed = text.strip().lower()
    if not typed:
        return None
    if typed[0] in _MINUS_SIGNS:
        raise InvalidError("span", f"the time {text[:40]!r} is negative. Times count from 0.")
    if AMBIGUOUS_COMMA.fullmatch(typed):
        readings = f"{typed.replace(',', '.')} or {typed.replace(',', '')}"
        raise InvalidError("time", f"the time {text!r} is ambiguous. Write {readings}.")
    if match := _WITH_THOUSANDS_SEPARATOR.fullmatch(typed):
        typed = match["thousands"] + match["rest"][1:]
    seconds = _exact_seconds(typed.replace(",", "."))
    if seconds is None:
        raise InvalidError("time", f"{text[:40]!r} is not a time. Write seconds (83.5) or 1:23.5.")
    # Rounding before flooring keeps a spreadsheet's 4.199999999999999 at 4.2.
    seconds = round(min(seconds, _CAP_SECONDS), 8)
    if seconds > MAX_SECONDS:
        raise InvalidError("time", f"the time {text!r} is past {MAX_SECONDS:,} seconds.")
    return int(seconds * 1000) / 1000


def _exact_seconds(text: str) -> Decimal | None:
    """Return the seconds in `text` by the first time format that it matches, or None."""
    for time_format in _TIME_FORMATS:
        if match := time_format.fullmatch(text):
            hours, minutes, seconds = (Decimal(digits or 0) for digits in match.groups())
            return hours * 3600 + minutes * 60 + seconds
    return None


def floor_time(seconds: float) -> float:
    """Return `seconds` floored to the millisecond."""
    milliseconds = round(seconds * 1000, 5)  # Without this, 1.001 * 1000 would floor to 1000.
    return int(milliseconds) / 1000


@lru_cache(maxsize=2**16)  # Times repeat a lot, and each clip's id is derived from two.
def format_time(seconds: float | None) -> str:
    """Return `seconds` with up to three decimals and no trailing zeros, or "" for None."""
    return "" if seconds is None else f"{seconds:z.3f}".rstrip("0").rstrip(".")


def check_span(start: float | None, end: float | None) -> None:
    """Raise an error unless `start` is before `end`, or both are None, as for an image."""
    if start is None and end is None:
        return
    if start is None or end is None:
        missing = "start" if start is None else "end"
        raise InvalidError("span", f"the span has no {missing}. Give both times.")
    if end <= start:
        problem = "ends before it starts" if end < start else "is empty"
        span = f"{format_time(start)} to {format_time(end)}"
        raise InvalidError("span", f"the span {span} {problem}. Correct its times.")


def is_usual_length(start: float | None, end: float | None) -> bool:
    """Return whether a span lasts 2 to 60 seconds. An image, which has no times, always passes."""
    if start is None or end is None:
        return True
    return USUAL_LENGTH.shortest <= round(end - start, 3) <= USUAL_LENGTH.longest
