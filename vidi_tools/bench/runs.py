"""A run's folder: what was done, with which clips, and what came of it."""

import csv
import hashlib
import json
import platform
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import numpy as np

from vidi_tools.bench.metrics import Predictions
from vidi_tools.corpus.store.tables import as_csv
from vidi_tools.corpus.store.text_files import read_json
from vidi_tools.errors import UsageError
from vidi_tools.fileio.atomic import write_atomically
from vidi_tools.records.cells import escape_formula, parse_text

RUNS = "runs"
_FACTS = ["id", "labels", "group", "lang"]


@dataclass(frozen=True)
class Run:
    """result.json comes last."""

    folder: Path

    @classmethod
    def of(cls, root: Path, model: str, record: object) -> Self:
        """The folder that the same model and record always get."""
        return cls(root / RUNS / f"{model}-{hashlib.sha256(repr(record).encode()).hexdigest()[:8]}")

    @classmethod
    def finished(cls, root: Path, name: Path | str) -> Self:
        """The run in a folder, or of that name under runs/."""
        for folder in Path(name), root / name, root / RUNS / name:
            if (folder / "result.json").is_file() and (folder / "run.json").is_file():
                return cls(folder.resolve())
        raise UsageError(f"{name} is no finished run. Give a folder that `vidi bench` printed.")

    def read(self, name: str) -> Any:
        """One of its JSON files, or None."""
        path = self.folder / f"{name}.json"
        return read_json(path) if path.exists() else None

    def write(self, name: str, content: Any) -> None:
        """Replace one of its JSON files."""
        write_atomically(self.folder / f"{name}.json", json.dumps(content, indent=1).encode())

    def predictions(self, part: str) -> Predictions:
        """The stored scores of `val` or `test`."""
        with (self.folder / f"{part}.csv").open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        ids, labels, groups, langs = (
            [parse_text(row[n]) for row in rows] for n in range(len(_FACTS))
        )
        scores = np.array([row[len(_FACTS) :] for row in rows], float)
        classes = list(map(parse_text, header[len(_FACTS) :]))
        return Predictions(
            ids, [tuple(cell.split(";")) for cell in labels], groups, langs, classes, scores
        )

    def validation(self) -> Predictions | None:
        """The stored scores of `val`, if the split has any."""
        return self.predictions("val") if (self.folder / "val.csv").exists() else None

    def save_predictions(self, part: str, each: Predictions) -> None:
        """One row a clip, and one column a class."""
        facts = zip(each.ids, map(";".join, each.labels), each.groups, each.langs, strict=True)
        rows = (
            [*map(escape_formula, row), *scores]
            for row, scores in zip(facts, each.scores.tolist(), strict=True)
        )
        text = as_csv([[*_FACTS, *map(escape_formula, each.classes)], *rows])
        write_atomically(self.folder / f"{part}.csv", text.encode())


def versions() -> dict[str, str]:
    """Of what decides a result."""
    packages = ["vidi-tools", "torch", "transformers", "numpy", "av"]
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in packages
    }
