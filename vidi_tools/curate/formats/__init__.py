"""Recognise what a file or folder holds, and read it."""

from collections.abc import Iterable
from pathlib import Path

from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.text_files import decode_text, read_annotation_file
from vidi_tools.curate.formats import via
from vidi_tools.curate.formats.documents import read_json
from vidi_tools.curate.formats.entry import Context, Entries, Entry
from vidi_tools.curate.formats.folders import read_class_folders
from vidi_tools.curate.formats.tabular import read_csv
from vidi_tools.curate.formats.workbook import is_workbook, read_workbook
from vidi_tools.errors import InvalidError
from vidi_tools.sources.local import files_under

_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx")


def read_path(path: Path, context: Context) -> Entries:
    """The annotations in a file or a folder. A folder that has none gives its media, by class."""
    if not path.is_dir():
        yield from _read_files([path], context)
        return
    files = files_under(path / "annotations/clips" if (path / layout.TAXONOMY).exists() else path)
    read = list(_read_files((f for f in files if f.suffix.lower() in _SUFFIXES), context))
    if not any(isinstance(item, Entry) for item in read):
        # Beside media, a file that is no annotation file is a download's sidecar, and no fault.
        read = list(read_class_folders(path, files, context.taxonomy)) or read
    if not files or not (read or any(file.suffix.lower() in _SUFFIXES for file in files)):
        message = "this folder has no annotation file, video or image."
        read = [InvalidError("unreadable", message, str(path))]
    yield from read


def _read_files(paths: Iterable[Path], context: Context) -> Entries:
    for path in paths:
        try:
            yield from _read(read_annotation_file(path, str(path)), str(path), context)
        except InvalidError as fault:
            yield fault


def _read(data: bytes, name: str, context: Context) -> Entries:
    """Content decides, not the file's name."""
    if is_workbook(data):
        return read_workbook(data, name)
    opening = decode_text(data[:8192]).lstrip()
    if opening.startswith("{") or opening[:1] + opening[1:].lstrip()[:1] in ("[{", "[]", "[["):
        return read_json(decode_text(data), name, context)
    if via.CSV_MARK in opening:
        return via.read_csv(decode_text(data), name)
    return read_csv(data, name)
