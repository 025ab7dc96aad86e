"""Look for signs that a table would be misread, and guess at the layout that would read it.

A guess is only ever shown to the user. It is written so that, given back as options, it raises no
doubt again.
"""

import re
import string
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from vidi_tools.curate.formats.column_names import (
    TimeName,
    columns_named_for,
    name_key,
    read_time_name,
    words_of,
)
from vidi_tools.curate.formats.entry import ReadOptions
from vidi_tools.curate.formats.table import COLUMNS_ADVICE, FOLDER, NO_TABLE, Layout, Table, is_most
from vidi_tools.curate.formats.table_times import split_ranges, unit_of
from vidi_tools.curate.formats.video_names import (
    could_be_id,
    find_file_names,
    is_link_or_media_file,
)
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import find_part, split_labels
from vidi_tools.records.times import USUAL_LENGTH, parse_time
from vidi_tools.records.videos import IMAGE_SUFFIXES, YOUTUBE_ID, is_path

_EXAMPLE_FPS = 30.0
_EXAMPLE_LENGTH_SECONDS = 10.0
_LONGEST_LIKELY_SECONDS = 1000  # If most spans are longer, their numbers are likely milliseconds.
_ORDERED_SHARE = 0.9  # of a table's rows, which must end no sooner than they start
_MAX_LABEL_WORDS = 5
_NUMBER = re.compile(r"-?\d{1,12}([.,]\d*)?")
_WHOLE_NUMBER = re.compile(r"-?\d{1,12}([.,]0*)?")
_VIDEO_WORDS = {"video", "clip", "movie", "film", "file", "recording", "key", "name", "id"}
_LABEL_WORDS = {
    *("label", "labels", "class", "classes", "category", "action", "actions", "activity"),
    *("behavior", "behaviour", "event", "tag", "tags", "verb", "gloss"),
}
_NAME_WORDS = {"name", "names", "text", "type", "id", "ids", "index", "idx"}
_ORIGIN_WORDS = {"source", "original", "parent"}
# Words in the names of columns whose numbers are no times.
_MEASURE_WORDS = {
    *("width", "height", "w", "h", "x", "y", "xmin", "xmax", "ymin", "ymax", "box", "bbox"),
    *("lat", "lon", "latitude", "longitude", "size", "id", "ids", "year", "month", "day"),
    *("fps", "score", "views", "likes", "count", "num", "total", "date", "created", "updated"),
}


class _TimePair(NamedTuple):
    """The indexes of two columns that look like a start and an end."""

    start: int
    end: int


def find_doubts(table: Table, layout: Layout, options: ReadOptions) -> list[str]:
    """Return why a table may be misread, as sentences, and change `layout` to the best guess.

    Raises an error with the rule `NO_TABLE` if no column could be the video.
    """
    inspector = _Inspector(table, layout, options)
    inspector.check_video()
    inspector.check_start()
    inspector.check_end()
    inspector.check_other_spans()
    inspector.check_unit()
    inspector.check_frame_rate()
    inspector.check_labels()
    inspector.check_other_labels()
    return inspector.doubts


def _number_in(cell: str) -> float | None:
    """Return the number or the time in a cell, or None if it holds neither."""
    if _NUMBER.fullmatch(cell):
        return float(cell.replace(",", "."))
    with suppress(InvalidError):
        return parse_time(cell)
    return None


