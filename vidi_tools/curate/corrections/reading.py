"""Recognise a file of corrections, and hand it to the reader of its kind."""

from collections.abc import Iterator
from pathlib import Path

from vidi_tools.corpus.store.csv_sheets import find_table, read_sheet
from vidi_tools.corpus.store.decoding import decode_detected
from vidi_tools.corpus.store.text_files import read_annotation_file
from vidi_tools.curate.corrections import table
from vidi_tools.curate.corrections.correction import CorrectionItem
from vidi_tools.curate.corrections.cvat import read_cvat
from vidi_tools.curate.corrections.label_studio import read_label_studio
from vidi_tools.curate.formats.cvat_xml import is_cvat
from vidi_tools.curate.formats.workbook import is_workbook, load_visible_worksheets
from vidi_tools.errors import InvalidError
from vidi_tools.records.taxonomy import Taxonomy


def read_corrections(path: Path, taxonomy: Taxonomy, fps: float | None) -> list[CorrectionItem]:
    """Return a correction or an error for each clip of a file, or one error for all of it."""
    name = str(path)
    if not path.is_file():
        message = "this is not a file. Give the table, or the files that the tool exported."
        return [InvalidError("unreadable", message, name)]
    try:
        items = list(_read_by_content(read_annotation_file(path, name), name, taxonomy, fps))
    except InvalidError as error:
        return [error]
    return items or [InvalidError("unreadable", "this has no row or task with a clip's id.", name)]


def _read_by_content(
    data: bytes, name: str, taxonomy: Taxonomy, fps: float | None
) -> Iterator[CorrectionItem]:
    if is_cvat(data):
        return read_cvat(data, name, fps)
    if is_workbook(data):
        return _read_workbook(data, name, taxonomy)
    text = decode_detected(data, name)
    if text.lstrip().startswith(("[", "{")):
        return read_label_studio(text, name)
    sheet = read_sheet(text.encode(), name, table.COLUMNS, table.REQUIRED_COLUMNS)
    return table.read_table(sheet, taxonomy)


def _read_workbook(data: bytes, name: str, taxonomy: Taxonomy) -> Iterator[CorrectionItem]:
    for title, lines in load_visible_worksheets(data, name).items():
        try:
            sheet = find_table(lines, f"{name} [{title}]", table.COLUMNS, table.REQUIRED_COLUMNS)
        except InvalidError as error:
            if error.rule != "unreadable":  # A sheet with no ids holds something else.
                raise
        else:
            yield from table.read_table(sheet, taxonomy)
