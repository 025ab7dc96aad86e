"""Build the classifiers that `bench` fine-tunes: a pretrained backbone with a linear head.

A backbone turns a clip's pixels into one feature vector. It has two attributes: `width`, the length
of that vector, and `places`, the number of positions in the feature map of one frame.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from vidi_tools.errors import UsageError, VidiError
from vidi_tools.models.hub import TORCH_WEIGHTS_FILE, Weights
from vidi_tools.models.preprocessing import Preprocessing
from vidi_tools.models.timesformer import TimeSformer
from vidi_tools.models.timesformer_weights import load_pretrained

if TYPE_CHECKING:
    from vidi_tools.models.hub_backbone import HubBackbone

# For each kind of backbone, the types of pretrained model that it can start from.
_ACCEPTED_MODEL_TYPES = {
    "timesformer": ("timesformer", "vit"),
    "vit": ("vit",),
    "resnet": ("resnet",),
}
_MAX_CAUSE_CHARACTERS = 200


@dataclass(frozen=True)
class Blueprint:
    """All that it takes to build a classifier again without the pretrained model's files.

    Runs store it under the names of its fields.
    """

    kind: str  # timesformer, vit, resnet, or transformers for any classifier of that library
    config: dict[str, Any]  # The pretrained model's configuration, in the terms of transformers.
    size: int  # The side of the input pictures, in pixels.
    mean: list[float]  # Of the R, G and B levels, on a scale of 0 to 1.
    spread: list[float]  # Their standard deviation.
    crop_share: float = 1.0  # These three are as in `models.preprocessing`.
    is_stretched: bool = False
    is_bgr: bool = False

    @classmethod
    def read(cls, kind: str, weights: Weights, frames: int = 1) -> Self:
        """Return the blueprint of a `kind` of backbone. Raise UsageError if `weights` is unfit."""
        if kind == "transformers":
            return cls._of_any_classifier(weights, frames)
        _check_model_type(kind, weights)
        config = _config_with_defaults(weights)
        if kind != "resnet":
            _check_transformer_config(config, weights)
        normalisation = weights.normalisation
        return cls(
            kind=kind,
            config=_without_classes(config),
            size=config.get("image_size") or weights.image_size,
            mean=normalisation.mean,
            spread=normalisation.std,
        )

    @classmethod
    def _of_any_classifier(cls, weights: Weights, frames: int) -> Self:
        from vidi_tools.models.hub_backbone import classifier_config

        config = classifier_config(weights, frames)
        preprocessing = Preprocessing.read(weights)
        return cls(
            kind="transformers",
            config=_without_classes(config),
            size=preprocessing.size,
            mean=preprocessing.mean,
            spread=preprocessing.std,
            crop_share=preprocessing.framing.crop_share,
            is_stretched=preprocessing.framing.is_stretched,
            is_bgr=preprocessing.is_bgr,
        )


def _without_classes(config: dict[str, Any]) -> dict[str, Any]:
    """Return a configuration without the pretrained model's own classes, which are not needed."""
    return {key: value for key, value in config.items() if "label" not in key}


def _check_model_type(kind: str, weights: Weights) -> None:
    model_type = weights.config.get("model_type")
    if model_type not in _ACCEPTED_MODEL_TYPES[kind]:
        accepted = " or ".join(_ACCEPTED_MODEL_TYPES[kind])
        raise UsageError(
            f"{weights.name} is a {model_type or 'foreign'} model. Give a {accepted} one."
        )


def _config_with_defaults(weights: Weights) -> dict[str, Any]:
    """Return a model's configuration, with the defaults of transformers for what it leaves out."""
    import transformers

    stated = dict(weights.config)
    stated.pop("drop_path_rate", None)  # The recipe has its own.
    config: dict[str, Any] = transformers.AutoConfig.for_model(**stated).to_dict()
    return config


