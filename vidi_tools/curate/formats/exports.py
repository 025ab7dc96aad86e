"""Read back a folder that `vidi export` wrote.

An export is known by its content, since copying often loses its hidden manifest. Its clips are read
from the files that name their sources, and never from the media, which are only cuts of those.
"""

import json
import tarfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from vidi_tools.corpus.splits.frozen import short_checksum
from vidi_tools.corpus.store.csv_sheets import read_sheet
from vidi_tools.corpus.store.decoding import decode_detected
from vidi_tools.corpus.store.text_files import read_annotation_file
from vidi_tools.curate.formats.entry import Entry, ReadItem, ReadOptions, as_text
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import find_part, parse_text
from vidi_tools.records.export_names import CREDITS_COLUMNS, CREDITS_FILE, MANIFEST_FILE
from vidi_tools.records.sources import Credit
from vidi_tools.records.tasks import TABLE_COLUMNS, TABLE_FILE
from vidi_tools.records.videos import YOUTUBE_PREFIX

_RECORD_KEYS = {"id", "source", "youtube_id", "start", "end", "labels", "lang", "group"}
_MAX_RECORD_BYTES = 2**20
_TABLE_HEADER = ",".join(TABLE_COLUMNS).encode()
_LIST_HEADER = b"label,youtube_id,time_start,time_end,"  # of the `kinetics` and `vidi` formats
_CSV_COLUMNS = ("video", "start", "end", "labels", "status", "lang", "split", "event")


class _GroupedEntry(NamedTuple):
    """The entry of one JSON record, and the group that the exporting corpus had it in."""

    entry: Entry
    group: str


def read_export(folder: Path, options: ReadOptions) -> list[ReadItem] | None:
    """Return the items of an export, or of one part of it, or None if the folder is neither."""
    try:
        _refuse_unfinished(folder)
        if record_files := [file for file in _files_of_parts(folder) if _holds_records(file)]:
            return _with_credits(folder, _read_record_files(record_files))
        if csv_files := _csv_files(folder):
            return _with_credits(folder, [item for file in csv_files for item in _read_csv(file)])
    except InvalidError as error:
        return [error]
    if (folder / MANIFEST_FILE).exists() and (folder / "sequences.jsonl").exists():
        message = "this export holds satellite sequences, not clips. Use `vidi satellite fetch`."
        return [InvalidError("unreadable", message, str(folder))]
    return None


def _refuse_unfinished(folder: Path) -> None:
    if _first_line(folder / MANIFEST_FILE).startswith(b'{"is_complete": false'):
        message = "this export was stopped before its end. Run `vidi export` again."
        raise InvalidError("unreadable", message, str(folder))


def _with_credits(folder: Path, items: list[ReadItem]) -> list[ReadItem]:
    """Give each entry the credit that the export, or the one that this is a part of, lists."""
    is_part = find_part(folder.absolute().name) and not (folder / CREDITS_FILE).exists()
    path = (folder.absolute().parent if is_part else folder) / CREDITS_FILE
    if not is_credits_file(path):
        return items
    name = str(path)
    sheet = read_sheet(read_annotation_file(path, name), name, CREDITS_COLUMNS, CREDITS_COLUMNS)
    credits = {}
    for line in sheet.lines:
        cells = {column: parse_text(text) for column, text in sheet.cells(*line).items()}
        link = "" if cells["link"] == cells["source"] else cells["link"]
        credits[cells["source"]] = Credit(cells["author"], link, cells["licence"])
    for item in items:
        if isinstance(item, Entry):
            # The lists of `kinetics` and `vidi` give a YouTube video by its id alone.
            credit = credits.get(item.video) or credits.get(YOUTUBE_PREFIX + item.video)
            item.credit = credit if credit and any(credit) else None
    return items


def is_credits_file(path: Path) -> bool:
    """Return whether a file is an export's table of credits, which holds no annotations."""
    if path.name != CREDITS_FILE:
        return False
    return "\t".join(CREDITS_COLUMNS).encode() in _first_line(path).replace(b'"', b"")


def _part_of(file: Path) -> str | None:
    """Return the part that a file's own name gives, as train.jsonl does, or else its folder's."""
    return find_part(file.stem) or find_part(file.absolute().parent.name)


def _files_of_parts(folder: Path) -> list[Path]:
    """Return the JSON Lines files and the shards that belong to a part of a split."""
    folders = [folder, *(path for path in folder.glob("*/") if find_part(path.name))]
    files = (file for each in folders for kind in ("*.jsonl", "*.tar") for file in each.glob(kind))
    return sorted(file for file in files if file.is_file() and _part_of(file))


