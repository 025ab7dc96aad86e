"""The baselines, and the options that they take."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from vidi_tools import models
from vidi_tools.errors import UsageError


class Model(NamedTuple):
    """A baseline: where its `Learner` is, and its defaults."""

    learner: str  # module:class, in this package
    summary: str
    weights: tuple[str, ...] = ()
    frames: int | None = None  # None: it has no choice of frames
    is_tuned: bool = False  # whether it fine-tunes a network


KINETICS, FUSE, FLOOD_LEVEL = "facebook/timesformer-base-finetuned-k400", "fuse", "flood-level"
_RESNET, _TUNER = "microsoft/resnet-18", "finetune:FineTuner"
MODELS = {
    "timesformer": Model(_TUNER, "Fine-tune TimeSformer, as in the paper.", (KINETICS,), 8, True),
    "vit": Model(
        _TUNER, "Fine-tune ViT-B/16 on middle frames.", ("google/vit-base-patch16-384",), 1, True
    ),
    "resnet18": Model(_TUNER, "Fine-tune ResNet-18 on middle frames.", (_RESNET,), 1, True),
    "probe": Model(
        "probe:Probe",
        "Fit a small head on a frozen SigLIP 2. Quick on a laptop.",
        (models.SIGLIP,),
        models.SIGLIP_FRAMES,
    ),
    "devnet": Model(
        "devnet:DevNet", "Fine-tune a CNN that is pooled over key frames.", (_RESNET,), 8, True
    ),
    "fusion": Model("fused:Fusion", "Stills, motion and sound: each alone, and fused."),
    "ensemble": Model(
        "fused:Ensemble",
        "SVMs on several pretrained networks, and their fusions.",
        ("microsoft/resnet-50", "facebook/dinov2-small", "google/vit-base-patch16-224"),
        2,
    ),
    "text": Model("words:Words", "A bag of words on titles and descriptions."),
    FLOOD_LEVEL: Model(
        "flood_level:FloodLevel",
        "Is someone standing in water above the knee?",
        (models.SIGLIP, "hustvl/yolos-small", "usyd-community/vitpose-base-simple"),
        1,
    ),
    FUSE: Model("fuse:Blend", "Fuse finished runs, with weights that are learnt on validation."),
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
    target: str | None = None
    windows: bool = False
    device: str | None = None

    @property
    def all_weights(self) -> list[str]:
        """A model that has several networks takes their names with commas between."""
        is_several = len(MODELS[self.model].weights) > 1
        return list(filter(None, (self.weights or "").split(",") if is_several else [self.weights]))

    @property
    def is_binary(self) -> bool:
        """Whether the task is one class against the rest."""
        return bool(self.target) or self.model == FLOOD_LEVEL

    def with_defaults(self, only_images: bool) -> BenchOptions:
        """The same, with its frames and weights filled in."""
        if self.model not in MODELS or self.model == FUSE:
            names = ", ".join(name for name in MODELS if name != FUSE)
            raise UsageError(f"there is no model {self.model!r}. Use one of: {names}.")
        model = MODELS[self.model]
        if self.zero_shot and self.model != "probe":
            raise UsageError("only `probe` can be run with no training.")
        if not model.weights and (self.weights or self.frames):
            raise UsageError(
                f"`{self.model}` has no network, so it takes no --weights or --frames."
            )
        if self.model == "vit" and (self.frames or 1) > 1:
            raise UsageError(
                "a ViT sees one frame. For more, run `timesformer` with its --weights."
            )
        frames = self.frames or (1 if only_images and self.model != "probe" else model.frames)
        filled = replace(self, frames=frames, weights=self.weights or ",".join(model.weights))
        if self.model == FLOOD_LEVEL and len(filled.all_weights) != len(model.weights):
            raise UsageError(
                "--weights takes a SigLIP, a detector and a ViTPose, with commas between."
            )
        return filled
