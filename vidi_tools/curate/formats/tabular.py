"""Read a table with one annotation a row. The module `table` describes the steps."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from vidi_tools.corpus.splits.union_find import UnionFind
from vidi_tools.corpus.store.csv_sheets import (
    Line,
    NoHeaderError,
    make_column_names_unique,
    no_header_error,
)
from vidi_tools.corpus.store.decoding import TEXT_SAMPLE_BYTES, decode_unicode, describe_content
from vidi_tools.curate.formats.column_names import name_key
from vidi_tools.curate.formats.credit_columns import CreditReader
from vidi_tools.curate.formats.doubts import find_doubts
from vidi_tools.curate.formats.entry import Entry, ReadItem, ReadOptions, Remark, as_text
from vidi_tools.curate.formats.table import (
    COLUMNS_ADVICE,
    NO_TABLE,
    REQUIRED_COLUMNS,
    Layout,
    Table,
)
from vidi_tools.curate.formats.table_finding import find_table_in_text
from vidi_tools.curate.formats.table_labels import LabelReader
from vidi_tools.curate.formats.table_layout import find_layout
from vidi_tools.curate.formats.table_question import question_error
from vidi_tools.curate.formats.table_times import SpanReader
from vidi_tools.curate.formats.video_names import find_file_names
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import event_of_group
from vidi_tools.records.times import parse_time
from vidi_tools.records.videos import is_path

# AudioSet's strong labels name a segment by its YouTube id and its start in milliseconds.
_AUDIOSET_SEGMENT = re.compile(r"(?P<youtube_id>[\w-]{11})_(?P<start_ms>\d{1,9})")
_CLIP_ID = re.compile(r"c[0-9a-f]{15}")
# The columns of vidi's own tables that describe the corpus that wrote them, and not the clip.
_DERIVED_COLUMNS = ("id", "version", "file", "failure", "title", "channel")


def read_csv(data: bytes, name: str, options: ReadOptions) -> Iterator[ReadItem]:
    """Yield the items of the table in the text file `name`, which must be Unicode."""
    return read_text_table(decode_unicode(data, name), name, options)


def read_text_table(text: str, name: str, options: ReadOptions) -> Iterator[ReadItem]:
    """Yield the items of a table whose cells are divided by a separator or by spaces."""
    table = find_table_in_text(text, name, options)
    try:
        if table:
            yield from read_table(table, options)
            return
    except InvalidError as error:
        if error.rule != NO_TABLE:
            raise
    kind = describe_content(text[:TEXT_SAMPLE_BYTES].encode())
    refusal = no_header_error(name, REQUIRED_COLUMNS, kind)
    if table and len(table.header) > 1:
        raise NoHeaderError(refusal.rule, f"{refusal.message} {COLUMNS_ADVICE}", name)
    raise refusal


def read_table(table: Table, options: ReadOptions) -> Iterator[ReadItem]:
    """Yield an entry or an error for each row of a table, or else one question about all of it."""
    layout = find_layout(table, options)
    if _is_written_by_vidi(table) and [table.header[i] for i in layout.of("start")] == ["start"]:
        layout.times = layout.times or "seconds"  # A listing's `fps` is no sign of frames.
    doubts = find_doubts(table, layout, options)
    reader = _RowReader(table, layout, options)
    if doubts:
        first_items = list(reader.read(table.sheet.lines[: len(table.sample)]))
        yield question_error(table, doubts, layout, first_items, options)
        return
    credit_columns = reader.credits.columns.values()
    unread = [table.header[index] for index in layout.unused(table) if index not in credit_columns]
    if unread and not layout.of("labels") and not options.labels:
        names = ", ".join(unread)[:200]
        yield Remark(f"{table.sheet.name} has no labels column. Kept, but not read: {names}")
    yield from reader.read(table.sheet.lines)


class _RowReader:
    """A converter from the rows of one table to entries."""

    def __init__(self, table: Table, layout: Layout, options: ReadOptions) -> None:
        self._table = table
        self._layout = layout
        self._spans = SpanReader(table, layout)
        self._labels = LabelReader(table, layout, options.taxonomy)
        [self._video_index] = layout.of("video")
        video_column = table.header[self._video_index]
        self._names_segments = name_key(video_column) == "segmentid"
        videos = table.distinct_cells([self._video_index])
        names = find_file_names(videos, video_column, options.finder.media_stems_near(table.path))
        self._path_of_name = {path: path for path in filter(is_path, videos)}
        self._path_of_name |= {name: f"./{name}" for name in names}
        self.credits = CreditReader(table, layout)
        self._kept_columns = _kept_columns(table, layout, self.credits.columns.values())
        self._events = _events_by_cell(table, layout)

    def read(self, lines: Iterable[Line]) -> Iterator[ReadItem]:
        """Yield an entry for each span of each row, or an error for a row that is refused."""
        sheet = self._table.sheet
        is_plain = self._spans.is_plain
        # An empty cell is added to each row, which stands for every column that the table lacks.
        video, start, end, lang, status, split = (
            next(iter(self._layout.of(role)), -1)
            for role in ("video", "start", "end", "lang", "status", "split")
        )
        for line, typed_row in lines:
            try:
                row = [*sheet.fit(line, self._labels.rejoin_quoted_list(typed_row)), ""]
                entry = Entry(
                    sheet.name,
                    line,
                    self._path_of_name.get(row[video], row[video]),
                    row[start],
                    row[end],
                    self._labels.labels(row),
                    row[lang],
                    row[status],
                    row[split],
                    may_be_absent=row[video] in self._path_of_name,
                )
                if self._events:
                    entry.event = self._event_of(row)
                if self.credits.columns:
                    entry.credit = self.credits.credit(row)
                if self._kept_columns:
                    entry.extra = {
                        name: row[index] for name, index in self._kept_columns if row[index]
                    }
                if is_plain and not self._names_segments:
                    yield entry
                else:
                    yield from self._with_each_span(entry, row)
            except InvalidError as error:
                yield error.at(sheet.name, line)

    def _with_each_span(self, entry: Entry, row: list[str]) -> list[Entry]:
        entries = [replace(entry, start=start, end=end) for start, end in self._spans.spans(row)]
        return list(map(_resolve_audioset_segment, entries)) if self._names_segments else entries

    def _event_of(self, row: list[str]) -> str:
        events = (self._events.get((index, row[index])) for index in self._layout.of("group"))
        return next(filter(None, events), "")


def _is_written_by_vidi(table: Table) -> bool:
    if "id" not in table.header:
        return False
    return any(map(_CLIP_ID.fullmatch, table.sample_cells(table.header.index("id"))))


def _kept_columns(
    table: Table, layout: Layout, credit_columns: Collection[int]
) -> list[tuple[str, int]]:
    """Return a distinct name, and the index, of each column that is kept with the clips."""
    sheet = replace(table.sheet, header=list(table.header))
    make_column_names_unique(sheet, known_columns=())
    derived = _DERIVED_COLUMNS if _is_written_by_vidi(table) else ()
    indexes = sorted({*layout.unused(table), *layout.of("keep")}.difference(credit_columns))
    return [(sheet.header[index], index) for index in indexes if sheet.header[index] not in derived]


def _events_by_cell(table: Table, layout: Layout) -> dict[tuple[int, str], str]:
    """Return the event of each cell of the group columns, by the cell's column and text.

    A clip has only one event, so the cells that one row has in two such columns get the same.
    """
    indexes = layout.of("group")
    event_of_cell = {
        (index, cell): event
        for index in indexes
        for cell in _group_names(table, layout, index)
        if (event := event_of_group(cell))
    }
    if len(indexes) < 2:
        return event_of_cell
    # The events of the first column sort first, and so name what they are joined to.
    nodes = {cell: f"{indexes.index(cell[0])} {event}" for cell, event in event_of_cell.items()}
    joined = UnionFind(nodes.values())
    for _, row in table.sheet.lines:
        cells = [(index, row[index]) for index in indexes if index < len(row)]
        row_nodes = [nodes[cell] for cell in cells if cell in nodes]
        for node in row_nodes[1:]:
            joined.union(row_nodes[0], node)
    names = joined.representatives()
    return {cell: names[node].partition(" ")[2] for cell, node in nodes.items()}


def _group_names(table: Table, layout: Layout, index: int) -> set[str]:
    """Return the groups in a column, without those that vidi derived for a single video."""
    if table.header[index] != "group" or not _is_written_by_vidi(table):
        return table.distinct_cells([index])
    [video_index] = layout.of("video")
    videos_of_group: dict[str, set[str]] = defaultdict(set)
    for _, row in table.sheet.lines:
        if max(index, video_index) < len(row):
            videos_of_group[row[index]].add(row[video_index])
    return {group for group, videos in videos_of_group.items() if len(videos) > 1}


def _resolve_audioset_segment(entry: Entry) -> Entry:
    """If an entry names an AudioSet segment, return it with the whole video's id and times."""
    segment = _AUDIOSET_SEGMENT.fullmatch(entry.video)
    if not segment:
        return entry
    offset_seconds = int(segment["start_ms"]) / 1000
    return replace(
        entry,
        video=segment["youtube_id"],
        start=_shift_time(entry.start, offset_seconds),
        end=_shift_time(entry.end, offset_seconds),
    )


def _shift_time(time_text: str, offset_seconds: float) -> str:
    seconds = parse_time(time_text)
    return "" if seconds is None else as_text(seconds + offset_seconds)
