"""Turn key frames into vectors to search by: with DINOv2, or with no model at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import cv2
import numpy as np

from vidi_tools.dedup.arrays import Array, resize, unit_rows
from vidi_tools.dedup.inventory import PLAIN

PICTURE_SIDE = 112
_CROP_SIDE = PICTURE_SIDE * 3 // 4
_CROP = slice(PICTURE_SIDE // 8, PICTURE_SIDE // 8 + _CROP_SIDE)
# Finer waves are fainter, so they get more weight. The mean level gets none.
_WAVE_WEIGHTS = np.sqrt(np.add.outer(np.arange(6), np.arange(8)))

# From square grey pictures, of levels 0 to 255, to the same number of unit vectors for each.
type Embed = Callable[[Array], Array]


def method_version(method: str) -> str:
    """Return a name for a method that changes whenever its model's weights do."""
    if method == PLAIN:
        return PLAIN
    from vidi_tools.models.hub import find_weights

    weights = find_weights(method)
    return f"{weights.name.rsplit('/')[-1]} {weights.revision}"


@contextmanager
def embedder(method: str, device: str | None = None) -> Iterator[Embed]:
    """Yield the function for `PLAIN`, or for the DINOv2 whose name or folder is `method`."""
    if method == PLAIN:
        yield embed_plainly
        return
    from vidi_tools.models import devices, dino, hub

    model = dino.Dino(hub.find_weights(method), device)
    top = PICTURE_SIDE // 16  # From below the logos to above the tickers.
    with devices.single_threaded_torch():
        yield lambda pictures: model(pictures[:, top : top + _CROP_SIDE])


def embed_plainly(pictures: Array) -> Array:
    """Return two vectors for each picture: the light and shade of the whole, and of its middle."""
    parts = [part for picture in pictures for part in (picture, picture[_CROP, _CROP])]
    return unit_rows(np.array([_coarse_waves(part) for part in parts], np.float32))


def _coarse_waves(picture: Array) -> Array:
    """Return the lowest 6 by 8 terms of a picture's cosine transform, which a mirror keeps."""
    above_ticker = resize(picture, (16, 16))[:14]
    waves: Array = cv2.dct(above_ticker)[:6, :8] * _WAVE_WEIGHTS
    # A mirror turns the sign of the odd terms, so the strongest of them is made positive.
    odd = waves[:, 1::2]
    odd *= np.sign(odd.flat[np.abs(odd).argmax()])
    softened: Array = np.abs(waves) ** 0.7  # or a few strong terms would outvote the rest
    return np.asarray(np.sign(waves) * softened)
