"""The networks that `bench` fine-tunes, built from a model's files."""

from dataclasses import dataclass
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from vidi_tools.errors import UsageError, VidiError
from vidi_tools.models.hub import Weights
from vidi_tools.models.timesformer import TimeSformer

_TAKES = {"timesformer": ("timesformer", "vit"), "vit": ("vit",), "resnet": ("resnet",)}


@dataclass(frozen=True)
class Blueprint:
    """All that it takes to build a network again without its first weights."""

    kind: str  # timesformer, vit or resnet
    config: dict[str, Any]
    size: int
    mean: list[float]
    spread: list[float]

    @classmethod
    def read(cls, kind: str, weights: Weights) -> Blueprint:
        """The blueprint of a model's files, which must suit `kind`."""
        import transformers

        stated = dict(weights.config)
        if (found := stated.get("model_type")) not in _TAKES[kind]:
            wanted = " or ".join(_TAKES[kind])
            raise UsageError(
                f"{weights.name} is a {found or 'foreign'} model. Give a {wanted} one."
            )
        stated.pop("drop_path_rate", None)  # The recipe has its own.
        config = transformers.AutoConfig.for_model(**stated).to_dict()
        divided = config.get("attention_type", "divided_space_time") == "divided_space_time"
        if kind != "resnet" and not (divided and config["hidden_act"] == "gelu"):
            raise UsageError(f"{weights.name} must have divided space-time attention and GELU.")
        kept = {key: value for key, value in config.items() if "label" not in key}
        return cls(kind, kept, config.get("image_size") or weights.size, *weights.pixels)


class ResNet(nn.Module):
    """transformers' ResNet, whose features are the most of each over a clip's frames."""

    places = 49

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network, self.width = network, network.config.hidden_sizes[-1]

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = self.network(pixels.flatten(0, 1)).pooler_output
        return features.view(*pixels.shape[:2], -1).amax(1)


class Classifier(nn.Module):
    """From levels of 0 to 1, as (clips, frames, 3, size, size), to one logit for each class."""

    mean: Tensor
    spread: Tensor

    def __init__(self, plan: Blueprint, frames: int, classes: int, weights: Weights | None) -> None:
        """With no `weights`, the caller loads those of a finished run."""
        super().__init__()
        self.backbone = (
            _resnet(plan, weights) if plan.kind == "resnet" else _transformer(plan, frames, weights)
        )
        self.head = nn.Linear(self.backbone.width, classes)
        nn.init.normal_(self.head.weight, std=0.02)
        for name, values in ("mean", plan.mean), ("spread", plan.spread):
            self.register_buffer(name, torch.tensor(values)[:, None, None])

    def forward(self, pixels: Tensor) -> Tensor:
        logits: Tensor = self.head(self.features(pixels))
        return logits

    def features(self, pixels: Tensor) -> Tensor:
        """What the head sees."""
        features: Tensor = self.backbone((pixels - self.mean) / self.spread)
        return features


def _resnet(plan: Blueprint, weights: Weights | None) -> ResNet:
    from transformers import ResNetConfig, ResNetModel

    kind: Any = ResNetModel
    return ResNet(weights.load(kind) if weights else kind(ResNetConfig.from_dict(plan.config)))


def _transformer(plan: Blueprint, frames: int, weights: Weights | None) -> TimeSformer:
    network = TimeSformer(plan.config, frames if plan.kind == "timesformer" else None)
    if weights:
        state: dict[str, Tensor] = {}
        try:
            for path in weights.folder.glob("*.safetensors"):
                state |= load_file(path)
            state = state or torch.load(
                weights.folder / "pytorch_model.bin", "cpu", weights_only=True
            )
            network.start_from(state)
        except Exception as error:  # The two file readers' errors have no common base.
            cause = " ".join(str(error).split())[:200]
            raise VidiError(f"{weights.name} does not hold this model's weights: {cause}") from None
    return network
