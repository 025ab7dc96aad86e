"""Read corrections from a table that has the clips' ids."""

from collections.abc import Iterator, Mapping

from vidi_tools.corpus.store.csv_sheets import Sheet
from vidi_tools.curate.corrections.correction import Correction, CorrectionItem
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import parse_reference, split_labels
from vidi_tools.records.tasks import TABLE_COLUMNS
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import parse_time

COLUMNS = TABLE_COLUMNS
REQUIRED_COLUMNS = ("id",)
_EDITABLE_COLUMNS = ("start", "end", "labels", "status")
_COLUMNS_OF_AN_EXPORT = ("watch", "media")


def read_table(sheet: Sheet, taxonomy: Taxonomy) -> Iterator[CorrectionItem]:
    """Yield a correction or an error for each row. A column that is absent changes nothing."""
    _check_header(sheet)
    for line, row in sheet.lines:
        try:
            yield _read_row(sheet.cells(line, row), taxonomy, sheet.name, line)
        except InvalidError as error:
            yield error.at(sheet.name, line)


def _check_header(sheet: Sheet) -> None:
    header = set(sheet.header)
    if header.isdisjoint(_EDITABLE_COLUMNS):
        message = f"this table has none of the columns {', '.join(_EDITABLE_COLUMNS)}. Add one."
        raise InvalidError("columns", message, sheet.name)
    if "version" not in header and not header.isdisjoint(_COLUMNS_OF_AN_EXPORT):
        message = "the column `version` is gone, so old rows could undo newer edits. Restore it."
        raise InvalidError("columns", message, sheet.name)
    # The edits in a column whose name was changed would be lost without a word.
    missing = [column for column in _EDITABLE_COLUMNS if column not in header]
    unknown = sorted(header.difference(COLUMNS))
    if "version" in header and missing and unknown:
        message = f"there is a column {unknown[0][:40]!r} and none named {missing[0]}. Rename it."
        raise InvalidError("columns", message, sheet.name)


def _read_row(cells: Mapping[str, str], taxonomy: Taxonomy, name: str, line: int) -> Correction:
    if not cells["id"]:
        raise InvalidError(
            "id", "this row has no id. Add a new clip by importing without --update."
        )
    if cells.get("version") == "":
        raise InvalidError(
            "version", "this row has no version. Copy the whole row from the export."
        )
    return Correction(
        file=name,
        line=line,
        id=parse_reference(cells["id"]),
        version=cells["version"].lower() if "version" in cells else None,
        video=cells.get("video") or None,
        start=parse_time(cells.get("start", "")),
        end=parse_time(cells.get("end", "")),
        labels=tuple(split_labels(taxonomy, cells["labels"])) if "labels" in cells else None,
        status=cells.get("status") or None,
    )
