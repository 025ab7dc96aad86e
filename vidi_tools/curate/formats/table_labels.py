"""Read the labels in the rows of a table."""

import json
from contextlib import suppress
from functools import cache
from pathlib import PureWindowsPath

from vidi_tools.curate.formats.column_names import name_key
from vidi_tools.curate.formats.entry import RawLabels, as_text
from vidi_tools.curate.formats.table import FOLDER, Layout, Table
from vidi_tools.curate.resolving import label_names
from vidi_tools.records.taxonomy import Taxonomy, normalise_name


class LabelReader:
    """A reader of the labels in the rows of one table."""

    def __init__(self, table: Table, layout: Layout, taxonomy: Taxonomy) -> None:
        self._table = table
        self._taxonomy = taxonomy
        self._indexes = layout.of("labels")
        self._columns = [index for index in self._indexes if index != FOLDER]
        self._only_index = (
            self._columns[0] if len(self._indexes) == len(self._columns) == 1 else None
        )
        [self._video_index] = layout.of("video")
        # AudioSet's column, whose labels are always joined by commas
        self._is_comma_list = any(
            name_key(table.header[i]) == "positivelabels" for i in self._columns
        )
        self._read_cell = cache(self._labels_in)
        self._lone_labels = cache(self._find_lone_labels)

    def labels(self, row: list[str]) -> RawLabels:
        if self._only_index is not None:
            return self._read_cell(row[self._only_index])
        names: list[str] = []
        for index in self._indexes:
            if index == FOLDER:
                names.append(PureWindowsPath(row[self._video_index]).parent.name)
            else:
                names += label_names(self._taxonomy, self._read_cell(row[index]))
        return tuple(names)

    def rejoin_quoted_list(self, row: list[str]) -> list[str]:
        """Return a row with a quoted list of labels that spans several cells joined into one.

        A spreadsheet spreads AudioSet's list over cells in this way, and keeps the quotes.
        """
        first = self._only_index
        if first is None or first >= len(row) or not row[first].startswith('"'):
            return row
        for last in range(first, len(row)):
            if row[last].endswith('"'):
                labels = ",".join(row[first : last + 1]).strip('"')
                return [*row[:first], labels, *row[last + 1 :]]
        return row

    def _labels_in(self, cell: str) -> RawLabels:
        if cell.startswith(("[", "{")):
            with suppress(ValueError, RecursionError):
                return _labels_in_json(json.loads(cell))
        if "," not in cell or self._taxonomy.find(cell):
            return cell
        parts = [part.strip() for part in cell.split(",")]
        are_paths = all(part.startswith("/") for part in parts)  # ids of an ontology: /m/068hy
        if self._is_comma_list or are_paths or all(map(self._is_class, parts)):
            return ";".join(parts)
        return cell

    def _is_class(self, label: str) -> bool:
        """Return whether a label is a class, or will be one since some row has it by itself."""
        return bool(self._taxonomy.find(label)) or normalise_name(label) in self._lone_labels()

    def _find_lone_labels(self) -> set[str]:
        cells = self._table.distinct_cells(self._columns)
        return {
            normalise_name(name) for cell in cells for name in label_names(self._taxonomy, cell)
        }


def _labels_in_json(value: object) -> tuple[str, ...]:
    """Return the labels in a list, in flags by class, or in lists by category (`category:name`)."""
    if isinstance(value, list):
        return tuple(map(as_text, value))
    if not isinstance(value, dict):
        raise ValueError(value)
    if all(flag in (0, 1) for flag in value.values()):
        return tuple(name for name, flag in value.items() if flag)
    return tuple(
        f"{category}:{as_text(name)}"
        for category, names in value.items()
        for name in (names if isinstance(names, list) else [names])
    )
