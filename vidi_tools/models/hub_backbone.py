"""Make a backbone of any video or image classifier that transformers has.

The classifier is kept whole, with its own pooling, apart from the linear layers that give its
logits. It then returns the features that those layers would have read.
"""

from collections.abc import Mapping
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from vidi_tools.errors import UsageError
from vidi_tools.models.hub import Weights, first_line
from vidi_tools.models.preprocessing import config_for_clips

# A classifier is built with this many outputs, by which its last layers are found. It is a prime,
# which no other layer has for a width.
_MARKER_OUTPUTS = 1013
_TYPICAL_PATCH_PIXELS = 16


class HubBackbone(nn.Module):
    """A classifier of transformers without its last layer.

    A video model sees a clip's frames together. An image model's features of them are averaged.
    """

    def __init__(self, classifier: Any, size: int) -> None:
        super().__init__()
        self.network = classifier
        self.places = max(size // _TYPICAL_PATCH_PIXELS, 1) ** 2  # an estimate
        self._is_video_model = _is_video_classifier(classifier.config)
        for name in _last_layer_names(classifier):  # A distilled model averages two.
            self.width: int = classifier.get_submodule(name).in_features
            classifier.set_submodule(name, nn.Identity())

    def forward(self, pixels: Tensor) -> Tensor:
        """Return (clips, width) features for (clips, frames, 3, size, size) pixels."""
        if self._is_video_model:
            features: Tensor = self.network(pixels).logits
            return features
        frame_features: Tensor = self.network(pixels.flatten(0, 1)).logits
        return frame_features.view(*pixels.shape[:2], -1).mean(dim=1)


def classifier_config(weights: Weights, frames: int) -> dict[str, Any]:
    """Return a model's configuration. Raise UsageError if transformers has no classifier for it."""
    config = config_for_clips(weights, frames)
    is_image_classifier = type(config) in transformers.MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING
    if not is_image_classifier and not _is_video_classifier(config):
        raise UsageError(
            f"{weights.name} is a {config.model_type} model, for which transformers has no video "
            "or image classifier. If it is an encoder, give it to `vidi bench probe`."
        )
    settings: dict[str, Any] = config.to_dict()
    return settings


def build_hub_backbone(
    settings: Mapping[str, Any], size: int, frames: int, weights: Weights | None
) -> HubBackbone:
    """Return the backbone of a `classifier_config`, with random values if there are no weights."""
    config = transformers.AutoConfig.for_model(**settings)
    config.num_labels = _MARKER_OUTPUTS
    auto_class: Any = transformers.AutoModelForImageClassification
    if _is_video_classifier(config):
        auto_class = transformers.AutoModelForVideoClassification
    if not weights:
        return HubBackbone(auto_class.from_config(config, dtype=torch.float32), size)

    classifier, unloaded_names = weights.load_partly(
        auto_class, config=config, dtype=torch.float32, ignore_mismatched_sizes=True
    )
    weights.refuse_unloaded(_in_encoder(classifier, unloaded_names))
    backbone = HubBackbone(classifier, size)
    _try_one_clip(backbone, torch.zeros(1, frames, 3, size, size), weights)
    return backbone


def _is_video_classifier(config: Any) -> bool:
    return type(config) in transformers.MODEL_FOR_VIDEO_CLASSIFICATION_MAPPING


def _last_layer_names(classifier: nn.Module) -> list[str]:
    return [
        name
        for name, layer in classifier.named_modules()
        if isinstance(layer, nn.Linear) and layer.out_features == _MARKER_OUTPUTS
    ]


def _in_encoder(classifier: nn.Module, tensor_names: set[str]) -> list[str]:
    """Return those names that belong to the encoder, which must not start from random values.

    What lies on top of it may be new, as it is for a model that was never trained to classify.
    """
    head_parts = {name.partition(".")[0] for name in _last_layer_names(classifier)}
    encoder_parts = {
        name
        for name, child in classifier.named_children()
        if isinstance(child, transformers.PreTrainedModel)
    } or {name for name, _ in classifier.named_children()} - head_parts
    return [name for name in tensor_names if name.partition(".")[0] in encoder_parts]


def _try_one_clip(backbone: HubBackbone, pixels: Tensor, weights: Weights) -> None:
    """Raise UsageError if a backbone cannot take these pixels, before any clip is decoded."""
    try:
        with torch.no_grad():
            backbone.eval()(pixels).view(1, backbone.width)
    except Exception as error:  # Each kind of model fails in its own way.
        raise UsageError(
            f"{weights.name} cannot classify frames of {pixels.shape[-1]} pixels square: "
            f"{first_line(error)} Check its processor's file, or give another model."
        ) from None
