"""Times as people type them, and as vidi writes them."""

import re
from decimal import Decimal

from vidi_tools.errors import InvalidError

MAX_SECONDS = 1_000_000
USUAL_LENGTH = (2, 60)  # the paper's shortest and longest clip, in seconds

_SECONDS = r"(\d{1,9}(?:\.\d{0,30})?|\.\d{1,30})"
_SPELLINGS = [
    re.compile(r"()()(\d(?:\.\d{1,30})?e[-+]\d\d?)"),  # as a spreadsheet may write it
    re.compile(rf"()(){_SECONDS}(?: ?(?:secs?|seconds?))?"),
    re.compile(r"(?:(\d{1,4}):(?=[0-5]?\d:))?(\d{1,5}):([0-5]?\d(?:\.\d{0,30})?)"),
    re.compile(rf"(?=.)(?:(\d{{1,4}}) ?h ?)?(?:(\d{{1,5}}) ?m(?:in)? ?)?(?:{_SECONDS} ?s)?"),
]
_GROUPED = re.compile(r"\d{1,3}(,\d{3}\.\d*|\.\d{3},\d*|[\s']\d{3}([.,]\d*)?)")
AMBIGUOUS_COMMA = re.compile(r"[1-9],\d{3}")


def parse_time(text: str) -> float | None:
    """Seconds, floored to the millisecond, from `83`, `83,5`, `1:23`, `1m23s` and the like."""
    typed = text.strip().lower()
    if not typed:
        return None
    if typed[0] in "-−":
        raise InvalidError("span", f"the time {text[:40]!r} is negative. Times count from 0.")
    if AMBIGUOUS_COMMA.fullmatch(typed):
        either = f"{typed.replace(',', '.')} or {typed.replace(',', '')}"
        raise InvalidError("time", f"the time {text!r} is ambiguous. Write {either}.")
    if grouped := _GROUPED.fullmatch(typed):
        typed = typed[: grouped.start(1)] + grouped[1][1:]
    for spelling in _SPELLINGS:
        if match := spelling.fullmatch(typed.replace(",", ".")):
            hours, minutes, seconds = (Decimal(part or 0) for part in match.groups())
            # Rounding first keeps a spreadsheet's 4.199999999999999 at 4.2.
            total = round(min(hours * 3600 + minutes * 60 + seconds, Decimal(10**12)), 8)
            if total > MAX_SECONDS:
                raise InvalidError("time", f"the time {text!r} is past {MAX_SECONDS:,} seconds.")
            return int(total * 1000) / 1000
    raise InvalidError("time", f"{text[:40]!r} is not a time. Write seconds (83.5) or 1:23.5.")


def floor_time(seconds: float) -> float:
    """`seconds`, floored to the millisecond."""
    return int(round(seconds * 1000, 5)) / 1000


def format_time(seconds: float | None) -> str:
    """Plain seconds with no trailing zeros."""
    return "" if seconds is None else f"{seconds:.3f}".rstrip("0").rstrip(".")


def check_span(start: float | None, end: float | None) -> None:
    """A span has both times, in order, or neither."""
    if start is None and end is None:
        return
    if start is None or end is None:
        missing = "start" if start is None else "end"
        raise InvalidError("span", f"the span has no {missing}. Give both times.")
    if end <= start:
        fault = "ends before it starts" if end < start else "is empty"
        span = f"{format_time(start)} to {format_time(end)}"
        raise InvalidError("span", f"the span {span} {fault}. Correct its times.")


def is_usual_length(start: float | None, end: float | None) -> bool:
    """Whether a span lasts 2 to 60 s. An image has no length to be wrong."""
    shortest, longest = USUAL_LENGTH
    return start is None or end is None or shortest <= round(end - start, 3) <= longest
