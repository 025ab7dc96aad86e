"""What every recipe is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from vidi_tools.bench.data import Example, truth_of
from vidi_tools.bench.options import MODELS, BenchOptions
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


class Learner(ABC):
    """A model, made from a `Setting`."""

    most_clips = 10**9  # that it can train on

    def __init__(self, setting: Setting) -> None:
        self.setting = setting

    @abstractmethod
    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> dict[str, Any]:
        """Learn, and write the weights. Returns what `load` needs, and anything else of note."""

    @abstractmethod
    def load(self, notes: dict[str, Any]) -> None:
        """Become the model of a finished run."""

    @abstractmethod
    def scores(self, examples: Sequence[Example]) -> NDArray[Any]:
        """For each clip and class, a score from 0 to 1."""

    def scores_in_the_wild(self, examples: Sequence[Example]) -> NDArray[Any]:
        """The same, for footage that may show none of the classes."""
        return self.scores(examples)

    def variants(self, examples: Sequence[Example]) -> dict[str, NDArray[Any]]:
        """The scores of its parts or other heads, by name, to set beside the headline."""
        return {}

    def truth(self, examples: Sequence[Example]) -> NDArray[Any]:
        """For each clip and class, whether the clip has it."""
        return truth_of([example.labels for example in examples], self.setting.classes)


def learner_for(setting: Setting) -> Learner:
    """The model that the options name. Only its own libraries are loaded."""
    module, name = MODELS[setting.options.model].learner.split(":")
    learner: Learner = getattr(import_module(f"{__package__}.{module}"), name)(setting)
    return learner
