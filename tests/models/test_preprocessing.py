"""Any model of transformers gets the pixels that its own processor gives, and keeps its weights."""

import numpy as np
import pytest
import torch
import transformers

from tests import networks
from vidi_tools.models.backbones import Blueprint, Classifier
from vidi_tools.models.encoder import ClipEncoder
from vidi_tools.models.hub import find_weights
from vidi_tools.models.preprocessing import Framing, Preprocessing

# Red rises to the right and green downwards, so that a wrong crop or order of channels shows.
ROWS, COLUMNS = np.mgrid[0:255:300j, 0:255:480j]
PICTURE = np.dstack([COLUMNS, ROWS, np.full_like(ROWS, 60)]).astype("u1")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("ViTImageProcessorPil", {}),
        ("VideoMAEImageProcessorPil", {}),
        ("VivitImageProcessor", {}),
        ("ConvNextImageProcessorPil", {}),
        ("ConvNextImageProcessorPil", {"size": {"shortest_edge": 224}}),
        ("BitImageProcessorPil", {"size": {"shortest_edge": 256}}),
        ("CLIPImageProcessorPil", {}),
        ("DeiTImageProcessorPil", {}),
        ("EfficientNetImageProcessorPil", {}),
        ("LevitImageProcessorPil", {}),
        ("MobileViTImageProcessorPil", {"size": {"shortest_edge": 288}}),
        ("PoolFormerImageProcessorPil", {}),
    ],
)
def test_the_pixels_are_those_of_the_real_processor(tmp_path, name, settings):
    processor = getattr(transformers, name)(**settings)
    processor.save_pretrained(tmp_path)
    transformers.ViTConfig().save_pretrained(tmp_path)
    expected = processor([PICTURE], return_tensors="pt").pixel_values.squeeze()
    [pixels] = ClipEncoder(tmp_path, str(tmp_path))._pixels([PICTURE])
    assert pixels.shape == expected.shape
    assert (pixels - expected).abs().max() < 0.015 * (expected.max() - expected.min())


def test_a_video_processor_s_file_comes_first(tmp_path):
    transformers.VJEPA2Config().save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text('{"size": 224}')
    (tmp_path / "video_preprocessor_config.json").write_text(
        '{"size": {"shortest_edge": 292}, "crop_size": {"height": 256, "width": 256},'
        '"do_center_crop": true, "image_mean": [0.1, 0.2, 0.3], "image_std": [1, 1, 2]}'
    )
    expected = Preprocessing(256, Framing(256 / 292), [0.1, 0.2, 0.3], [1, 1, 2], is_bgr=False)
    assert Preprocessing.read(find_weights(str(tmp_path))) == expected


@pytest.mark.parametrize("kind", ["videomae", "vivit", "convnext"])
def test_with_its_old_last_layer_a_backbone_gives_the_model_s_logits(tmp_path, kind):
    class_name, _ = networks.HUB_MODELS[kind]
    theirs = getattr(transformers, class_name).from_pretrained(
        networks.tiny_hub_model(kind, tmp_path)
    )
    networks.disturb(theirs).save_pretrained(tmp_path)
    frames = 1 if kind == "convnext" else networks.VIDEO_FRAMES
    weights = find_weights(str(tmp_path))
    ours = Classifier(Blueprint.read("transformers", weights, frames), frames, 5, weights).eval()
    pixels = torch.randn(2, frames, 3, 32, 32)
    expected = theirs(pixels.squeeze(1)).logits
    torch.testing.assert_close(theirs.classifier(ours.backbone(pixels)), expected)
