"""The interface between a baseline and the rest of vidi.

A baseline is a subclass of `ClipBaseline` or `SequenceBaseline` in a module of `bench.baselines`.
Its class attributes and class methods declare what it needs, and an instance is the model of one
run. No other code tests a baseline's name.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import ClipData, Example, SequenceExample
from vidi_tools.bench.options import TASK_OPTIONS, BenchOptions, OptionName
from vidi_tools.errors import UsageError
from vidi_tools.jobs import Progress
from vidi_tools.records.taxonomy import Taxonomy

if TYPE_CHECKING:
    from vidi_tools.corpus import Corpus

# What a baseline learns from: video clips and images, satellite sequences, or finished runs.
type InputKind = Literal["clips", "sequences", "runs"]
# The content of a run's notes.json. Each baseline chooses its own keys.
type Notes = dict[str, Any]
# Hyperparameters by name, as values that JSON can hold.
type Settings = dict[str, Any]
# The note in which a softmax model gives the highest score that each class can be expected to get.
# Detection scales its default thresholds by it.
SCORE_CEILINGS_NOTE = "sure"


@dataclass(frozen=True)
class RunContext:
    """Everything that a baseline is told about its run."""

    options: BenchOptions  # with the baseline's defaults filled in
    classes: Sequence[str]  # in the order of the score columns
    taxonomy: Taxonomy
    corpus_root: Path
    folder: Path  # the run's folder
    progress: Progress

    @property
    def weights_file(self) -> Path:
        """The file in which a baseline stores what it has learnt."""
        return self.folder / "model.safetensors"


class Baseline[Item](ABC):
    """A method that learns to score examples of the type `Item`."""

    name: ClassVar[str]  # as in `vidi bench NAME`
    summary: ClassVar[str]  # one line for `vidi bench --help`
    # Raise it when a change to the code would give another result, so that runs are made anew.
    version: ClassVar[int] = 1
    input_kind: ClassVar[InputKind]
    required_extras: ClassVar[tuple[str, ...]]  # the optional installs that it needs

    def __init__(self, context: RunContext) -> None:
        self.context = context

    @abstractmethod
    def fit(self, train: Sequence[Item], val: Sequence[Item]) -> Notes:
        """Learn from the training examples, and return notes on what was learnt.

        `val` may be empty. A baseline on clips also writes its weights into the run's folder, and
        returns whatever else its `load` needs.
        """

    @abstractmethod
    def scores(self, examples: Sequence[Item]) -> Array:
        """Return scores from 0 to 1, with the shape (examples, classes)."""


class SequenceBaseline(Baseline[SequenceExample]):
    """A baseline that says whether a satellite sequence is flooded.

    Its only class is `flooded`, and a score of 0.5 or more means yes. The note `setting` is
    reported as the hyperparameters that it chose.
    """

    input_kind = "sequences"
    required_extras: ClassVar[tuple[str, ...]] = ("satellite",)


class ClipBaseline(Baseline[Example]):
    """A baseline that labels video clips and images.

    A subclass sets `name` and `summary`, and implements `fit`, `load` and `scores`. Everything else
    has a default.
    """

    input_kind: ClassVar[InputKind] = "clips"
    required_extras: ClassVar[tuple[str, ...]] = ("models",)
    # The options that its command offers, besides those that all baselines on clips take.
    options: ClassVar[tuple[OptionName, ...]] = TASK_OPTIONS
    # The pretrained networks that it uses, by their names on the Hugging Face Hub.
    default_weights: ClassVar[tuple[str, ...]] = ()
    weights_notice: ClassVar[str] = ""  # shown whenever the default weights are used
    weights_hint: ClassVar[str] = ""  # added to the error if the default weights cannot be found
    default_frames: ClassVar[int | None] = None  # per clip; None if there is no choice of frames
    default_image_frames: ClassVar[int] = 1  # the same, for a corpus that has only images
    max_training_clips: ClassVar[int | None] = None
    # Whether `load_data` always sets a binary task of its own, in place of the corpus's classes.
    has_own_target: ClassVar[bool] = False
    supports_torchrun: ClassVar[bool] = False
    # Whether a run stores its whole network, and so outlives a change to the pretrained weights.
    stores_all_weights: ClassVar[bool] = False
    reads_text: ClassVar[bool] = False  # whether titles and descriptions affect its result
    is_quick: ClassVar[bool] = False  # whether to recommend it where another would be too slow

    @classmethod
    def load_data(cls, corpus: Corpus, options: BenchOptions, progress: Progress) -> ClipData:
        """Return the split's examples, labelled for the task that the baseline is to learn."""
        from vidi_tools.bench.data.tasks import load_task

        return load_task(corpus, options, progress)

    @classmethod
    def check_options(cls, options: BenchOptions) -> None:
        """Raise UsageError if the options, before defaults are filled in, do not suit it."""
        if not cls.default_weights and (options.weights or options.frames):
            raise UsageError(f"`{cls.name}` has no network, so it takes no --weights or --frames.")

    @classmethod
    def with_defaults(cls, options: BenchOptions, data: ClipData) -> BenchOptions:
        """Return the options with the baseline's frames and weights where the user gave none."""
        only_images = all(example.is_image for example in data.examples)
        default_frames = cls.default_image_frames if only_images else cls.default_frames
        return replace(
            options,
            frames=options.frames or default_frames,
            weights=options.weights or ",".join(cls.default_weights),
        )

    @classmethod
    def training_settings(cls, options: BenchOptions, data: ClipData) -> Settings:
        """Return the hyperparameters of a run on `data`. They are hashed into its folder's name."""
        return {}

    @classmethod
    def feature_versions(cls) -> dict[str, int]:
        """Return the version of each method whose cached output the model reads, by its name."""
        return {}

    @classmethod
    def other_inputs(cls, corpus: Corpus, classes: Sequence[str]) -> list[object]:
        """Return what decides the result besides the options, the weights and the examples.

        The `repr` of the list is hashed into the name of the run's folder.
        """
        return []

    @classmethod
    def weight_names(cls, options: BenchOptions) -> list[str]:
        """Return the name or folder of each pretrained network that `options.weights` gives."""
        if not options.weights:
            return []
        if len(cls.default_weights) > 1:
            return [name for name in options.weights.split(",") if name]
        return [options.weights]  # A folder's name may have a comma.

    @classmethod
    def is_binary(cls, options: BenchOptions) -> bool:
        """Return whether the task is to tell one class from everything else."""
        return bool(options.target) or cls.has_own_target

    @abstractmethod
    def load(self, notes: Notes) -> None:
        """Restore the model of a finished run, from its folder and the notes of `fit`."""

    def open_set_scores(self, examples: Sequence[Example]) -> Array:
        """Return scores as `scores` does, for footage that may show none of the classes."""
        return self.scores(examples)

    def variant_scores(self, examples: Sequence[Example]) -> dict[str, Array]:
        """Return the scores of the model's parts or other heads by name, to be reported too."""
        return {}

    def targets(self, examples: Sequence[Example]) -> Array:
        """Return whether each example has each class, with the shape (examples, classes)."""
        from vidi_tools.bench.data.labels import multi_hot

        return multi_hot([example.labels for example in examples], self.context.classes)
