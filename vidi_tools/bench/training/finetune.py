"""The base class of baselines that fine-tune a whole pretrained network.

Baselines import this module, so it imports torch only inside methods.
"""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, ClassVar, Literal

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.interface import (
    SCORE_CEILINGS_NOTE,
    ClipBaseline,
    Notes,
    RunContext,
    Settings,
)
from vidi_tools.bench.options import TASK_OPTIONS, BenchOptions
from vidi_tools.bench.training import distributed
from vidi_tools.bench.training.recipe import Recipe
from vidi_tools.errors import UsageError

if TYPE_CHECKING:
    from vidi_tools.bench.training.network import ClipNetwork

# Raise it when the sampling, the networks, the schedules or the loop would give another result.
_VERSION = 2
_MIN_STEPS_PER_EPOCH = 16  # A small training set reaches this with smaller batches.
_MIN_BATCH = 4


class FineTunedBaseline(ClipBaseline):
    """A baseline that fine-tunes a network. A subclass gives its architecture and its recipes."""

    options = (*TASK_OPTIONS, "sampling", "rate", "batch", "flip")
    supports_torchrun = True
    stores_all_weights = True

    # The kind of `models.backbones.Blueprint`.
    architecture: ClassVar[Literal["timesformer", "vit", "resnet", "transformers"]]
    video_recipe: ClassVar[Recipe]
    image_recipe: ClassVar[Recipe]  # for a training set that has only images
    test_crops: ClassVar[int] = 1  # the number of crops over which a test clip is averaged

    network: ClipNetwork  # set by `fit` or `load`

    @classmethod
    def training_settings(cls, options: BenchOptions, data: ClipData) -> Settings:
        recipe = cls._choose_recipe(options, data.parts["train"], bool(data.parts["val"]))
        return {
            **asdict(recipe),
            "fine_tuning_version": _VERSION,
            "architecture": cls.architecture,
            "test_crops": cls.test_crops,
        }

    @classmethod
    def feature_versions(cls) -> dict[str, int]:
        from vidi_tools.bench.data import frame_cache

        return {"frames": frame_cache.VERSION}

    def __init__(self, context: RunContext) -> None:
        from vidi_tools.models.devices import pick_device

        super().__init__(context)
        self._device = pick_device(context.options.device)
        if self._device.index is not None and distributed.world_size() > 1:
            raise UsageError(
                f"torchrun picks a device for each process. Use --device {self._device.type}."
            )

    def fit(self, train: Sequence[Example], val: Sequence[Example]) -> Notes:
        from vidi_tools.bench.data.labels import softmax_ceilings
        from vidi_tools.bench.training.network import ClipNetwork
        from vidi_tools.models.backbones import Blueprint
        from vidi_tools.models.hub import find_weights

        pretrained = find_weights(self.context.options.weights or "")
        blueprint = Blueprint.read(self.architecture, pretrained, self.context.options.frames or 1)
        recipe = self._choose_recipe(self.context.options, train, has_validation=bool(val))
        self.network = ClipNetwork(self.context, blueprint, recipe, self._device, pretrained)
        history = self.network.train(train, val)
        self.network.save()
        notes: Notes = {
            "recipe": asdict(recipe),
            "history": history,
            "blueprint": asdict(blueprint),
        }
        if recipe.loss == "ce":
            notes[SCORE_CEILINGS_NOTE] = softmax_ceilings(self.targets(train))
        return notes

    def load(self, notes: Notes) -> None:
        from vidi_tools.bench.training.network import ClipNetwork
        from vidi_tools.models.backbones import Blueprint

        blueprint = Blueprint(**notes["blueprint"])
        self.network = ClipNetwork(self.context, blueprint, Recipe(**notes["recipe"]), self._device)
        self.network.load()

    def scores(self, examples: Sequence[Example]) -> Array:
        return self.network.scores(examples, self.test_crops)

    @classmethod
    def _choose_recipe(
        cls, options: BenchOptions, train: Sequence[Example], has_validation: bool
    ) -> Recipe:
        """Return the baseline's recipe, adapted to the training set and the user's options."""
        only_images = all(example.is_image for example in train)
        recipe = cls.image_recipe if only_images else cls.video_recipe

        small_set_batch = max(len(train) // _MIN_STEPS_PER_EPOCH, _MIN_BATCH)
        wanted_batch = options.batch or min(recipe.batch, small_set_batch)
        batch = min(wanted_batch, len(train))
        processes = distributed.world_size()
        if batch < processes:
            raise UsageError(
                f"a batch needs a clip for each of the {processes} processes. Raise --batch."
            )
        if recipe.schedule == "plateau" and not has_validation:
            recipe = replace(recipe, schedule="steps")
        return replace(
            recipe,
            epochs=options.epochs or recipe.epochs,
            rate=options.rate or recipe.rate,
            batch=batch,
            flips=options.flip,
        )