class _Inspector:
    """The checks of one table. Each notes its doubt, and mends the layout for the next."""

    def __init__(self, table: Table, layout: Layout, options: ReadOptions) -> None:
        self.doubts: list[str] = []
        self._table = table
        self._layout = layout
        self._options = options
        self._cells = cache(table.sample_cells)
        self._number = cache(_number_in)
        self._is_guessed = not layout.of("video")  # The user is asked anyway, so guess freely.

    def check_video(self) -> None:
        if self._layout.of("video"):
            self._check_names_beside_links()
            return
        video = self._guess_video()
        if video is None:
            message = f"no column is named as the video. {COLUMNS_ADVICE}"
            rule = "columns" if self._options.columns else NO_TABLE
            raise InvalidError(rule, message, self._table.sheet.name)
        self._layout.columns["video"] = [video]
        has_header = self._table.has_header
        self.doubts.append(
            "No column is named as the video." if has_header else "It has no header."
        )
        for index in self._unused():
            if self._cells(index) and all(map(find_part, set(self._cells(index)))):
                self._layout.columns.setdefault("split", [index])

    def _check_names_beside_links(self) -> None:
        """Doubt bare names that are not at hand, if another column has links or files."""
        [video] = self._layout.of("video")
        cells = set(self._cells(video))
        stems = self._options.finder.media_stems_near(self._table.path)
        file_names = find_file_names(cells, self._table.header[video], stems)
        names = {name for name in file_names if name not in stems}
        if "video" in self._options.columns or not is_most(cell in names for cell in cells):
            return
        for index in self._unused():
            if is_most(map(is_link_or_media_file, self._cells(index))):
                self._layout.columns["video"] = [index]
                self.doubts.append(f"Either of {self._describe([video, index])} may be the video.")
                return

    def _guess_video(self) -> int | None:
        for index in self._unused():
            if is_most(map(is_link_or_media_file, self._cells(index))):
                return index
        for index in self._unused():
            if is_most(map(could_be_id, self._cells(index))) and not self._holds_numbers(index):
                return index
        if not self._layout.of("start") and not self._time_pairs():
            return None  # Bare names with no times could be a table of anything.
        named = [index for index in self._unused() if self._has_word(index, _VIDEO_WORDS)]
        texts = [index for index in self._unused() if not self._holds_numbers(index)]
        return next(iter(named or texts), None)

    def check_start(self) -> None:
        """Doubt a table that has no start, and yet has a column that looks like a time."""
        videos = self._cells(self._layout.of("video")[0])
        are_images = all(video.lower().endswith(IMAGE_SUFFIXES) for video in videos)
        if self._layout.of("start") or are_images:
            return
        if ends := self._layout.of("end"):
            pairs = []
            earlier = [index for index in self._unused() if self._is_span(index, ends[0])]
            if not earlier:
                return
            self._layout.columns["start"] = [min(earlier, key=lambda index: abs(index - ends[0]))]
            found = self._describe(earlier)
        elif pairs := self._time_pairs():
            shortest = min(pairs, key=self._median_length) if self._table.has_header else pairs[0]
            self._layout.columns["start"] = [shortest.start]
            self._layout.columns["end"] = [shortest.end]
            found = "; ".join(self._describe(dict.fromkeys(pair)) for pair in pairs)
        elif lone_times := [index for index in self._unused() if self._is_lone_time(index)]:
            self._layout.columns["start"] = lone_times[:1]
            found = self._describe(lone_times)
        else:
            return
        if not self._is_guessed or self._table.has_header:
            self.doubts.append(f"No start is named, but these look like times: {found}.")
        if len(pairs) > 1 and self._table.has_header:
            self.doubts.append(
                "vidi counts each time from the start of the video, and cannot add one "
                "column to another."
            )

    def check_end(self) -> None:
        """Doubt a table that has a start and nothing that ends a span."""
        layout = self._layout
        if not layout.of("start") or layout.of("end", "duration") or layout.length:
            return
        [start, *_] = layout.of("start")
        if not self._cells(start):
            return
        later = [index for index in self._unused() if self._is_span(start, index)]
        if is_most(map(split_ranges, self._cells(start))) and not self._holds_numbers(start):
            layout.columns["end"] = layout.of("start")
        elif later and len(layout.of("start")) == 1:
            layout.columns["end"] = later[:1]
            self.doubts.append(f"No end is named, but {self._describe(later[:1])} looks like one.")
        elif durations := [i for i in self._unused() if self._may_be_duration(i)]:
            layout.columns["duration"] = durations[:1]
            self.doubts.append(f"No end is named, but {self._describe(durations[:1])} may give it.")
        else:
            layout.length = _EXAMPLE_LENGTH_SECONDS
            self.doubts.append("It has no end times: put the clips' true length after --length.")

    def check_other_spans(self) -> None:
        """Doubt a table that has a second start and end beside those that are read."""
        layout = self._layout
        if not layout.of("start") or not layout.of("end") or layout.of("start") == layout.of("end"):
            return
        for pair in self._time_pairs():
            names = self._describe(pair)
            if self._follows(pair, layout.of("end")[-1]):
                layout.columns["start"].append(pair.start)
                layout.columns["end"].append(pair.end)
                self.doubts.append(f"These look like a further span of each row: {names}.")
            elif self._is_rival(pair):
                self._choose_between_spans(pair)
                self.doubts.append(f"Two pairs of columns look like the span; one is {names}.")

    def _is_rival(self, pair: _TimePair) -> bool:
        """Return whether a named pair of columns gives other times than the pair that is read."""
        name = read_time_name(self._table.header[pair.start])
        is_chosen = "start" in self._options.columns or bool(self.doubts)
        if is_chosen or name.role != "start" or name.unit in ("frames", "ms"):
            return False
        [start, *_] = self._layout.of("start")
        if unit_of(self._table, self._layout, start) != "seconds":
            return False
        return not is_most(abs(a - b) < 1 for a, b in self._numbers(start, pair.start))

    def _choose_between_spans(self, pair: _TimePair) -> None:
        """Take `pair` for the span if the present one looks like frames, and it does not."""
        if self._are_whole(self._layout.of("start", "end")) and not self._are_whole(pair):
            self._layout.columns["start"] = [pair.start]
            self._layout.columns["end"] = [pair.end]

    def check_unit(self) -> None:
        """Doubt whole numbers of no named unit, if there is a sign that they are not seconds."""
        layout = self._layout
        indexes = layout.of("start", "end", "duration")
        names = [read_time_name(self._table.header[index]) for index in indexes]
        if layout.times or not indexes or all(name.unit for name in names):
            return
        if named_unit := next((name.unit for name in names if name.unit), None):
            unnamed = [index for index, name in zip(indexes, names, strict=True) if not name.unit]
            if named_unit in ("ms", "frames") and self._are_whole(unnamed):
                layout.times = named_unit
                self.doubts.append(f"Only some of its times are named as {named_unit}.")
            return
        if not self._are_whole(indexes):
            return
        length = self._median_length(_TimePair(indexes[0], (layout.of("end") or indexes)[0]))
        counts_frames = any(self._has_word(index, {"frames", "frame"}) for index in self._unused())
        has_frames = layout.of("fps") or layout.fps or (counts_frames and bool(self.doubts))
        if has_frames and not any(name.says_time for name in names):
            layout.times = "frames"
            self.doubts.append("Its times are whole numbers, and may be frames or seconds.")
        elif length >= _LONGEST_LIKELY_SECONDS:
            layout.times = "ms"
            self.doubts.append("Its spans are too long for seconds, and may be ms or frames.")
        elif length > USUAL_LENGTH.longest and not self._is_plain_format(names):
            layout.times = "frames"
            self.doubts.append("Its times are whole numbers, and may be frames, ms or seconds.")

    def _is_plain_format(self, names: Iterable[TimeName]) -> bool:
        """Return whether a table names its times and its videos as the plain format does.

        Bare names and files that are not at hand are the mark of another dataset's table.
        """
        [index] = self._layout.of("video")
        video = next(iter(self._cells(index)), "")
        is_source = ":" in video or "youtu" in video or YOUTUBE_ID.fullmatch(video)
        finder = self._options.finder
        is_found = is_source or (is_path(video) and finder.find(self._table.path, video))
        return all(name.says_time or (name.role and is_found) for name in names)

    def check_frame_rate(self) -> None:
        layout = self._layout
        units = {unit_of(self._table, layout, i) for i in layout.of("start", "end", "duration")}
        if "frames" in units and not layout.of("fps") and not layout.fps:
            layout.fps = _EXAMPLE_FPS
            self.doubts.append("It states no frame rate: put the true one after --fps.")

    def check_labels(self) -> None:
        """Doubt missing labels, and numbers for labels, if a column looks like the classes."""
        layout = self._layout
        if "labels" in self._options.columns:
            return
        if labels := layout.of("labels"):
            if (names := self._names_of_numbers(labels[0])) is not None:
                layout.columns["labels"] = [names]
                self.doubts.append(
                    f"{self._describe(labels)} holds numbers, and {self._describe([names])} "
                    "looks like their names."
                )
        elif not self._options.labels and (guess := self._guess_labels()) is not None:
            layout.columns["labels"] = [guess]
            layout.columns["group"] = [index for index in layout.of("group") if index != guess]
            if not self._is_guessed:
                name = self._describe([guess])
                self.doubts.append(f"No column is named as the labels, but {name} looks like them.")

    def check_other_labels(self) -> None:
        """Doubt a table that has numbered columns, such as `label 2`, beside its labels."""
        labels = self._layout.of("labels")
        if "labels" in self._options.columns or not self._table.has_header or not labels:
            return
        stem = name_key(self._table.header[labels[0]]).rstrip(string.digits)
        pattern = re.compile(rf"{re.escape(stem)}\d")
        if others := [
            i for i in self._unused() if pattern.fullmatch(name_key(self._table.header[i]))
        ]:
            self._layout.columns["labels"] += others
            self.doubts.append(f"These look like further labels: {self._describe(others)}.")

    def _names_of_numbers(self, labels: int) -> int | None:
        """Return the column that names the classes, if the column `labels` holds only numbers.

        That has one name for each number, or else is itself named as the labels. The numbers may
        then be something else, such as 1 and -1 for whether the class is there.
        """
        numbers = set(self._cells(labels))
        if not self._are_whole([labels]) or any(map(self._options.taxonomy.find, numbers)):
            return None
        repeats = len(numbers) < len(self._cells(labels))
        twins = [
            index
            for index in self._unused()
            if (repeats or self._has_word(index, {"text", "name", *_LABEL_WORDS}))
            and self._holds_names(index)
            and len({(row[labels], row[index]) for row in self._table.sample}) == len(numbers)
            and len(set(self._cells(index))) == len(numbers)
        ]
        header = self._table.header
        rivals = [
            index
            for index in self._unused()
            if columns_named_for("labels", [header[index]]) and self._holds_names(index)
        ]
        return min(twins or rivals, key=lambda index: len(header[index]), default=None)

    def _guess_labels(self) -> int | None:
        groups = [] if "group" in self._options.columns else self._layout.of("group")
        candidates = [index for index in [*self._unused(), *groups] if self._cells(index)]
        for index in candidates:
            if is_most(map(self._names_classes, set(self._cells(index)))):
                return index
        named = [index for index in candidates if self._is_named_like_labels(index)]
        if named or not self._is_guessed or self._table.has_header:
            return next(iter([index for index in named if self._holds_names(index)] or named), None)
        if texts := [index for index in candidates if self._holds_names(index)]:
            return texts[0]
        videos = self._cells(self._layout.of("video")[0])
        if all("/" in video and "://" not in video for video in videos):
            return FOLDER
        return next(iter(candidates), None)

    def _is_named_like_labels(self, index: int) -> bool:
        """Return True for a name such as `verb` or `action_id`, but not for `label_origin`."""
        words = words_of(self._table.header[index])
        nouns = [word for word in words if word not in _NAME_WORDS and not word.isdigit()]
        return bool(nouns) and nouns[-1] in _LABEL_WORDS

    def _names_classes(self, cell: str) -> bool:
        taxonomy = self._options.taxonomy
        return any(
            taxonomy.find(label) in taxonomy.classes for label in split_labels(taxonomy, cell)
        )

    def _time_pairs(self) -> list[_TimePair]:
        """Return the unused columns that look like a start and an end, by name or by content."""
        unused = [index for index in self._unused() if self._may_be_time(index)]
        starts = [index for index in unused if self._time_role(index) == "start"]
        ends = [index for index in unused if self._time_role(index) == "end"]
        neighbours = [(left, right) for left, right in pairwise(unused) if right == left + 1]
        pairs: list[_TimePair] = []
        for start, end in [*zip(starts, ends, strict=False), *neighbours]:
            is_taken = any(start in pair or end in pair for pair in pairs)
            if not is_taken and self._time_role(start) != "duration" and self._is_span(start, end):
                pairs.append(_TimePair(start, end))
        return pairs + [_TimePair(index, index) for index in unused if self._holds_ranges(index)]

    def _holds_ranges(self, index: int) -> bool:
        spans = [split_ranges(cell) for cell in self._cells(index) if self._number(cell) is None]
        is_named = read_time_name(self._table.header[index]).says_time
        if not is_most(spans) or len(spans) * 2 <= len(self._cells(index)):
            return False
        # A box, such as [10, 20, 30, 40], and a list of class numbers are no spans.
        cells = self._cells(index)
        is_nested = all(cell.count("[") != 1 or cell.count(",") == 1 for cell in cells)
        times = [(self._number(a), self._number(b)) for each in spans for a, b in each or ()]
        is_ordered = all(a is not None and b is not None and a < b for a, b in times)
        return is_named or (is_nested and is_ordered and not self._has_word(index, _LABEL_WORDS))

    def _is_lone_time(self, index: int) -> bool:
        name = read_time_name(self._table.header[index])
        cells = self._cells(index)
        if name.role == "duration" or not self._may_be_time(index):
            return False
        if not self._holds_numbers(index) or any((self._number(c) or 0) >= 1e9 for c in cells):
            return False  # Numbers of that size are dates.
        if name.role or name.says_time or is_most(":" in cell for cell in cells):
            return True
        if self._has_word(index, {"frame", "second", "sec"}):  # A plural, `seconds`, is a length.
            return True
        # A link needs times, so a number beside one is likely its start.
        videos = self._cells(self._layout.of("video")[0])
        return not self._table.has_header and is_most(map(could_be_id, videos))

    def _is_span(self, start: int, end: int) -> bool:
        """Return whether two columns hold times, of which the second is nearly always later."""
        if not self._may_be_time(end) or self._time_role(end) == "duration":
            return False
        if not self._holds_numbers(start) or not self._holds_numbers(end):
            return False
        spans = self._numbers(start, end)
        is_ordered = sum(a <= b for a, b in spans) > _ORDERED_SHARE * len(spans)
        return is_ordered and any(a < b for a, b in spans)

    def _follows(self, pair: _TimePair, previous_end: int) -> bool:
        """Return whether a pair of columns holds spans that come after those of the row's last."""
        if self._table.has_header:
            name = read_time_name(self._table.header[pair.start])
            unit = read_time_name(self._table.header[previous_end]).unit
            is_numbered = name.role == "start" and all(map(str.isdigit, name.other_words))
            is_alike = name.says_time == read_time_name(self._table.header[previous_end]).says_time
            return is_numbered and is_alike and name.unit == unit and pair.start > previous_end
        gaps = self._numbers(previous_end, pair.start)
        return pair.start == previous_end + 1 and all(end <= start for end, start in gaps)

    def _numbers(self, first: int, second: int) -> list[tuple[float, float]]:
        """Return the numbers in two columns, for the rows in which both have one of at least 0."""
        rows = ((self._number(row[first]), self._number(row[second])) for row in self._table.sample)
        return [(a, b) for a, b in rows if a is not None and b is not None and min(a, b) >= 0]

    def _median_length(self, pair: _TimePair) -> float:
        return median([end - start for start, end in self._numbers(*pair)] or [0])

    def _are_whole(self, indexes: Iterable[int]) -> bool:
        cells = [cell for index in indexes for cell in self._cells(index)]
        return bool(cells) and all(map(_WHOLE_NUMBER.fullmatch, cells))

    def _holds_numbers(self, index: int) -> bool:
        return is_most(self._number(cell) is not None for cell in self._cells(index))

    def _holds_names(self, index: int) -> bool:
        """Return whether a column holds short texts, and not numbers, lists or sentences."""
        is_short = (len(c.split()) <= _MAX_LABEL_WORDS and c[0] != "[" for c in self._cells(index))
        return is_most(is_short) and not self._holds_numbers(index)

    def _may_be_time(self, index: int) -> bool:
        """Return False for a measure, and for a time in another video, which has its own column.

        An example of that is `source_start` beside `source`, in a table of files that are cuts.
        """
        qualifier = "".join(read_time_name(self._table.header[index]).other_words)
        unread_names = (name_key(self._table.header[i]) for i in self._unused() if i != index)
        is_elsewhere = qualifier in _ORIGIN_WORDS and qualifier in unread_names
        return not is_elsewhere and not self._has_word(index, _MEASURE_WORDS)

    def _may_be_duration(self, index: int) -> bool:
        return self._time_role(index) == "duration" or self._has_word(index, {"frames"})

    def _time_role(self, index: int) -> str | None:
        return read_time_name(self._table.header[index]).role

    def _has_word(self, index: int, words: set[str]) -> bool:
        return not words.isdisjoint(words_of(self._table.header[index]))

    def _unused(self) -> list[int]:
        return self._layout.unused(self._table)

    def _describe(self, indexes: Iterable[int]) -> str:
        return " and ".join(repr(self._table.header[index][:40]) for index in indexes)
