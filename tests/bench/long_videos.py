"""Generated videos in which the class changes at known times."""

import numpy as np

from tests import scenes


def write_long_video(path, *stretches):
    rng = np.random.default_rng(len(path.name) + sum(path.name.encode()))
    frames = [f for label, seconds in stretches for f in scenes.coloured(label, rng, 8 * seconds)]
    return scenes.write(path, frames)
