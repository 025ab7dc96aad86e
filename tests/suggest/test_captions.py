"""Text in a picture is erased before SigLIP sees it, and the scene is left alone."""

import cv2
import numpy as np
import pytest

from tests import networks
from vidi_tools.models.captions import erase_text
from vidi_tools.models.siglip import Siglip

SIDE = 224


def scene(seed):
    """Return a picture of soft patches of colour."""
    patches = np.random.default_rng(seed).integers(70, 150, (6, 6, 3), np.uint8)
    return cv2.resize(patches, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def captioned(picture, origin, scale, colour=(255, 255, 255)):
    font = cv2.FONT_HERSHEY_DUPLEX
    return cv2.putText(picture.copy(), "CAR CRASH", origin, font, scale, colour, 1, cv2.LINE_AA)


def difference(picture, other):
    return cv2.norm(picture, other, cv2.NORM_L1)


@pytest.mark.parametrize("colour", [(255, 255, 255), (0, 0, 0), (255, 255, 0), (175, 175, 175)])
def test_a_caption_is_erased_wherever_it_is(colour):
    rng = np.random.default_rng(0)
    for seed in range(8):
        picture = scene(seed)
        origin = (int(rng.integers(0, 80)), int(rng.integers(20, SIDE)))
        with_text = captioned(picture, origin, rng.uniform(0.35, 0.7), colour)
        assert difference(erase_text(with_text), picture) < 0.2 * difference(with_text, picture)


def test_a_scene_without_text_is_unchanged():
    with_pole = cv2.line(scene(0), (100, 20), (104, 200), (255, 255, 255), 3)
    with_car = cv2.rectangle(scene(1), (60, 100), (110, 120), (200, 0, 0), cv2.FILLED)
    for picture in with_pole, with_car, np.zeros((8, 8, 3), np.uint8):
        assert np.array_equal(erase_text(picture), picture)


def test_a_caption_does_not_reach_the_model(tmp_path):
    encoder = Siglip(tmp_path, str(networks.tiny_siglip(tmp_path / "siglip")))
    blank = np.full((SIDE, SIDE, 3), 60, np.uint8)
    plain, with_text = encoder.embed_pictures([blank, captioned(blank, (4, 120), 1.2)])
    assert np.allclose(plain, with_text, atol=0.005)
