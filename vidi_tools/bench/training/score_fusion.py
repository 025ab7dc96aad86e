"""Fuse several models' scores by a weighted mean, and learn its weights on held-out clips.

Weights that are tuned on a few clips fit their noise, and then lose to the best model alone. So the
weights depart from a cautious choice only where the clips show a clear gain.
"""

from collections.abc import Sequence

import numpy as np

from vidi_tools.bench.arrays import Array
from vidi_tools.bench.evaluation.metrics import top_k_hits

_CLEAR_LEAD = 1.96  # in standard errors, which is significance at 5%
_PARTICLES = 20
_ITERATIONS = 30
_INERTIA = 0.7
_MAX_ATTRACTION = 1.5  # towards a particle's own best position, and towards the swarm's
_MIN_START_WEIGHT = 0.01
_MIN_WEIGHT = 1e-3


def fuse_scores(scores: Sequence[Array] | Array, weights: Sequence[float] | Array) -> Array:
    """Return the weighted sum of the models' scores, each of which is (clips, classes)."""
    return np.tensordot(weights, np.asarray(scores), axes=1)


def learn_fusion_weights(scores: Sequence[Array], targets: Array, seed: int = 0) -> Array:
    """Return a weight for each model, from its scores of clips that it was not trained on.

    The models that are not clearly worse than the best one share the weight equally, or all do if
    that is better. The best model alone, and then a particle swarm's weights, replace that
    choice only if they are clearly better. The weights add up to 1.
    """
    stacked_scores = np.stack(scores)

    def hits_with(weights: Array) -> Array:
        return top_k_hits(fuse_scores(stacked_scores, weights), targets, k=1)

    each_alone = np.eye(len(scores))
    best_alone = max(each_alone, key=lambda weights: hits_with(weights).sum())
    best_hits = hits_with(best_alone)
    is_contender = np.array([not _clearly_beats(best_hits, hits_with(one)) for one in each_alone])
    chosen: Array = is_contender / is_contender.sum()
    # A weak model may know what the others do not. This mean is not tuned, so less proof will do.
    all_equally = each_alone.mean(axis=0)
    if _clearly_beats(hits_with(all_equally), hits_with(chosen), standard_errors=1):
        chosen = all_equally
    for challenger in best_alone, _swarm_weights(stacked_scores, targets, seed):
        if _clearly_beats(hits_with(challenger), hits_with(chosen)):
            chosen = challenger
    return chosen


def _clearly_beats(hits: Array, other_hits: Array, standard_errors: float = _CLEAR_LEAD) -> bool:
    """Return whether a model's lead in hits on the same clips is more than chance would give."""
    wins = (hits & ~other_hits).sum()
    losses = (other_hits & ~hits).sum()
    return bool(wins - losses > standard_errors * np.sqrt(wins + losses))


def _swarm_weights(scores: Array, targets: Array, seed: int) -> Array:
    """Return the weights with the best top-1 accuracy minus Brier score that a swarm finds."""

    def fitness(position: Array) -> float:
        fused = fuse_scores(scores, position / position.sum())
        accuracy = top_k_hits(fused, targets, k=1).mean()
        squared_errors = np.square(fused - targets)
        return float(accuracy - squared_errors.sum(axis=1).mean())

    # A particle's position is a set of weights. The first particle starts with equal ones.
    rng = np.random.default_rng(seed)
    random_positions = rng.uniform(_MIN_START_WEIGHT, 1, (_PARTICLES - 1, len(scores)))
    positions = np.vstack([np.ones(len(scores)), random_positions])
    velocities = np.zeros_like(positions)
    best_positions = positions.copy()
    best_fitness = np.array([fitness(position) for position in positions])

    for _ in range(_ITERATIONS):
        own_pull, swarm_pull = rng.uniform(0, _MAX_ATTRACTION, (2, *positions.shape))
        to_own_best = best_positions - positions
        to_swarm_best = best_positions[best_fitness.argmax()] - positions
        velocities = _INERTIA * velocities + own_pull * to_own_best + swarm_pull * to_swarm_best
        positions = (positions + velocities).clip(_MIN_WEIGHT, 1)
        new_fitness = np.array([fitness(position) for position in positions])
        has_improved = new_fitness > best_fitness
        best_positions[has_improved] = positions[has_improved]
        best_fitness[has_improved] = new_fitness[has_improved]

    winner = best_positions[best_fitness.argmax()]
    return np.asarray(winner / winner.sum())
