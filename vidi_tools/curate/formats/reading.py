"""Recognise the format of a file or folder, and hand it to the reader of that format."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import filterfalse, islice
from pathlib import Path

from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.csv_sheets import HEADER_SEARCH_LINES, NoHeaderError, no_header_error
from vidi_tools.corpus.store.decoding import (
    ENCODING_RULE,
    decode_as,
    decode_text,
    describe_content,
    detect_encoding,
    is_binary,
)
from vidi_tools.corpus.store.text_files import read_annotation_file
from vidi_tools.curate.formats import via3
from vidi_tools.curate.formats.class_folders import read_class_folders
from vidi_tools.curate.formats.corpus_credits import with_corpus_credits
from vidi_tools.curate.formats.entry import Entry, ReadItem, ReadOptions, Remark
from vidi_tools.curate.formats.exports import is_credits_file, read_export
from vidi_tools.curate.formats.json_files import looks_like_json, read_json
from vidi_tools.curate.formats.table import REQUIRED_COLUMNS
from vidi_tools.curate.formats.table_question import Question
from vidi_tools.curate.formats.tabular import read_text_table
from vidi_tools.curate.formats.tools import read_tool_file
from vidi_tools.curate.formats.workbook import is_workbook, read_workbook
from vidi_tools.curate.local_media import LocalMedia
from vidi_tools.curate.resolving import EntryResolver, label_names
from vidi_tools.errors import InvalidError
from vidi_tools.sources.local import files_under

_ANNOTATION_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx")
# In a folder, files of these kinds are often something else, and are then passed over.
_OPTIONAL_SUFFIXES = (".txt", ".xml", ".eaf")
_SNIFFED_CHARACTERS = 8192  # how much of a file's start decides its format
_MAX_BAD_ROWS_IN_A_ROW = 5000
_LINES_OF_LONG_FILE = 200_000
_GIVEN_UP = "bad-rows"  # the rule of the error for a file with too many bad rows
_ZIP_SIGNATURE = b"PK\x03\x04"
_XML_START = re.compile(r"\s*<[?!\w]")


def read_path(path: Path, options: ReadOptions) -> list[ReadItem]:
    """Return the entries, errors and remarks of an annotation file or of a folder."""
    items = _read_folder(path, options) if path.is_dir() else _read_file(path, options)
    if not options.labels:
        return items
    return [_with_given_labels(item, options) for item in items]


def _with_given_labels(item: ReadItem, options: ReadOptions) -> ReadItem:
    if not isinstance(item, Entry):
        return item
    return replace(item, labels=(*label_names(options.taxonomy, item.labels), *options.labels))


def _read_folder(folder: Path, options: ReadOptions) -> list[ReadItem]:
    """Read a folder's annotation files or, if they give no entry, its media files by class."""
    if not options.columns and (exported := read_export(folder, options)) is not None:
        return exported
    is_corpus = (folder / layout.TAXONOMY).exists()
    files = files_under(folder / "annotations/clips" if is_corpus else folder)
    items: list[ReadItem] = []
    for file in filterfalse(is_credits_file, files):
        if file.suffix.lower() in _ANNOTATION_SUFFIXES:
            items += _read_file(file, options)
        elif file.suffix.lower() in _OPTIONAL_SUFFIXES:
            items += _read_optional_file(file, options)
    if any(map(_shows_annotations, items)) or (items and options.columns):
        return with_corpus_credits(folder, items) if is_corpus else items
    media_items: list[ReadItem] = list(read_class_folders(folder, files, options.taxonomy))
    if any(isinstance(item, Entry) for item in media_items):
        # Beside media, a file that holds no annotations is a download's sidecar, not a fault.
        unread = [item.file for item in items if isinstance(item, Question)]
        remarks = (f"{file} was not read, and the folders give the classes." for file in unread)
        return [*media_items, *map(Remark, remarks)]
    message = "this folder has no annotation file, video or image."
    return items or [*media_items, InvalidError("unreadable", message, str(folder))]


def _shows_annotations(item: ReadItem) -> bool:
    """Return whether an item comes from a file of annotations, be it one that was not read."""
    if isinstance(item, Question):
        return not item.may_be_file_list
    if isinstance(item, InvalidError):
        return item.rule in (_GIVEN_UP, ENCODING_RULE, "columns")
    return isinstance(item, Entry)


