"""Read tables with one annotation a row: the plain format, VIDI's files, Kinetics and AudioSet."""

import re
from collections.abc import Iterator
from dataclasses import replace

from vidi_tools.corpus.store.csv_sheets import Sheet, read_sheet
from vidi_tools.curate.formats.entry import Entry, ReadItem, Remark, as_text
from vidi_tools.errors import InvalidError
from vidi_tools.records.times import parse_time

COLUMNS = ("video", "start", "end", "labels", "lang", "status", "split")
REQUIRED_COLUMNS = ("video",)
# AudioSet's strong labels name a segment by its YouTube id and its start in milliseconds.
_AUDIOSET_SEGMENT = re.compile(r"(?P<youtube_id>[\w-]{11})_(?P<start_ms>\d{1,9})")


def read_csv(data: bytes, name: str) -> Iterator[ReadItem]:
    """Yield an entry or an error for each row of the CSV file `name`."""
    return read_rows(read_sheet(data, name, COLUMNS, REQUIRED_COLUMNS))


def read_rows(sheet: Sheet) -> Iterator[ReadItem]:
    """Yield an entry or an error for each row of a table, from a CSV file or from a workbook."""
    yield from _remark_on_unread_columns(sheet)
    labels_index = sheet.header.index("labels") if "labels" in sheet.header else len(sheet.header)
    for line, row in sheet.lines:
        try:
            cells = sheet.cells(line, _rejoin_quoted_labels(row, labels_index))
            entry = Entry(
                sheet.name,
                line,
                video=cells["video"],
                start=cells.get("start", ""),
                end=cells.get("end", ""),
                labels=cells.get("labels", ""),
                lang=cells.get("lang", ""),
                status=cells.get("status", ""),
                split=cells.get("split", ""),
            )
            yield _resolve_audioset_segment(entry)
        except InvalidError as error:
            yield error.at(sheet.name, line)


def _remark_on_unread_columns(sheet: Sheet) -> Iterator[Remark]:
    """Yield a remark if the times or labels are missing, and may be in a column of another name."""
    missing = [column for column in ("start", "labels") if column not in sheet.header]
    unread = [column for column in sheet.header if column not in COLUMNS]
    if missing and unread:
        unread_names = ", ".join(unread)[:200]
        yield Remark(f"{sheet.name} has no {missing[0]} column. Not read: {unread_names}")


def _rejoin_quoted_labels(row: list[str], labels_index: int) -> list[str]:
    """Return a row with a quoted list of labels that spans several cells joined into one.

    A spreadsheet spreads AudioSet's list over cells in this way, and keeps the quotes.
    """
    if labels_index >= len(row) or not row[labels_index].startswith('"'):
        return row
    for last_index in range(labels_index, len(row)):
        if row[last_index].endswith('"'):
            labels = ",".join(row[labels_index : last_index + 1]).strip('"')
            return [*row[:labels_index], labels, *row[last_index + 1 :]]
    return row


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