def _holds_records(file: Path) -> bool:
    try:
        first = json.loads(next(_record_texts(file), b""))
    except ValueError, RecursionError, InvalidError:
        return False
    return isinstance(first, dict) and first.keys() >= _RECORD_KEYS


def _record_texts(file: Path) -> Iterator[bytes]:
    """Yield the lines of a JSON Lines file, or the content of each JSON file in a shard."""
    if file.suffix != ".tar":
        with file.open("rb") as lines:
            yield from iter(lambda: lines.readline(_MAX_RECORD_BYTES), b"")
        return
    try:
        with tarfile.open(file, "r:") as shard:
            for member in shard:
                if member.name.endswith(".json") and member.isfile():
                    content = shard.extractfile(member)
                    yield content.read(_MAX_RECORD_BYTES) if content else b""
            # A tar that was cut between two members only lacks its closing block.
            if file.stat().st_size < shard.offset + tarfile.BLOCKSIZE:
                raise tarfile.ReadError
    except tarfile.TarError:
        message = "this shard is damaged or cut short. Get a new copy of it."
        raise InvalidError("unreadable", message, str(file)) from None


def _read_record_files(files: Iterable[Path]) -> list[ReadItem]:
    grouped = []
    errors: list[ReadItem] = []
    for file in files:
        part = _part_of(file) or ""
        for line, text in enumerate(_record_texts(file), 1):
            try:
                if text.strip():
                    grouped.append(_parse_record(json.loads(text), str(file), line, part))
            except ValueError, LookupError, TypeError, RecursionError:
                message = "this is not a clip as `vidi export` writes one. Export it again."
                errors.append(InvalidError("unreadable", message, str(file), line))
    return [*_link_groups(grouped), *errors]


def _parse_record(record: Any, name: str, line: int, part: str) -> _GroupedEntry:
    is_image = record["start"] == record["end"] == 0
    labels = record["labels"]
    entry = Entry(
        name,
        line,
        video=as_text(record["source"]),
        start="" if is_image else as_text(record["start"]),
        end="" if is_image else as_text(record["end"]),
        labels=labels if isinstance(labels, str) else tuple(map(as_text, labels)),
        lang=as_text(record["lang"]),
        split=part,
        is_image=is_image,
    )
    return _GroupedEntry(entry, as_text(record["group"]))


def _link_groups(grouped: list[_GroupedEntry]) -> Iterator[Entry]:
    """Yield the entries, with an event for each group of several sources, which keeps it whole."""
    sources = defaultdict(set)
    for entry, group in grouped:
        sources[group].add(entry.video)
    for entry, group in grouped:
        is_shared = len(sources[group]) > 1
        yield replace(entry, event=f"group-{short_checksum(ascii(group))}") if is_shared else entry


def _csv_files(folder: Path) -> list[Path]:
    """Return the table of an export of tasks, or the lists of a `kinetics` or `vidi` export."""
    if _TABLE_HEADER in _first_line(folder / TABLE_FILE):
        return [folder / TABLE_FILE]
    # Other datasets have lists with this header too, and the general reader takes those.
    if not (folder / MANIFEST_FILE).exists():
        return []
    lists = sorted([*folder.glob("*.csv"), *folder.glob("data/*.csv")])
    are_as_exported = all(_first_line(file).startswith(_LIST_HEADER) for file in lists)
    return lists if are_as_exported else []


def _first_line(file: Path) -> bytes:
    if not file.is_file():
        return b""
    with file.open("rb") as lines:
        return lines.readline(_MAX_RECORD_BYTES)


def _read_csv(file: Path) -> Iterator[ReadItem]:
    name = str(file)
    data = read_annotation_file(file, name)
    text = decode_detected(data, name)
    sheet = read_sheet(text.encode(), name, _CSV_COLUMNS, required=("video", "labels"))
    has_one_label_a_row = file.name != TABLE_FILE
    for line, row in sheet.lines:
        try:
            cells = defaultdict(str, sheet.cells(line, row))
        except InvalidError as error:
            yield error
            continue
        labels = parse_text(cells["labels"])
        yield Entry(
            name,
            line,
            video=cells["video"],
            start=cells["start"],
            end=cells["end"],
            labels=(labels,) if has_one_label_a_row else tuple(labels.split(";")),
            lang=cells["lang"],
            status=cells["status"],
            split=cells["split"],
            event=cells["event"],
            is_image=not cells["start"] and not cells["end"],
        )
