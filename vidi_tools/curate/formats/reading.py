"""Recognise the format of a file or folder, and hand it to the reader of that format."""

from collections.abc import Iterator
from pathlib import Path

from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.decoding import decode_text
from vidi_tools.corpus.store.text_files import read_annotation_file
from vidi_tools.curate.formats import via3
from vidi_tools.curate.formats.class_folders import read_class_folders
from vidi_tools.curate.formats.entry import Entry, ReadItem, ReadOptions
from vidi_tools.curate.formats.exports import read_export
from vidi_tools.curate.formats.json_files import looks_like_json, read_json
from vidi_tools.curate.formats.tabular import read_csv
from vidi_tools.curate.formats.tools import read_tool_file
from vidi_tools.curate.formats.workbook import is_workbook, read_workbook
from vidi_tools.errors import InvalidError
from vidi_tools.sources.local import files_under

_ANNOTATION_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx")
_SNIFFED_BYTES = 8192  # how much of a file's start decides its format


def read_path(path: Path, options: ReadOptions) -> Iterator[ReadItem]:
    """Yield the entries, errors and remarks of an annotation file or of a folder."""
    if path.is_dir():
        yield from _read_folder(path, options)
    else:
        yield from _read_file(path, options)


def _read_folder(folder: Path, options: ReadOptions) -> list[ReadItem]:
    """Read a folder's annotation files or, if they give no entry, its media files by class."""
    if (exported := read_export(folder, options)) is not None:
        return exported
    is_corpus = (folder / layout.TAXONOMY).exists()
    files = files_under(folder / "annotations/clips" if is_corpus else folder)
    annotation_files = [file for file in files if file.suffix.lower() in _ANNOTATION_SUFFIXES]
    items: list[ReadItem] = []
    for file in annotation_files:
        items += _read_file(file, options)
    if any(isinstance(item, Entry) for item in items):
        return items
    media_entries: list[ReadItem] = list(read_class_folders(folder, files, options.taxonomy))
    if media_entries:
        # Beside media, a file that holds no annotations is a download's sidecar, not a fault.
        return media_entries
    if annotation_files:
        return items
    message = "this folder has no annotation file, video or image."
    return [InvalidError("unreadable", message, str(folder))]


def _read_file(path: Path, options: ReadOptions) -> Iterator[ReadItem]:
    """Yield the items of one file. An error that stops the reading is the last item."""
    name = str(path)
    try:
        data = read_annotation_file(path, name)
        yield from _read_by_content(data, name, options)
    except InvalidError as error:
        yield error


def _read_by_content(data: bytes, name: str, options: ReadOptions) -> Iterator[ReadItem]:
    """Read a file with the reader that its content calls for, whatever its suffix."""
    if (items := read_tool_file(data, name, options)) is not None:
        return items
    if is_workbook(data):
        return read_workbook(data, name)
    opening = decode_text(data[:_SNIFFED_BYTES])
    if looks_like_json(opening):
        return read_json(decode_text(data), name, options)
    if via3.CSV_HEADER_PREFIX in opening:
        return via3.read_csv(decode_text(data), name)
    return read_csv(data, name)