def _read_optional_file(path: Path, options: ReadOptions) -> list[ReadItem]:
    """Return the items of a file that may be notes or a sidecar, if it holds annotations."""
    items = _read_file(path, options)
    if path.suffix.lower() == ".txt":
        has_spans = any(isinstance(item, Entry) and (item.start or item.labels) for item in items)
        is_table = has_spans or any(isinstance(item, Question) for item in items)
        return items if is_table or options.columns else []
    return [item for item in items if not isinstance(item, NoHeaderError)]


def _read_file(path: Path, options: ReadOptions) -> list[ReadItem]:
    """Return the items of one file. An error that stops the reading is the last item."""
    name = str(path)
    try:
        data = read_annotation_file(path, name)
    except InvalidError as error:
        return [error]
    if data.count(b"\n") > _LINES_OF_LONG_FILE:
        # Splitting millions of rows takes seconds, which a look at the first ones may spare.
        first_lines = islice(io.BytesIO(data), _MAX_BAD_ROWS_IN_A_ROW + HEADER_SEARCH_LINES)
        match _read_until_hopeless(b"".join(first_lines), name, options):
            case [InvalidError() as refusal] if refusal.rule == _GIVEN_UP:
                return [refusal]
    return _read_until_hopeless(data, name, options)


def _read_until_hopeless(data: bytes, name: str, options: ReadOptions) -> list[ReadItem]:
    """Return the items of a file, or else one error if thousands of rows in a row are bad."""
    items: list[ReadItem] = []
    try:
        for item in _read_by_content(data, name, options):
            items.append(item)
            is_batch_full = len(items) % _MAX_BAD_ROWS_IN_A_ROW == 0
            if is_batch_full and (refusal := _error_if_all_bad(items, options)):
                return [refusal]
    except InvalidError as error:
        items.append(error)
    return items


def _error_if_all_bad(items: list[ReadItem], options: ReadOptions) -> InvalidError | None:
    """Return the error that refuses a whole file, if its last thousands of rows are all bad."""
    local_media = LocalMedia([])
    resolver = EntryResolver(options.taxonomy, local_media)
    errors = []
    for item in items[-_MAX_BAD_ROWS_IN_A_ROW:]:
        if isinstance(item, InvalidError):
            errors.append(item)
        elif isinstance(item, Entry):
            if local_media.path_of(item):
                return None
            try:
                resolver.resolve(replace(item, labels="") if options.add_labels else item)
                return None
            except InvalidError as error:
                errors.append(error.at(item.file, item.line))
    if len(errors) * 2 < _MAX_BAD_ROWS_IN_A_ROW:
        return None  # The others are remarks.
    first = errors[0]
    message = (
        f"{first.message} The next {len(errors) - 1:,} rows are bad too, so vidi stopped reading "
        "this file, and imported nothing from it."
    )
    return InvalidError(_GIVEN_UP, message, first.file, first.line)


def _read_by_content(data: bytes, name: str, options: ReadOptions) -> Iterator[ReadItem]:
    """Read a file with the reader that its content calls for, whatever its suffix."""
    if is_workbook(data):
        yield from read_workbook(data, name, options)
        return
    if data.startswith(b"PK") and (items := read_tool_file(data, name, options)) is not None:
        yield from items  # CVAT hands out a ZIP archive.
        return
    text = ""
    # XML declares its own encoding, and an archive has none. Only a tool's reader takes those.
    is_xml = _XML_START.match(decode_text(data[:_SNIFFED_CHARACTERS]))
    is_plain_text = not is_xml and not data.startswith(_ZIP_SIGNATURE)
    if is_plain_text:
        if not options.encoding and is_binary(data):
            raise no_header_error(name, REQUIRED_COLUMNS, describe_content(data))
        encoding = options.encoding or detect_encoding(data)
        advice = "Retype that character, or give the file's encoding with --encoding."
        text = decode_as(data, encoding, name, advice)
        data = text.encode(errors="replace")
        if not options.encoding and not encoding.startswith("utf"):
            yield Remark(
                f"{name} is not Unicode, and was read as {encoding}. "
                "If its letters come out wrong, give --encoding."
            )
    opening = text[:_SNIFFED_CHARACTERS]
    may_be_from_tool = is_xml or not options.columns  # For ELAN, --columns names a tier.
    if may_be_from_tool and (items := read_tool_file(data, name, options)) is not None:
        yield from items
    elif not is_plain_text:
        raise no_header_error(name, REQUIRED_COLUMNS, describe_content(data))
    elif looks_like_json(opening):
        yield from read_json(text, name, options)
    elif via3.CSV_HEADER_PREFIX in opening and not options.columns:
        yield from via3.read_csv(text, name)
    else:
        yield from read_text_table(text, name, options)
