"""The baselines, and the options that they take."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from vidi_tools import models
from vidi_tools.errors import UsageError


class Model(NamedTuple):
    """A baseline: where its `Learner` is, and its defaults."""

    learner: str  # module:class, in this package
    weights: str
    frames: int
    summary: str


KINETICS = "facebook/timesformer-base-finetuned-k400"
MODELS = {
    "timesformer": Model(
        "finetune:FineTuner", KINETICS, 8, "Fine-tune TimeSformer, as in the paper."
    ),
    "vit": Model(
        "finetune:FineTuner",
        "google/vit-base-patch16-384",
        1,
        "Fine-tune ViT-B/16 on middle frames.",
    ),
    "resnet18": Model(
        "finetune:FineTuner", "microsoft/resnet-18", 1, "Fine-tune ResNet-18 on middle frames."
    ),
    "probe": Model(
        "probe:Probe",
        models.SIGLIP,
        models.SIGLIP_FRAMES,
        "Fit a small head on a frozen SigLIP 2. Quick on a laptop.",
    ),
}


@dataclass(frozen=True)
class BenchOptions:
    """The options of `vidi bench MODEL`. None is the model's default."""

    model: str
    split: str = "default"
    fold: int | None = None
    seed: int = 0
    epochs: int | None = None
    frames: int | None = None
    weights: str | None = None
    sampling: Literal["spread", "original"] = "spread"
    rate: float | None = None
    batch: int | None = None
    flip: bool = True
    zero_shot: bool = False
    device: str | None = None

    def with_defaults(self, only_images: bool) -> "BenchOptions":
        """The same, with its frames and weights filled in."""
        if self.model not in MODELS:
            raise UsageError(f"there is no model {self.model!r}. Use one of: {', '.join(MODELS)}.")
        model = MODELS[self.model]
        if self.zero_shot and self.model != "probe":
            raise UsageError("only `probe` can be run with no training.")
        if self.model == "vit" and (self.frames or 1) > 1:
            raise UsageError(
                "a ViT sees one frame. For more, run `timesformer` with its --weights."
            )
        frames = self.frames or (1 if only_images and self.model != "probe" else model.frames)
        return replace(self, frames=frames, weights=self.weights or model.weights)
