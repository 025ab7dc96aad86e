"""Doubts about a table's times: which columns give the span, and in what unit."""

from collections.abc import Iterable
from functools import partial

from vidi_tools.curate.formats.column_names import TimeName, read_time_name
from vidi_tools.curate.formats.doubts.columns import Columns
from vidi_tools.curate.formats.doubts.time_columns import (
    TimePair,
    find_time_pairs,
    follows_earlier_span,
    is_lone_time,
    is_span,
    may_be_duration,
    median_length,
)
from vidi_tools.curate.formats.table import is_most
from vidi_tools.curate.formats.table_times import split_ranges, unit_of
from vidi_tools.records.times import USUAL_LENGTH
from vidi_tools.records.videos import IMAGE_SUFFIXES, YOUTUBE_ID, is_path

_EXAMPLE_FPS = 30.0
_EXAMPLE_LENGTH_SECONDS = 10.0
_LONGEST_LIKELY_SECONDS = 1000  # If most spans are longer, their numbers are likely milliseconds.


def check_start(columns: Columns) -> None:
    """Doubt a table that has no start, and yet has a column that looks like a time."""
    videos = columns.cells(columns.layout.of("video")[0])
    are_images = all(video.lower().endswith(IMAGE_SUFFIXES) for video in videos)
    if columns.layout.of("start") or are_images:
        return
    if ends := columns.layout.of("end"):
        pairs = []
        earlier = [index for index in columns.unused() if is_span(columns, index, ends[0])]
        if not earlier:
            return
        columns.layout.columns["start"] = [min(earlier, key=lambda index: abs(index - ends[0]))]
        found = columns.describe(earlier)
    elif pairs := find_time_pairs(columns):
        shortest = (
            min(pairs, key=partial(median_length, columns))
            if columns.table.has_header
            else pairs[0]
        )
        columns.layout.columns["start"] = [shortest.start]
        columns.layout.columns["end"] = [shortest.end]
        found = "; ".join(columns.describe(dict.fromkeys(pair)) for pair in pairs)
    elif lone_times := [index for index in columns.unused() if is_lone_time(columns, index)]:
        columns.layout.columns["start"] = lone_times[:1]
        found = columns.describe(lone_times)
    else:
        return
    if not columns.is_guessed or columns.table.has_header:
        columns.doubts.append(f"No start is named, but these look like times: {found}.")
    if len(pairs) > 1 and columns.table.has_header:
        columns.doubts.append(
            "vidi counts each time from the start of the video, and cannot add one "
            "column to another."
        )


def check_end(columns: Columns) -> None:
    """Doubt a table that has a start and nothing that ends a span."""
    layout = columns.layout
    if not layout.of("start") or layout.of("end", "duration") or layout.length:
        return
    [start, *_] = layout.of("start")
    if not columns.cells(start):
        return
    later = [index for index in columns.unused() if is_span(columns, start, index)]
    if is_most(map(split_ranges, columns.cells(start))) and not columns.holds_numbers(start):
        layout.columns["end"] = layout.of("start")
    elif later and len(layout.of("start")) == 1:
        layout.columns["end"] = later[:1]
        columns.doubts.append(f"No end is named, but {columns.describe(later[:1])} looks like one.")
    elif durations := [i for i in columns.unused() if may_be_duration(columns, i)]:
        layout.columns["duration"] = durations[:1]
        columns.doubts.append(
            f"No end is named, but {columns.describe(durations[:1])} may give it."
        )
    else:
        layout.length = _EXAMPLE_LENGTH_SECONDS
        columns.doubts.append("It has no end times: put the clips' true length after --length.")


