"""Order proposals so that the next verdict teaches the most. This is pool-based active learning.

A clip's priority is the product of three factors:

- how unsure its scores are, once the verdicts so far have corrected them;
- how few verdicts its likely classes have;
- how unlike it is to the clips that are judged, or that come before it.

Nothing here reads the corpus or runs a model.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

type Matrix = NDArray[np.float32]
type Indices = NDArray[np.intp]

_SHORTLIST_BEST = 750  # clips with the highest priority before any correction
_SHORTLIST_SAMPLE = 250  # clips from the rest, among which verdicts may reveal confident mistakes
_SPREAD_CLIPS = 200  # The page asks for the queue again long before it has shown this many.
_RIDGE_PENALTY = 1.0
_MIN_UNCERTAINTY = 0.02  # It lets the other two factors order the clips that seem certain.
_MIN_NOVELTY = 0.01
_MIN_SCORE = 1e-4
_ALIKE = 0.5  # Clips are alike from this similarity up, as two of one source always are.
_PRIORITY_DECIMALS = 6  # Rounding errors must not reorder clips that are equal.


@dataclass(frozen=True)
class ClipFeatures:
    """What is known of some clips before anyone has judged them."""

    scores: Matrix  # the probability of each class, as (clips, classes)
    embeddings: Matrix  # as (clips, features). A clip that has none has zeros.
    sources: Indices  # a number that is the same for the clips of one source

    def __getitem__(self, rows: slice) -> ClipFeatures:
        return ClipFeatures(self.scores[rows], self.embeddings[rows], self.sources[rows])


@dataclass(frozen=True)
class Verdicts:
    """Some judged clips, and their labels."""

    clips: ClipFeatures
    targets: NDArray[np.bool_]  # as (clips, classes). A clip that teaches nothing has no class.


def shortlist(scores: Matrix, class_counts: Matrix) -> Indices:
    """Return the clips that are worth ranking, as rising row numbers of `scores`.

    This bounds the work, and the number of embeddings to read, in a corpus of any size.
    """
    uncertainty = 1 - scores.max(axis=1) + _MIN_UNCERTAINTY
    best_first = np.argsort(-uncertainty * _rarity(scores, class_counts), kind="stable")
    best, rest = np.split(best_first, [_SHORTLIST_BEST])
    step = max(1, len(rest) // _SHORTLIST_SAMPLE)
    return np.sort(np.concatenate([best, rest[::step]]))


def rank(proposals: ClipFeatures, verdicts: Verdicts, class_counts: Matrix) -> list[int]:
    """Return the row numbers of `proposals`, the most useful first. Equals keep their order.

    `class_counts` is the number of judged clips of each class, in the whole corpus.
    """
    proposals, verdicts = _centred(proposals, verdicts)
    scores = _corrected_scores(proposals, verdicts)
    uncertainty = _uncertainty(scores, verdicts.targets)
    similarity = _similarity(proposals, proposals)
    nearest = _similarity(proposals, verdicts.clips).max(axis=1, initial=0)
    previous = np.zeros_like(nearest)  # the similarity to the clip that was placed last
    repeats = np.zeros_like(nearest)  # how many of the placed clips are alike

    def priorities() -> Matrix:
        usefulness = np.round(uncertainty * _rarity(scores, class_counts), _PRIORITY_DECIMALS)
        # Once only copies are left, `previous` and `repeats` make them take turns.
        novelty = _novelty(nearest) * _novelty(previous) / (1 + repeats)
        return np.where(is_placed, -1, usefulness * novelty)

    order = []
    is_placed = np.zeros(len(scores), dtype=bool)
    for _ in range(min(len(scores), _SPREAD_CLIPS)):
        row = int(priorities().argmax())
        order.append(row)
        is_placed[row] = True
        class_counts = class_counts + scores[row]
        previous = similarity[row]
        nearest = np.maximum(nearest, previous)
        repeats += previous >= _ALIKE
    rest = np.argsort(-priorities(), kind="stable")[: len(scores) - len(order)]
    return [*order, *rest.tolist()]


def _centred(proposals: ClipFeatures, verdicts: Verdicts) -> tuple[ClipFeatures, Verdicts]:
    """Return both with their embeddings centred and of unit length. Missing ones stay zero.

    All pictures share much of their embedding. Centred, unrelated ones have a cosine near 0.
    """
    embeddings = np.concatenate([proposals.embeddings, verdicts.clips.embeddings])
    is_known = embeddings.any(axis=1)
    if is_known.any():
        centred = embeddings[is_known] - embeddings[is_known].mean(axis=0)
        lengths = np.linalg.norm(centred, axis=1, keepdims=True)
        embeddings[is_known] = centred / np.maximum(lengths, _MIN_SCORE)
    of_proposals, of_verdicts = np.split(embeddings, [len(proposals.scores)])
    judged = replace(verdicts.clips, embeddings=of_verdicts)
    return replace(proposals, embeddings=of_proposals), replace(verdicts, clips=judged)


def _corrected_scores(proposals: ClipFeatures, verdicts: Verdicts) -> Matrix:
    """Return the proposals' scores, plus the errors that were found on clips like them.

    The errors are predicted by kernel ridge regression. Unlike the classifier of `suggest`, that
    takes one step, and also works for clips that have scores but no embedding.
    """
    teaches = verdicts.targets.any(axis=1)
    targets = verdicts.targets[teaches]
    scores = verdicts.clips.scores[teaches]
    embeddings = verdicts.clips.embeddings[teaches]

    def kernel(other_scores: Matrix, other_embeddings: Matrix) -> Matrix:
        fidelity = np.square(np.sqrt(other_scores) @ np.sqrt(scores).T)
        return np.asarray(fidelity + other_embeddings @ embeddings.T)

    errors = targets / targets.sum(axis=1, keepdims=True) - scores
    penalty = _RIDGE_PENALTY * np.eye(len(targets))
    weights = np.linalg.solve(kernel(scores, embeddings) + penalty, errors)
    corrected = proposals.scores + kernel(proposals.scores, proposals.embeddings) @ weights
    corrected = np.maximum(corrected, _MIN_SCORE)
    return np.asarray(corrected / corrected.sum(axis=1, keepdims=True), np.float32)


def _uncertainty(scores: Matrix, targets: NDArray[np.bool_]) -> Matrix:
    """Return the probability, for each clip, that its likeliest verdict is wrong.

    Classes that people have given together, such as `on fire` and `wildfire`, count as one verdict.
    """
    label_sets = np.unique(targets, axis=0)
    confidence = np.hstack([scores, scores @ label_sets.T]).max(axis=1)
    return np.asarray(1 - confidence + _MIN_UNCERTAINTY, np.float32)


def _rarity(scores: Matrix, class_counts: Matrix) -> Matrix:
    """Return how thin each clip's likely classes are, from 1 for classes with no verdict to 0."""
    thinness = 1 / np.sqrt(1 + class_counts)
    return np.asarray(np.sqrt(scores @ thinness))


def _similarity(clips: ClipFeatures, others: ClipFeatures) -> Matrix:
    """Return how alike each of `clips` is to each of `others`, from 0 to 1."""
    is_same_source = clips.sources[:, None] == others.sources
    floor = np.where(is_same_source, np.float32(_ALIKE), np.float32(0))
    return np.asarray(np.maximum(clips.embeddings @ others.embeddings.T, floor))


def _novelty(similarity: Matrix) -> Matrix:
    return np.maximum(1 - similarity, _MIN_NOVELTY)
