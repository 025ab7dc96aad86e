"""Small corpora of generated clips, whose classes a model can learn."""

from itertools import product

import av
import cv2
import numpy as np

from tests.comparisons import mark_as_compared
from tests.conftest import new_corpus
from vidi_tools import api

SIDE = 40
COLOURS = {"fog": (150, 150, 150), "flooded": (40, 70, 190), "wildfire": (210, 70, 30)}


def write(path, frames, sound=None):
    if len(frames) == 1:
        cv2.imwrite(str(path := path.with_suffix(".png")), frames[0][..., ::-1])
        return path
    with av.open(str(path), "w") as file:
        stream = file.add_stream("libx264", 8, {"preset": "ultrafast", "crf": "15"})
        stream.cctx.width, stream.cctx.height = frames[0].shape[1::-1]
        if sound is not None:
            voice = file.add_stream("aac", 16_000, layout="mono")
            samples = av.AudioFrame.from_ndarray(sound[None].astype("f4"), "flt", "mono")
            samples.sample_rate = 16_000
            file.mux([*voice.encode(samples), *voice.encode()])
        for frame in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        file.mux(stream.encode())
    return path


def coloured(label, chance, count=16):
    """The class is the colour, which any one frame shows."""
    picture = COLOURS[label] + chance.normal(0, 15, 3) + chance.normal(0, 20, (SIDE, SIDE + 16, 1))
    return [picture.clip(0, 255).astype("u1")] * count


def photographed(label, chance):
    return coloured(label, chance, 1)


def moving(label, chance):
    """Both classes look alike at the middle. In fog the light stays; in wildfire it grows."""
    picture = chance.uniform(100, 150) + chance.normal(0, 10, (SIDE, SIDE + 16, 3))
    slope = 12 * (label == "wildfire")
    return [(picture + slope * (n - 8)).clip(0, 255).astype("u1") for n in range(16)]


def build(folder, draw, labels, each, hum=lambda label, chance: None):
    """A fetched corpus of `each` clips a class, split 60/10/30."""
    vidi, chance = new_corpus(folder / "corpus"), np.random.default_rng(0)
    rows = []
    for label, n in product(labels, range(each)):
        path = write(folder / f"{label}{n}.mp4", draw(label, chance), hum(label, chance))
        rows.append(f"{path},,,{label},{['en', 'tr'][n % 2]}")
    vidi.load(*rows)
    vidi("fetch")
    mark_as_compared(api.Corpus.open(vidi.root))  # Each stands for a video of its own.
    vidi("split", "--ratios", "60/10/30")
    return vidi


def shuffle_labels(vidi):
    """Deal the labels out evenly within each part and class, so that nothing predicts them."""
    corpus, clips = api.Corpus.open(vidi.root), vidi.clips()
    labels = sorted({clip["labels"][0] for clip in clips})
    ordered = sorted(clips, key=lambda clip: (clip["split"], clip["labels"], clip["id"]))
    for number, label in enumerate(labels):
        ids = [clip["id"] for clip in ordered[number :: len(labels)]]
        api.label(corpus, api.Change(labels=[label]), ids)
