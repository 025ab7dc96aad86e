"""Read someone's predictions, from a CSV file or from arrays, into one table of scores."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.corpus.store.csv_sheets import Sheet, read_sheet
from vidi_tools.corpus.store.decoding import decode_detected
from vidi_tools.corpus.store.text_files import read_annotation_file
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.records.cells import parse_reference, parse_text, split_labels
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_SHAPES = "The columns are `id` and one for each class, or `id,label,score`, or `id,label`."
# These describe a clip, and are passed over. `column 1` is the unnamed index that pandas writes.
_DESCRIPTIVE_COLUMNS = ("video", "start", "end", "lang", "group", "split", "status", "column 1")
_MAX_QUOTED = 40  # characters of a cell that an error repeats


@dataclass(frozen=True)
class ScoreTable:
    """The scores of some clips, in which no id and no class is repeated."""

    ids: list[str]
    classes: list[str]  # by the taxonomy's names
    scores: Array  # (clips, classes); NaN where none was given
    file: str = ""  # empty for arrays
    lines: Sequence[int] = ()  # the first line of each clip in that file


def table_from_arrays(
    taxonomy: Taxonomy, scores: ArrayLike, ids: Sequence[str], classes: Sequence[str]
) -> ScoreTable:
    """Return the table of an array with the shape (ids, classes), or raise an error at a fault."""
    try:
        values = np.asarray(scores, dtype=float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UsageError(f"the scores are not an array of numbers: {error}") from None
    shape = (len(ids), len(classes))
    if values.shape != shape:
        raise UsageError(
            f"the scores have the shape {values.shape}. Give {shape}: a row for each id, and a "
            "column for each class."
        )
    clip_ids = [parse_reference(str(clip_id)) for clip_id in ids]
    names = _resolve_columns(taxonomy, [str(name) for name in classes])
    if repeated := _first_repeat(clip_ids):
        raise InvalidError("duplicate", f"clip {repeated} has two rows of scores. Keep one.")
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        raise _not_a_score_error(str(values[row, column]), clip_ids[row], names[column])
    return ScoreTable(clip_ids, names, values)


def read_score_table(taxonomy: Taxonomy, path: Path) -> ScoreTable:
    """Return the table in a CSV file of any of the three shapes, or raise an error at a fault."""
    name = str(path)
    if not path.is_file():
        raise UsageError(f"there is no file {name}. Give a CSV file of predictions.")
    text = decode_detected(read_annotation_file(path, name), name)
    known_columns = ["id", "labels", "score", *_DESCRIPTIVE_COLUMNS, *taxonomy.classes, NEGATIVE]
    sheet = read_sheet(text.encode(), name, known_columns, required=["id"])
    try:
        class_of_column = _class_columns(taxonomy, sheet)
    except InvalidError as error:
        raise error.at(name, sheet.header_line) from None

    scores_of_clip: dict[str, dict[str, float]] = {}
    first_lines: dict[str, int] = {}
    for line, row in sheet.lines:
        cells = sheet.cells(line, row)
        try:
            clip_id = parse_reference(cells["id"])
            first_line = first_lines.setdefault(clip_id, line)
            scores = scores_of_clip.setdefault(clip_id, {})
            for label, cell in _score_cells(taxonomy, cells, class_of_column):
                if label in scores:
                    raise _second_score_error(clip_id, label, first_line)
                scores[label] = _parse_score(cell, clip_id, label)
        except InvalidError as error:
            raise error.at(name, line) from None

    classes = sorted({label for scores in scores_of_clip.values() for label in scores})
    rows = [[scores.get(label, np.nan) for label in classes] for scores in scores_of_clip.values()]
    values = np.array(rows).reshape(len(rows), len(classes))
    return ScoreTable(list(scores_of_clip), classes, values, name, list(first_lines.values()))


def _class_columns(taxonomy: Taxonomy, sheet: Sheet) -> dict[str, str]:
    """Return the class that each column scores. It is empty if the rows name their classes."""
    passed_over = {"id", "labels", *_DESCRIPTIVE_COLUMNS}
    columns = [column for column in sheet.header if column not in passed_over]
    if any(map(taxonomy.find, columns)):
        # Here `labels` holds the truth, as in a run's own test.csv, and other text is a remark.
        columns = [each for each in columns if taxonomy.find(each) or _has_numbers(sheet, each)]
        return dict(zip(columns, _resolve_columns(taxonomy, columns), strict=True))
    # Another column may hold the real prediction, with the truth in `labels`.
    if unknown := [column for column in columns if column != "score"]:
        raise InvalidError("columns", f"unknown column {unknown[0][:_MAX_QUOTED]!r}. {_SHAPES}")
    if "labels" not in sheet.header:
        raise InvalidError("columns", f"no column holds a class. {_SHAPES}")
    return {}


def _has_numbers(sheet: Sheet, column: str) -> bool:
    index = sheet.header.index(column)
    return any(math.isfinite(_as_number(row[index])) for _, row in sheet.lines if index < len(row))


def _score_cells(
    taxonomy: Taxonomy, cells: dict[str, str], class_of_column: dict[str, str]
) -> Iterator[tuple[str, str]]:
    """Yield each class that a row scores, with its score as text. A bare label scores 1."""
    for column, label in class_of_column.items():
        yield label, cells[column]
    if class_of_column:
        return
    labels = split_labels(taxonomy, cells["labels"])
    if not labels:
        message = f"clip {cells['id']} has no label. Write `none` for no incident."
        raise InvalidError("unknown-label", message)
    for label in labels:
        yield _resolve_class(taxonomy, label), cells.get("score", "1")


def _resolve_columns(taxonomy: Taxonomy, columns: Sequence[str]) -> list[str]:
    classes = [_resolve_class(taxonomy, parse_text(column)) for column in columns]
    if repeated := _first_repeat(classes):
        raise InvalidError("duplicate", f"two columns score the class {repeated!r}. Keep one.")
    return classes


def _resolve_class(taxonomy: Taxonomy, label: str) -> str:
    if name := taxonomy.find(label):
        return name
    nearest = taxonomy.nearest(label)
    advice = f"Did you mean {nearest!r}?" if nearest else "Use the names in taxonomy.toml."
    raise InvalidError("unknown-label", f"unknown class {label[:_MAX_QUOTED]!r}. {advice}")


def _as_number(cell: str) -> float:
    """Return the number in a cell, which may have a decimal comma or an exponent, or else NaN."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan


def _parse_score(cell: str, clip_id: str, label: str) -> float:
    score = _as_number(cell)
    if not math.isfinite(score):
        raise _not_a_score_error(cell, clip_id, label)
    return score


def _first_repeat(names: Sequence[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def _not_a_score_error(text: str, clip_id: str, label: str) -> InvalidError:
    message = (
        f"clip {clip_id} has {text[:_MAX_QUOTED]!r} as its score for {label}. Give a finite "
        "number such as 0.5, or leave the clip out to count it as a miss."
    )
    return InvalidError("number", message)


def _second_score_error(clip_id: str, label: str, first_line: int) -> InvalidError:
    message = (
        f"clip {clip_id}, first seen on line {first_line}, is scored twice for {label}. Keep one "
        "row, or take the mean."
    )
    return InvalidError("duplicate", message)
