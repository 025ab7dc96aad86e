"""Our TimeSformer computes what transformers' models do."""

import pytest
import torch
import transformers

from tests import networks
from vidi_tools.models.backbones import Blueprint, Classifier
from vidi_tools.models.hub import find_weights


def our_classifier(kind, folder, frames):
    weights = find_weights(str(folder))
    return Classifier(Blueprint.read(kind, weights), frames, 2, weights).eval()


@pytest.mark.parametrize(("kind", "frames"), [("vit", 1), ("timesformer", 1), ("timesformer", 8)])
def test_from_a_vit_one_frame_gives_its_features(tmp_path, kind, frames):
    folder, pixels = networks.tiny_vit(tmp_path), torch.randn(3, 3, 32, 32)
    expected = transformers.ViTModel.from_pretrained(folder)(pixels).last_hidden_state[:, 0]
    got = our_classifier(kind, folder, frames).backbone(
        pixels[:, None].expand(-1, frames, -1, -1, -1)
    )
    torch.testing.assert_close(got, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("frames", [8, 1])
def test_equal_weights_give_transformers_logits(tmp_path, frames):
    folder, pixels = networks.tiny_timesformer(tmp_path), torch.randn(3, frames, 3, 32, 32)
    theirs = transformers.TimesformerForVideoClassification.from_pretrained(folder)
    theirs.config.num_frames = frames
    got = theirs.classifier(our_classifier("timesformer", folder, frames).backbone(pixels))
    torch.testing.assert_close(got, theirs(pixels).logits, atol=1e-4, rtol=1e-4)