def check_other_spans(columns: Columns) -> None:
    """Doubt a table that has a second start and end beside those that are read."""
    layout = columns.layout
    if not layout.of("start") or not layout.of("end") or layout.of("start") == layout.of("end"):
        return
    for pair in find_time_pairs(columns):
        names = columns.describe(pair)
        if follows_earlier_span(columns, pair, layout.of("end")[-1]):
            layout.columns["start"].append(pair.start)
            layout.columns["end"].append(pair.end)
            columns.doubts.append(f"These look like a further span of each row: {names}.")
        elif _is_rival(columns, pair):
            _choose_between_spans(columns, pair)
            columns.doubts.append(f"Two pairs of columns look like the span; one is {names}.")


def _is_rival(columns: Columns, pair: TimePair) -> bool:
    """Return whether a named pair of columns gives other times than the pair that is read."""
    name = read_time_name(columns.table.header[pair.start])
    is_chosen = "start" in columns.options.columns or bool(columns.doubts)
    if is_chosen or name.role != "start" or name.unit in ("frames", "ms"):
        return False
    [start, *_] = columns.layout.of("start")
    if unit_of(columns.table, columns.layout, start) != "seconds":
        return False
    return not is_most(abs(a - b) < 1 for a, b in columns.numbers(start, pair.start))


def _choose_between_spans(columns: Columns, pair: TimePair) -> None:
    """Take `pair` for the span if the present one looks like frames, and it does not."""
    if columns.are_whole(columns.layout.of("start", "end")) and not columns.are_whole(pair):
        columns.layout.columns["start"] = [pair.start]
        columns.layout.columns["end"] = [pair.end]


def check_unit(columns: Columns) -> None:
    """Doubt whole numbers of no named unit, if there is a sign that they are not seconds."""
    layout = columns.layout
    indexes = layout.of("start", "end", "duration")
    names = [read_time_name(columns.table.header[index]) for index in indexes]
    if layout.times or not indexes or all(name.unit for name in names):
        return
    if named_unit := next((name.unit for name in names if name.unit), None):
        unnamed = [index for index, name in zip(indexes, names, strict=True) if not name.unit]
        if named_unit in ("ms", "frames") and columns.are_whole(unnamed):
            layout.times = named_unit
            columns.doubts.append(f"Only some of its times are named as {named_unit}.")
        return
    if not columns.are_whole(indexes):
        return
    length = median_length(columns, TimePair(indexes[0], (layout.of("end") or indexes)[0]))
    counts_frames = any(columns.has_word(index, {"frames", "frame"}) for index in columns.unused())
    has_frames = layout.of("fps") or layout.fps or (counts_frames and bool(columns.doubts))
    if has_frames and not any(name.says_time for name in names):
        layout.times = "frames"
        columns.doubts.append("Its times are whole numbers, and may be frames or seconds.")
    elif length >= _LONGEST_LIKELY_SECONDS:
        layout.times = "ms"
        columns.doubts.append("Its spans are too long for seconds, and may be ms or frames.")
    elif length > USUAL_LENGTH.longest and not _is_plain_format(columns, names):
        layout.times = "frames"
        columns.doubts.append("Its times are whole numbers, and may be frames, ms or seconds.")


def _is_plain_format(columns: Columns, names: Iterable[TimeName]) -> bool:
    """Return whether a table names its times and its videos as the plain format does.

    Bare names and files that are not at hand are the mark of another dataset's table.
    """
    [index] = columns.layout.of("video")
    video = next(iter(columns.cells(index)), "")
    is_source = ":" in video or "youtu" in video or YOUTUBE_ID.fullmatch(video)
    finder = columns.options.finder
    is_found = is_source or (is_path(video) and finder.find(columns.table.path, video))
    return all(name.says_time or (name.role and is_found) for name in names)


def check_frame_rate(columns: Columns) -> None:
    layout = columns.layout
    units = {unit_of(columns.table, layout, i) for i in layout.of("start", "end", "duration")}
    if "frames" in units and not layout.of("fps") and not layout.fps:
        layout.fps = _EXAMPLE_FPS
        columns.doubts.append("It states no frame rate: put the true one after --fps.")
