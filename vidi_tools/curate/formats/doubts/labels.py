"""Doubts about which columns of a table hold the labels."""

import re
import string
from functools import partial

from vidi_tools.curate.formats.column_names import columns_named_for, name_key, words_of
from vidi_tools.curate.formats.doubts.columns import LABEL_WORDS, Columns
from vidi_tools.curate.formats.table import FOLDER, is_most
from vidi_tools.records.cells import split_labels

_NAME_WORDS = {"name", "names", "text", "type", "id", "ids", "index", "idx"}


def check_labels(columns: Columns) -> None:
    """Doubt missing labels, and numbers for labels, if a column looks like the classes."""
    layout = columns.layout
    if "labels" in columns.options.columns:
        return
    if labels := layout.of("labels"):
        if (names := _names_of_numbers(columns, labels[0])) is not None:
            layout.columns["labels"] = [names]
            columns.doubts.append(
                f"{columns.describe(labels)} holds numbers, and {columns.describe([names])} "
                "looks like their names."
            )
    elif not columns.options.labels and (guess := _guess_labels(columns)) is not None:
        layout.columns["labels"] = [guess]
        layout.columns["group"] = [index for index in layout.of("group") if index != guess]
        if not columns.is_guessed:
            name = columns.describe([guess])
            columns.doubts.append(f"No column is named as the labels, but {name} looks like them.")


def check_other_labels(columns: Columns) -> None:
    """Doubt a table that has numbered columns, such as `label 2`, beside its labels."""
    labels = columns.layout.of("labels")
    if "labels" in columns.options.columns or not columns.table.has_header or not labels:
        return
    stem = name_key(columns.table.header[labels[0]]).rstrip(string.digits)
    pattern = re.compile(rf"{re.escape(stem)}\d")
    if others := [
        i for i in columns.unused() if pattern.fullmatch(name_key(columns.table.header[i]))
    ]:
        columns.layout.columns["labels"] += others
        columns.doubts.append(f"These look like further labels: {columns.describe(others)}.")


def _names_of_numbers(columns: Columns, labels: int) -> int | None:
    """Return the column that names the classes, if the column `labels` holds only numbers.

    That has one name for each number, or else is itself named as the labels. The numbers may
    then be something else, such as 1 and -1 for whether the class is there.
    """
    numbers = set(columns.cells(labels))
    if not columns.are_whole([labels]) or any(map(columns.options.taxonomy.find, numbers)):
        return None
    repeats = len(numbers) < len(columns.cells(labels))
    twins = [
        index
        for index in columns.unused()
        if (repeats or columns.has_word(index, {"text", "name", *LABEL_WORDS}))
        and columns.holds_names(index)
        and len({(row[labels], row[index]) for row in columns.table.sample}) == len(numbers)
        and len(set(columns.cells(index))) == len(numbers)
    ]
    header = columns.table.header
    rivals = [
        index
        for index in columns.unused()
        if columns_named_for("labels", [header[index]]) and columns.holds_names(index)
    ]
    return min(twins or rivals, key=lambda index: len(header[index]), default=None)


def _guess_labels(columns: Columns) -> int | None:
    groups = [] if "group" in columns.options.columns else columns.layout.of("group")
    candidates = [index for index in [*columns.unused(), *groups] if columns.cells(index)]
    for index in candidates:
        if is_most(map(partial(_names_classes, columns), set(columns.cells(index)))):
            return index
    named = [index for index in candidates if _is_named_like_labels(columns, index)]
    if named or not columns.is_guessed or columns.table.has_header:
        return next(iter([index for index in named if columns.holds_names(index)] or named), None)
    if texts := [index for index in candidates if columns.holds_names(index)]:
        return texts[0]
    videos = columns.cells(columns.layout.of("video")[0])
    if all("/" in video and "://" not in video for video in videos):
        return FOLDER
    return next(iter(candidates), None)


def _is_named_like_labels(columns: Columns, index: int) -> bool:
    """Return True for a name such as `verb` or `action_id`, but not for `label_origin`."""
    words = words_of(columns.table.header[index])
    nouns = [word for word in words if word not in _NAME_WORDS and not word.isdigit()]
    return bool(nouns) and nouns[-1] in LABEL_WORDS


def _names_classes(columns: Columns, cell: str) -> bool:
    taxonomy = columns.options.taxonomy
    return any(taxonomy.find(label) in taxonomy.classes for label in split_labels(taxonomy, cell))
