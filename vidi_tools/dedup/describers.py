"""The two ways to turn key frames into vectors to search by. Both feed the same comparison."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product

import cv2
import numpy as np

from vidi_tools.dedup.borders import Array
from vidi_tools.dedup.fingerprint import KEY_SIDE, Describe, unit

_CROP = KEY_SIDE * 3 // 4
_CORNERS = (0, KEY_SIDE // 8, KEY_SIDE // 4)
_VIEWS = [(0, 0, KEY_SIDE), *((y, x, _CROP) for y, x in product(_CORNERS, _CORNERS))]
_WAVE_WEIGHTS = np.sqrt(np.add.outer(np.arange(6), np.arange(8)))


def plain(pictures: Array) -> Array:
    """With no model: the coarse light and shade of each picture, and of its likely crops."""
    vectors = []
    for picture, (y, x, side) in product(pictures, _VIEWS):
        view = picture[y : y + side, x : x + side]
        small = cv2.resize(view, (16, 16), interpolation=cv2.INTER_AREA)
        waves = cv2.dct(small[:14])[:6, :8] * _WAVE_WEIGHTS  # The bottom is where tickers are.
        # A mirror turns the sign of the odd waves, so the strongest of them is made positive.
        odd = waves[:, 1::2]
        odd *= np.sign(odd.flat[np.abs(odd).argmax()])
        vectors.append(np.sign(waves) * np.abs(waves) ** 0.7)
    return unit(np.array(vectors, np.float32))


@contextmanager
def learned(weights: str, device: str | None) -> Iterator[Describe]:
    """DINOv2, on the part of each picture that lies between logos and tickers."""
    from vidi_tools.models import dino, hub

    model = dino.Dino(hub.find_weights(weights), device)
    with hub.single_threaded_torch():
        yield lambda pictures: model(pictures[:, KEY_SIDE // 16 :][:, :_CROP])
