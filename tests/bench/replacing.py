"""Put other footage in a clip's file, as fetching it from another copy does."""

from pathlib import Path

import numpy as np

from tests import scenes


def replace_footage(file, label, same_size=True):
    """Overwrite an MP4 file, in place, with coarse blocks in the colour of a class."""
    path = Path(file)
    old_size = path.stat().st_size
    rng = np.random.default_rng(list(path.name.encode()))
    blocks = scenes.COLOURS[label] + rng.integers(-15, 15, (5, 7, 1))
    picture = blocks.repeat(8, axis=0).repeat(8, axis=1).astype("u1")
    scenes.write(path, [picture] * 16)
    if same_size:
        padding = old_size - path.stat().st_size
        with path.open("ab") as mp4:
            mp4.write((padding.to_bytes(4) + b"free").ljust(padding, b"\0"))  # Players skip it.
    assert (path.stat().st_size == old_size) == same_size
