"""Generated shots whose colour says what they show, and in which the camera pans."""

import numpy as np

from tests import scenes

FPS = 8  # as `scenes.write` encodes
FLOOD = scenes.COLOURS["flooded"]
FIRE = scenes.COLOURS["wildfire"]
STUDIO = (255, 255, 0)
_HEIGHT = 108
_WIDTH = 144


def take(colours, seed=0):
    """One shot, with a colour for each frame."""
    rng = np.random.default_rng([seed, len(colours), *map(int, colours[0])])
    blocks = rng.normal(0, 20, (_HEIGHT // 6, (_WIDTH + len(colours)) // 6 + 1, 1))
    texture = blocks.repeat(6, 0).repeat(6, 1)
    return [
        (texture[:, n : n + _WIDTH] + colour).clip(0, 255).astype("u1")
        for n, colour in enumerate(colours)
    ]


def film(colour, seconds, seed=0):
    return take([colour] * (FPS * seconds), seed)


def still(colour, seconds):
    return take([colour]) * (FPS * seconds)


def black(seconds):
    return [np.zeros((_HEIGHT, _WIDTH, 3), "u1")] * (FPS * seconds)


def write(path, *shots):
    return scenes.write(path, [frame for shot in shots for frame in shot])


def spans(clips):
    """The labels and the rounded times of listed clips."""
    return [(*clip["labels"], round(clip["start"]), round(clip["end"])) for clip in clips]
