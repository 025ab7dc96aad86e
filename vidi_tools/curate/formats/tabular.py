"""Tables: the plain format, the published VIDI files, Kinetics and AudioSet."""

import re
from dataclasses import replace

from vidi_tools.corpus.store.csv_sheets import Sheet, read_sheet
from vidi_tools.curate.formats.entry import Entries, Entry, Remark, as_text
from vidi_tools.errors import InvalidError
from vidi_tools.records.times import parse_time

COLUMNS = ("video", "start", "end", "labels", "lang", "status", "split")
REQUIRED = ("video",)
_AUDIOSET_SEGMENT = re.compile(r"([\w-]{11})_(\d{1,9})")


def read_csv(data: bytes, name: str) -> Entries:
    """The rows of a CSV file."""
    return read_rows(read_sheet(data, name, COLUMNS, REQUIRED))


def read_rows(sheet: Sheet) -> Entries:
    """The rows of any table."""
    labels = sheet.header.index("labels") if "labels" in sheet.header else len(sheet.header)
    known = [column for column in COLUMNS if column in sheet.header]
    lacking = [column for column in ("start", "labels") if column not in known]
    if lacking and (unread := [column for column in sheet.header if column not in known]):
        yield Remark(
            f"{sheet.name} has no {lacking[0]} column. Not read: {', '.join(unread)[:200]}"
        )
    for line, row in sheet.lines:
        try:
            cells = sheet.cells(line, _rejoin(row, labels))
            yield _on_video_clock(Entry(sheet.name, line, **{c: cells[c] for c in known}))  # type: ignore[arg-type]
        except InvalidError as fault:
            yield fault.at(sheet.name, line)


def _rejoin(row: list[str], first: int) -> list[str]:
    """A spreadsheet spreads AudioSet's quoted list of labels over cells, and keeps the quotes."""
    if first < len(row) and row[first].startswith('"'):
        for last in range(first, len(row)):
            if row[last].endswith('"'):
                return [*row[:first], ",".join(row[first : last + 1]).strip('"'), *row[last + 1 :]]
    return row


def _on_video_clock(entry: Entry) -> Entry:
    """AudioSet's strong labels count from a segment, named `ID_MILLISECONDS`."""
    if not (segment := _AUDIOSET_SEGMENT.fullmatch(entry.video)):
        return entry
    times = (parse_time(time) for time in (entry.start, entry.end))
    start, end = ("" if t is None else as_text(t + int(segment[2]) / 1000) for t in times)
    return replace(entry, video=segment[1], start=start, end=end)
