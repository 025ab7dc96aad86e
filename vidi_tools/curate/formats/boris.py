"""Read the events that BORIS exports as CSV or TSV.

An event is a subject's behaviour, and is a state, which lasts, or a point, which does not.
"Aggregated events" has one row for a state. "Tabular events" has a START row and a STOP row.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from vidi_tools.corpus.store.csv_sheets import Sheet, read_sheet
from vidi_tools.corpus.store.decoding import decode_text
from vidi_tools.curate.formats.entry import Entry, ReadItem, Remark, as_text
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import parse_number
from vidi_tools.records.times import parse_time

_SNIFFED_BYTES = 8192
_BEHAVIOUR_COLUMN = "Behavior"
# Each version of BORIS has its own name for these. The first that a file has is the one.
_MEDIA_COLUMNS = ("media file name", "media file path", "media file")
_KIND_COLUMNS = ("behavior type", "status")
# `Source` lists the files that each player shows in turn: `player #1:a.mp4;b.mp4|player #2:c.mp4`.
_PLAYLIST = re.compile(r"player #\d+:[^|]*;(?!\s*player #)")


@dataclass(frozen=True)
class _Event:
    """One row of either export."""

    line: int
    observation: str
    subject: str
    behaviour: str
    kind: str  # STATE, POINT, START or STOP
    media: str
    is_in_playlist: bool
    start: str
    stop: str
    offset: str  # the seconds that BORIS has added to the video's own times


def is_boris(data: bytes) -> bool:
    """Return whether a file starts as BORIS's exports of events do."""
    opening = data[:_SNIFFED_BYTES].replace(b"\0", b"").lower()
    is_json = opening.lstrip().startswith((b"{", b"["))
    headings = (b"observation id", b"behavioral category", b"media file")
    return not is_json and all(heading in opening for heading in headings)


def read_boris(data: bytes, name: str) -> Iterator[ReadItem]:
    """Yield an entry for each state event, and a remark for each point event."""
    columns = (_BEHAVIOUR_COLUMN,)
    sheet = read_sheet(decode_text(data).encode(), name, columns, required=columns)
    events = []
    for line, row in sheet.lines:
        try:
            events.append(_parse_event(sheet, line, row))
        except InvalidError as error:
            yield error
    playlists = _observations_of_several_files(events)
    for event in _pair_starts_with_stops(events):
        if event.kind == "POINT":
            yield Remark("left out: a BORIS point event, which has no length")
            continue
        try:
            yield _state_entry(event, name, is_in_playlist=event.observation in playlists)
        except InvalidError as error:
            yield error.at(name, event.line)


def _parse_event(sheet: Sheet, line: int, row: list[str]) -> _Event:
    cells = {column.lower(): cell for column, cell in sheet.cells(line, row).items()}

    def first_of(*columns: str) -> str:
        return next((cells[column] for column in columns if column in cells), "")

    return _Event(
        line=line,
        observation=first_of("observation id"),
        subject=first_of("subject"),
        behaviour=first_of("behavior"),
        kind=first_of(*_KIND_COLUMNS).upper(),
        media=first_of(*_MEDIA_COLUMNS),
        is_in_playlist=bool(_PLAYLIST.search(first_of("source"))),
        start=first_of("start (s)", "time"),
        stop=first_of("stop (s)"),
        offset=first_of("time offset (s)") or _offset_above_header(sheet),
    )


def _offset_above_header(sheet: Sheet) -> str:
    """Return the time offset of an older tabular export, which states it above the table."""
    prefix = "Time offset (s), "
    return next((note.removeprefix(prefix) for note in sheet.notes if note.startswith(prefix)), "")


def _observations_of_several_files(events: Iterable[_Event]) -> set[str]:
    files = defaultdict(set)
    playlists = set()
    for event in events:
        files[event.observation].add(event.media)
        if event.is_in_playlist or len(files[event.observation]) > 1:
            playlists.add(event.observation)
    return playlists


def _pair_starts_with_stops(events: Iterable[_Event]) -> Iterator[_Event]:
    """Yield the events with each START and its STOP joined. One with no partner stays as it is."""
    started: dict[tuple[str, str, str], _Event] = {}
    for event in events:
        key = (event.observation, event.subject, event.behaviour)
        if event.kind == "START":
            if key in started:
                yield started[key]
            started[key] = event
        elif event.kind == "STOP" and key in started:
            yield replace(started.pop(key), kind="STATE", stop=event.start)
        else:
            yield event
    yield from started.values()


def _state_entry(event: _Event, name: str, *, is_in_playlist: bool) -> Entry:
    if event.kind != "STATE" or not event.start or not event.stop:
        raise InvalidError("span", "this event lacks a start or a stop. Pair it in BORIS.")
    if event.media in ("", "NA"):
        raise InvalidError("video", "this event names no video, as those of a live observation.")
    if is_in_playlist:
        raise InvalidError(
            "time",
            "this observation has several videos, and its times run on from one to the next. "
            "Make an observation for each video.",
        )
    offset = parse_number(event.offset) or 0
    return Entry(
        name,
        event.line,
        video=event.media,
        start=_video_time(event.start, offset),
        end=_video_time(event.stop, offset),
        labels=(event.behaviour,),
        may_be_absent=True,
    )


def _video_time(text: str, offset: float) -> str:
    # BORIS never groups thousands, so a comma is a spreadsheet's decimal comma.
    seconds = parse_time(text.replace(",", ".")) or 0
    return as_text(float(seconds - offset))
