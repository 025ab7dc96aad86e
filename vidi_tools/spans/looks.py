"""Decide which moments of a shot the model looks at. Each look takes about a tenth of a second.

It first looks at evenly spaced moments. Then it looks between any two that disagree, until it has
found where the incident starts or ends. A short shot gets one look, or three if it is in doubt.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from vidi_tools.media.novelty import NoveltyFilter
from vidi_tools.spans.sections import Sample

if TYPE_CHECKING:
    from vidi_tools.models.siglip import Vectors
    from vidi_tools.spans.judge import Judge

MIN_RELEVANCE = 0.5  # From here up, a look shows what is sought.
_DOUBTFUL_RELEVANCE = (0.35, 0.8)  # A single picture is often wrong between these.
LOOK_SECONDS = 4.0  # the usual time from one look to the next


@dataclass(frozen=True)
class Look:
    """The model's verdict on one moment of a video."""

    time: float  # in seconds
    relevance: float  # how likely it is to show what is sought, from 0 to 1
    scores: list[float]  # the probability of each class


def look_at_shot(judge: Judge, samples: Sequence[Sample], seconds_apart: float) -> list[Look]:
    """Return looks at a shot, in order of time. `samples` are its frames, a second apart."""
    count = max(int(len(samples) / seconds_apart), 1)
    evenly_spaced = [int((number + 0.5) * len(samples) / count) for number in range(count)]

    looks: dict[int, Look] = {}  # by the number of the sample
    novelty = NoveltyFilter()
    embedding: Vectors = np.empty(0, np.float32)
    for number in evenly_spaced:
        if novelty.is_new(samples[number].picture):
            embedding = judge.embed([samples[number].picture])
        looks[number] = _look(judge, samples[number], embedding)

    if count == 1:
        [look] = looks.values()
        if _DOUBTFUL_RELEVANCE[0] <= look.relevance <= _DOUBTFUL_RELEVANCE[1] and len(samples) > 2:
            ends = judge.embed([samples[0].picture, samples[-1].picture])
            return [_look(judge, samples[evenly_spaced[0]], np.concatenate([embedding, ends]))]

    while undecided := _between_disagreeing(looks):
        for number in undecided:
            looks[number] = _look(judge, samples[number], judge.embed([samples[number].picture]))
    return [looks[number] for number in sorted(looks)]


def _look(judge: Judge, sample: Sample, embeddings: Vectors) -> Look:
    verdict = judge.verdict(embeddings)
    return Look(round(sample.time, 3), verdict.relevance, verdict.scores)


def _between_disagreeing(looks: dict[int, Look]) -> list[int]:
    """Return the middle sample of each gap that has a relevant look on just one side."""
    is_relevant = {number: look.relevance >= MIN_RELEVANCE for number, look in looks.items()}
    return [
        (before + after) // 2
        for before, after in pairwise(sorted(looks))
        if after - before > 2 and is_relevant[before] != is_relevant[after]
    ]
