"""Classifiers on features, and the fusion of their scores. All that they learn is arrays."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import expit
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.svm import SVC

from vidi_tools.bench.metrics import Array, hits

type State = dict[str, Array]
MOST_CLIPS = 30_000  # whose matrix of all pairs takes 4 GB
_COST, _RIDGE = 10.0, 0.1
_PARTICLES, _MOVES = 20, 30


def fit_machine(
    features: Array,
    truth: Array,
    kernel: Literal["linear", "chi2"] = "linear",
    method: Literal["svm", "ridge"] = "svm",
    resamples: int = 1,
    seed: int = 0,
) -> State:
    """One against the rest for each class. Each of several `resamples` sees other negatives."""
    features, state = features.astype(np.float32), dict[str, Array]()
    if kernel == "chi2":
        distance = -additive_chi2_kernel(features)
        state = {"support": features, "width": np.array([distance.mean() or 1.0])}
        gram = np.exp(-distance / state["width"])
    else:
        gram = features @ features.T
    if method == "ridge":
        bias = 2 * truth.mean(0) - 1
        duals = np.linalg.solve(gram + _RIDGE * np.eye(len(gram)), 2 * truth - 1 - bias)
    else:
        chance = np.random.default_rng(seed)
        solved = [
            np.mean([_svm(gram, has, rows) for rows in _samples(has, resamples, chance)], 0)
            for has in truth.T
        ]
        duals, bias = np.array(solved).T[:-1], np.array(solved).T[-1]
    return state | {
        "weights": duals if kernel == "chi2" else features.T @ duals.astype(np.float32),
        "bias": bias,
    }


def machine_scores(state: State, features: Array) -> Array:
    """From 0 to 1, with 0.5 on the boundary."""
    features = features.astype(np.float32)
    if "support" in state:
        features = np.exp(additive_chi2_kernel(features, state["support"].copy()) / state["width"])
    return np.asarray(expit(3 * (features @ state["weights"] + state["bias"])))


def _samples(has: Array, count: int, chance: np.random.Generator) -> list[Array]:
    """All of the rarer side, and each time another share of the commoner."""
    rare, common = sorted((np.flatnonzero(has), np.flatnonzero(~has)), key=len)
    size = max(len(rare), -(-len(common) // count))
    shares = np.resize(chance.permutation(common), (count, size))
    return [np.concatenate([rare, share]) for share in shares]


def _svm(gram: Array, has: Array, rows: Array) -> Array:
    """A weight for each clip, then the bias."""
    solution = np.zeros(len(has) + 1)
    if has.all() or not has.any():
        solution[-1] = 2 if has.any() else -2
        return solution
    machine = SVC(C=_COST, kernel="precomputed", class_weight="balanced")
    machine.fit(gram[np.ix_(rows, rows)], has[rows])
    solution[rows[machine.support_]], solution[-1] = machine.dual_coef_[0], machine.intercept_[0]
    return solution


def swarm_weights(scores: Sequence[Array], truth: Array, seed: int = 0) -> Array:
    """The weights of several models that do best together, by particle swarm. They add up to 1."""
    stacked, chance = np.stack(scores), np.random.default_rng(seed)

    def merit(weights: Array) -> float:
        fused = np.tensordot(weights / weights.sum(), stacked, 1)
        return float(hits(fused, truth, 1).mean() - np.square(fused - truth).sum(1).mean())

    places = np.vstack(
        [np.ones(len(scores)), chance.uniform(0.01, 1, (_PARTICLES - 1, len(scores)))]
    )
    speeds, best, merits = np.zeros_like(places), places.copy(), np.array(list(map(merit, places)))
    for _ in range(_MOVES):
        own, swarm = chance.uniform(0, 1.5, (2, *places.shape))
        speeds = 0.7 * speeds + own * (best - places) + swarm * (best[merits.argmax()] - places)
        places = (places + speeds).clip(1e-3, 1)
        reached = np.array(list(map(merit, places)))
        best[reached > merits], merits = places[reached > merits], np.maximum(merits, reached)
    return np.asarray(best[merits.argmax()] / best[merits.argmax()].sum())


def save_states(states: dict[str, State], path: Path) -> None:
    """Several sets of arrays in one file."""
    save_file(
        {
            f"{group}|{name}": np.ascontiguousarray(a)
            for group, state in states.items()
            for name, a in state.items()
        },
        path,
    )


def load_states(path: Path) -> dict[str, State]:
    """The inverse of `save_states`."""
    states: dict[str, State] = {}
    for key, array in load_file(path).items():
        group, _, name = key.rpartition("|")
        states.setdefault(group, {})[name] = array
    return states
