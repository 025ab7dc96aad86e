"""Read and write the files in a run's folder.

run.json says what the run was made from (a `RunRecord`), and notes.json holds its baseline's notes.
val.csv and test.csv hold its predictions. result.json holds its metrics; it is written last, so it
marks the run as finished.
"""

import csv
import hashlib
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from vidi_tools.bench.runs.predictions import Predictions
from vidi_tools.corpus.store.layout import RESCORED, RUNS
from vidi_tools.corpus.store.tables import as_csv
from vidi_tools.corpus.store.text_files import read_json
from vidi_tools.errors import UsageError
from vidi_tools.fileio.atomic import write_atomically
from vidi_tools.records.cells import escape_formula, parse_text

type JsonName = Literal["run", "notes", "result"]

CHECKPOINT_FILE = "checkpoint.pt"  # exists only while a network is being trained
_LOCK_FILE = ".lock"
_HASH_DIGITS = 8
_CLIP_COLUMNS = ["id", "labels", "group", "lang"]  # A column for each class follows them.


@dataclass(frozen=True)
class Run:
    """The folder of one run, finished or not."""

    folder: Path

    @classmethod
    def for_inputs(cls, corpus_root: Path, baseline_name: str, inputs: object) -> Self:
        """Return the run runs/NAME-HASH, whose hash is that of `repr(inputs)`."""
        digest = hashlib.sha256(repr(inputs).encode()).hexdigest()
        return cls(corpus_root / RUNS / f"{baseline_name}-{digest[:_HASH_DIGITS]}")

    @classmethod
    def find_finished(cls, corpus_root: Path, name: Path | str) -> Self:
        """Return the finished run at a path, at a path in the corpus, or with a name in runs/."""
        for folder in Path(name), corpus_root / name, corpus_root / RUNS / name:
            if (folder / "result.json").is_file() and (folder / "run.json").is_file():
                return cls(folder.resolve())
        raise UsageError(f"{name} is no finished run. Give a folder that `vidi bench` printed.")

    @classmethod
    def all_finished(cls, corpus_root: Path) -> list[Self]:
        """Return the finished runs under runs/, sorted by name."""
        return [cls(path.parent) for path in sorted((corpus_root / RUNS).glob("*/result.json"))]

    @property
    def rescored(self) -> Run:
        """The subfolder for the result of scoring this run again. It has no run.json."""
        return Run(self.folder / RESCORED)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Make the folder and hold its lock. If the block stores nothing, remove the folder."""
        import filelock

        self.folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self.folder / _LOCK_FILE):
            try:
                yield
            finally:
                self._remove_if_unused()

    def _remove_if_unused(self) -> None:
        with suppress(OSError):  # runs/ stays if it holds another run.
            if [path.name for path in self.folder.iterdir()] == [_LOCK_FILE]:
                (self.folder / _LOCK_FILE).unlink()
                self.folder.rmdir()
                self.folder.parent.rmdir()

    def read_json(self, name: JsonName) -> Any:
        """Return the content of NAME.json, or None if the file does not exist."""
        path = self.folder / f"{name}.json"
        return read_json(path) if path.exists() else None

    def write_json(self, name: JsonName, content: object) -> None:
        write_atomically(self.folder / f"{name}.json", json.dumps(content, indent=1).encode())

    def predictions(self, part: str) -> Predictions:
        """Return the stored predictions on `val` or `test`."""
        with (self.folder / f"{part}.csv").open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)

        def column(name: str) -> list[str]:
            index = _CLIP_COLUMNS.index(name)
            return [parse_text(row[index]) for row in rows]

        first_score = len(_CLIP_COLUMNS)
        return Predictions(
            ids=column("id"),
            labels=[tuple(cell.split(";")) for cell in column("labels")],
            groups=column("group"),
            langs=column("lang"),
            classes=[parse_text(cell) for cell in header[first_score:]],
            scores=np.array([[float(cell or "nan") for cell in row[first_score:]] for row in rows]),
        )

    def validation_predictions(self) -> Predictions | None:
        """Return the stored predictions on `val`, or None if the run had no validation clips."""
        return self.predictions("val") if (self.folder / "val.csv").exists() else None

    def save_predictions(self, part: str, predictions: Predictions) -> None:
        """Write PART.csv, with a row for each clip and a column for each class."""
        rows = [[*_CLIP_COLUMNS, *map(escape_formula, predictions.classes)]]
        for index, scores in enumerate(predictions.scores.tolist()):
            cells = [
                predictions.ids[index],
                ";".join(predictions.labels[index]),
                predictions.groups[index],
                predictions.langs[index],
            ]
            score_cells = ["" if math.isnan(score) else score for score in scores]
            rows.append([*map(escape_formula, cells), *score_cells])
        write_atomically(self.folder / f"{part}.csv", as_csv(rows).encode())
