"""Recognise the columns of a table that hold times, by their names and their cells."""

from itertools import pairwise
from statistics import median
from typing import NamedTuple

from vidi_tools.curate.formats.column_names import name_key, read_time_name
from vidi_tools.curate.formats.doubts.columns import LABEL_WORDS, Columns
from vidi_tools.curate.formats.table import is_most
from vidi_tools.curate.formats.table_times import split_ranges
from vidi_tools.curate.formats.video_names import could_be_id

_ORDERED_SHARE = 0.9  # of a table's rows, which must end no sooner than they start
_ORIGIN_WORDS = {"source", "original", "parent"}
# Words in the names of columns whose numbers are no times.
_MEASURE_WORDS = {
    *("width", "height", "w", "h", "x", "y", "xmin", "xmax", "ymin", "ymax", "box", "bbox"),
    *("lat", "lon", "latitude", "longitude", "size", "id", "ids", "year", "month", "day"),
    *("fps", "score", "views", "likes", "count", "num", "total", "date", "created", "updated"),
}


class TimePair(NamedTuple):
    """The indexes of two columns that look like a start and an end."""

    start: int
    end: int


def find_time_pairs(columns: Columns) -> list[TimePair]:
    """Return the unused columns that look like a start and an end, by name or by content."""
    unused = [index for index in columns.unused() if _may_be_time(columns, index)]
    starts = [index for index in unused if _time_role(columns, index) == "start"]
    ends = [index for index in unused if _time_role(columns, index) == "end"]
    neighbours = [(left, right) for left, right in pairwise(unused) if right == left + 1]
    pairs: list[TimePair] = []
    for start, end in [*zip(starts, ends, strict=False), *neighbours]:
        is_taken = any(start in pair or end in pair for pair in pairs)
        if (
            not is_taken
            and _time_role(columns, start) != "duration"
            and is_span(columns, start, end)
        ):
            pairs.append(TimePair(start, end))
    return pairs + [TimePair(index, index) for index in unused if _holds_ranges(columns, index)]


def _holds_ranges(columns: Columns, index: int) -> bool:
    spans = [split_ranges(cell) for cell in columns.cells(index) if columns.number(cell) is None]
    is_named = read_time_name(columns.table.header[index]).says_time
    if not is_most(spans) or len(spans) * 2 <= len(columns.cells(index)):
        return False
    # A box, such as [10, 20, 30, 40], and a list of class numbers are no spans.
    cells = columns.cells(index)
    is_nested = all(cell.count("[") != 1 or cell.count(",") == 1 for cell in cells)
    times = [(columns.number(a), columns.number(b)) for each in spans for a, b in each or ()]
    is_ordered = all(a is not None and b is not None and a < b for a, b in times)
    return is_named or (is_nested and is_ordered and not columns.has_word(index, LABEL_WORDS))


def is_lone_time(columns: Columns, index: int) -> bool:
    name = read_time_name(columns.table.header[index])
    cells = columns.cells(index)
    if name.role == "duration" or not _may_be_time(columns, index):
        return False
    if not columns.holds_numbers(index) or any((columns.number(c) or 0) >= 1e9 for c in cells):
        return False  # Numbers of that size are dates.
    if name.role or name.says_time or is_most(":" in cell for cell in cells):
        return True
    if columns.has_word(index, {"frame", "second", "sec"}):  # A plural, `seconds`, is a length.
        return True
    # A link needs times, so a number beside one is likely its start.
    videos = columns.cells(columns.layout.of("video")[0])
    return not columns.table.has_header and is_most(map(could_be_id, videos))


def is_span(columns: Columns, start: int, end: int) -> bool:
    """Return whether two columns hold times, of which the second is nearly always later."""
    if not _may_be_time(columns, end) or _time_role(columns, end) == "duration":
        return False
    if not columns.holds_numbers(start) or not columns.holds_numbers(end):
        return False
    spans = columns.numbers(start, end)
    is_ordered = sum(a <= b for a, b in spans) > _ORDERED_SHARE * len(spans)
    return is_ordered and any(a < b for a, b in spans)


def follows_earlier_span(columns: Columns, pair: TimePair, previous_end: int) -> bool:
    """Return whether a pair of columns holds spans that come after those of the row's last."""
    if columns.table.has_header:
        name = read_time_name(columns.table.header[pair.start])
        unit = read_time_name(columns.table.header[previous_end]).unit
        is_numbered = name.role == "start" and all(map(str.isdigit, name.other_words))
        is_alike = name.says_time == read_time_name(columns.table.header[previous_end]).says_time
        return is_numbered and is_alike and name.unit == unit and pair.start > previous_end
    gaps = columns.numbers(previous_end, pair.start)
    return pair.start == previous_end + 1 and all(end <= start for end, start in gaps)


def median_length(columns: Columns, pair: TimePair) -> float:
    return median([end - start for start, end in columns.numbers(*pair)] or [0])


def _may_be_time(columns: Columns, index: int) -> bool:
    """Return False for a measure, and for a time in another video, which has its own column.

    An example of that is `source_start` beside `source`, in a table of files that are cuts.
    """
    qualifier = "".join(read_time_name(columns.table.header[index]).other_words)
    unread_names = (name_key(columns.table.header[i]) for i in columns.unused() if i != index)
    is_elsewhere = qualifier in _ORIGIN_WORDS and qualifier in unread_names
    return not is_elsewhere and not columns.has_word(index, _MEASURE_WORDS)


def may_be_duration(columns: Columns, index: int) -> bool:
    return _time_role(columns, index) == "duration" or columns.has_word(index, {"frames"})


def _time_role(columns: Columns, index: int) -> str | None:
    return read_time_name(columns.table.header[index]).role