def _check_transformer_config(config: dict[str, Any], weights: Weights) -> None:
    """Raise UsageError for a variant that our `TimeSformer` does not implement."""
    attention_type = config.get("attention_type", "divided_space_time")  # A ViT states none.
    if attention_type != "divided_space_time" or config["hidden_act"] != "gelu":
        raise UsageError(f"{weights.name} must have divided space-time attention and GELU.")


class ResNet(nn.Module):
    """A backbone that runs the ResNet of transformers on each frame, and max-pools over time."""

    places = 7 * 7  # The last feature map, for pictures of 224 pixels.

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        self.width = network.config.hidden_sizes[-1]

    def forward(self, pixels: Tensor) -> Tensor:
        """Return (clips, width) features for (clips, frames, 3, size, size) pixels."""
        clips, frames = pixels.shape[:2]
        frame_features: Tensor = self.network(pixels.flatten(0, 1)).pooler_output
        return frame_features.view(clips, frames, -1).amax(dim=1)


class Classifier(nn.Module):
    """A backbone and a linear head. It takes (clips, frames, 3, size, size) levels from 0 to 1."""

    mean: Tensor
    spread: Tensor

    def __init__(
        self, blueprint: Blueprint, frames: int, classes: int, weights: Weights | None
    ) -> None:
        """Build the network. Without `weights`, the caller is to load a finished run's state."""
        super().__init__()
        self.backbone = _build_backbone(blueprint, frames, weights)
        self._is_bgr = blueprint.is_bgr
        self.head = nn.Linear(self.backbone.width, classes)
        nn.init.normal_(self.head.weight, std=0.02)
        self.register_buffer("mean", torch.tensor(blueprint.mean)[:, None, None])
        self.register_buffer("spread", torch.tensor(blueprint.spread)[:, None, None])

    def forward(self, pixels: Tensor) -> Tensor:
        """Return the logits, as (clips, classes), in float32 even under autocast.

        bfloat16 has so few digits that many clips' logits would tie.
        """
        features = self.features(pixels)
        with torch.autocast(pixels.device.type, enabled=False):
            logits: Tensor = self.head(features.float())
        return logits

    def features(self, pixels: Tensor) -> Tensor:
        """Return the backbone's features, as (clips, width)."""
        if self._is_bgr:
            pixels = pixels.flip(2)
        features: Tensor = self.backbone((pixels - self.mean) / self.spread)
        return features


def _build_backbone(
    blueprint: Blueprint, frames: int, weights: Weights | None
) -> HubBackbone | ResNet | TimeSformer:
    if blueprint.kind == "transformers":
        from vidi_tools.models.hub_backbone import build_hub_backbone

        return build_hub_backbone(blueprint.config, blueprint.size, frames, weights)
    if blueprint.kind == "resnet":
        return _build_resnet(blueprint, weights)
    has_temporal_attention = blueprint.kind == "timesformer"
    network = TimeSformer(blueprint.config, frames if has_temporal_attention else None)
    if weights:
        try:
            load_pretrained(network, _read_tensors(weights.folder))
        except Exception as error:  # The two file readers' errors have no common base.
            cause = " ".join(str(error).split())[:_MAX_CAUSE_CHARACTERS]
            raise VidiError(f"{weights.name} does not hold this model's weights: {cause}") from None
    return network


def _build_resnet(blueprint: Blueprint, weights: Weights | None) -> ResNet:
    from transformers import ResNetConfig, ResNetModel

    if weights:
        return ResNet(weights.load(ResNetModel).float())
    return ResNet(ResNetModel(ResNetConfig.from_dict(blueprint.config)))


def _read_tensors(folder: Path) -> dict[str, Tensor]:
    """Return the tensors of a model's safetensors files, or else those of its torch file."""
    tensors: dict[str, Tensor] = {}
    for path in folder.glob("*.safetensors"):
        tensors |= load_file(path)
    return tensors or torch.load(folder / TORCH_WEIGHTS_FILE, "cpu", weights_only=True)
