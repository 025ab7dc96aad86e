"""Read how a pretrained model of transformers wants its pictures and clips prepared.

The processors' files are read here, because the video processors of transformers need torchvision,
and training prepares its frames on the GPU.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vidi_tools.errors import UsageError
from vidi_tools.models.hub import Weights

_DEFAULT_SIDE = 224
_CONVNEXT_UNCROPPED_SIDE = 384  # From this size on, ConvNeXt's processor stretches the picture.
_LEVIT_CROP_SHARE = 224 / 256  # Its processor enlarges the size that its file states.
# These video models have no weights that are tied to the number of frames.
_TYPES_WITH_FREE_FRAME_COUNT = ("timesformer", "videomae", "vjepa2")


class Framing(NamedTuple):
    """The part of a picture that a model sees, which is then scaled to a square."""

    crop_share: float = 1.0  # its side, as a share of the picture's shorter side
    is_stretched: bool = False  # If so, it has that share of both sides, and the picture's shape.

    def crop(self, picture: NDArray[Any], position: float = 0.5) -> NDArray[Any]:
        """Return that part. `position` moves it along the longer side, from 0 at its start to 1."""
        sides = np.array(picture.shape[:2])
        uncropped = sides if self.is_stretched else sides.min().repeat(2)
        height, width = cropped = (self.crop_share * uncropped).round().astype(int)
        top, left = (position * (sides - uncropped)).astype(int) + (uncropped - cropped) // 2
        return picture[top : top + height, left : left + width]


@dataclass(frozen=True)
class Preprocessing:
    """What a model's processor does to a picture."""

    size: int  # the side of the square that the model takes, in pixels
    framing: Framing
    mean: list[float]  # of the model's three channels, on a scale of 0 to 1
    std: list[float]
    is_bgr: bool  # whether blue is the model's first channel

    @classmethod
    def read(cls, weights: Weights) -> Self:
        """Return a model's preprocessing. With no processor, levels are scaled from -1 to 1."""
        processor = _processor_settings(weights) or {"image_mean": 0.5, "image_std": 0.5}
        size, framing = _size_and_framing(processor, vision_config(weights))
        mean, std = _normalisation(processor)
        is_bgr = processor.get("do_flip_channel_order", processor.get("do_flip_channels", False))
        return cls(size, framing, mean, std, is_bgr)


def vision_config(weights: Weights) -> Any:
    """Return the transformers configuration of a model, or of its image or video encoder."""
    config = weights.read_config()
    return getattr(config, "vision_config", config)


def own_frame_count(weights: Weights) -> int | None:
    """Return the number of frames that a video model was trained on, or None for an image model."""
    return getattr(vision_config(weights), "num_frames", None)


def choose_frame_count(weights: Weights, wanted: int | None, image_model_default: int) -> int:
    """Return the frames per clip for a model. Raise UsageError if it cannot take `wanted`."""
    own_count = own_frame_count(weights)
    if own_count is None:
        return wanted or image_model_default
    if wanted is None or wanted == own_count:
        return own_count
    if weights.config.get("model_type") not in _TYPES_WITH_FREE_FRAME_COUNT:
        raise UsageError(f"{weights.name} takes exactly {own_count} frames. Leave out --frames.")
    tubelet_size = getattr(vision_config(weights), "tubelet_size", 1)
    if wanted % tubelet_size:
        raise UsageError(
            f"{weights.name} takes frames {tubelet_size} at a time. Give a multiple of that as "
            "--frames."
        )
    return wanted


def config_for_clips(weights: Weights, frames: int) -> Any:
    """Return a model's transformers configuration, set up to see all of `frames` frames."""
    config = weights.read_config()
    if config.model_type == "videomae":
        config.num_frames = frames  # It computes its position embeddings from this.
    if config.model_type == "vit_mae":
        config.mask_ratio = 0.0  # It would hide random patches.
    return config


def _processor_settings(weights: Weights) -> dict[str, Any]:
    """Return the settings of a model's video processor, or else those of its image processor."""
    combined = weights.read_json("processor_config.json")
    return (
        combined.get("video_processor")
        or weights.read_json("video_preprocessor_config.json")
        or combined.get("image_processor")
        or weights.read_json("preprocessor_config.json")
    )


def _is_of_family(processor: Mapping[str, Any], family: str) -> bool:
    """Return whether a processor's class belongs to a family of models, such as `Levit`."""
    name: str = processor.get("image_processor_type") or processor.get("feature_extractor_type", "")
    return name.startswith(family)


def _size_and_framing(processor: Mapping[str, Any], config: Any) -> tuple[int, Framing]:
    trained_size = getattr(config, "crop_size", None) or getattr(config, "image_size", None)
    size = processor.get("size") or trained_size or _DEFAULT_SIDE
    side = _shorter_side(size)
    crop_side = _shorter_side(processor.get("crop_size") or size)
    if _is_of_family(processor, "Levit"):
        return crop_side, Framing(_LEVIT_CROP_SHARE * crop_side / side)
    if crop_share := processor.get("crop_pct"):
        is_uncropped = "crop_size" not in processor and side >= _CONVNEXT_UNCROPPED_SIDE
        return crop_side, Framing(is_stretched=True) if is_uncropped else Framing(crop_share)
    crops = processor.get("do_center_crop", "crop_size" in processor)
    # Older files give a bare number, which is the shorter side if a crop follows.
    is_stretched = not size.get("shortest_edge") if isinstance(size, dict) else not crops
    if crops:
        return crop_side, Framing(min(crop_side / side, 1.0), is_stretched)
    return side, Framing(is_stretched=is_stretched)


def _shorter_side(size: Any) -> int:
    """Return the least side of a size such as 224, [224, 224] or {"shortest_edge": 224}."""
    sides = [side for side in size.values() if side] if isinstance(size, dict) else size
    return int(np.min(sides))


def _normalisation(processor: Mapping[str, Any]) -> tuple[list[float], list[float]]:
    """Return the one mean and standard deviation that do all of a processor's arithmetic."""
    mean = np.zeros(3)
    std = np.ones(3)
    if processor.get("do_normalize", True) and not _is_of_family(processor, "MobileViT"):
        mean += processor.get("image_mean") or 0
        std *= processor.get("image_std") or 1
    if processor.get("include_top"):  # EfficientNet divides twice.
        std *= processor["image_std"]
    if processor.get("offset") or processor.get("rescale_offset"):  # ViViT subtracts 1 first.
        mean += 1
    factor = processor.get("rescale_factor", 1 / 255) if processor.get("do_rescale", True) else 1
    brightest_level = 255 * factor
    return (mean / brightest_level).tolist(), (std / brightest_level).tolist()
