"""What every recipe is given, and what it must do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from numpy.typing import NDArray

from vidi_tools.bench.data import Example
from vidi_tools.bench.options import BenchOptions
from vidi_tools.jobs import Progress
from vidi_tools.records.taxonomy import Taxonomy

WEIGHTS_FILE = "model.safetensors"


@dataclass(frozen=True)
class Setting:
    """One run's circumstances. The options have their defaults filled in."""

    options: BenchOptions
    classes: Sequence[str]
    taxonomy: Taxonomy
    caches: Path  # the folder under which they lie
    folder: Path
    progress: Progress


class Learner(Protocol):
    """A model, made from a `Setting`."""

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> dict[str, Any]:
        """Learn, and write the weights. Returns what `load` needs, and anything else of note."""

    def load(self, notes: dict[str, Any]) -> None:
        """Become the model of a finished run."""

    def scores(self, examples: Sequence[Example]) -> NDArray[Any]:
        """For each clip and class, a score from 0 to 1."""
