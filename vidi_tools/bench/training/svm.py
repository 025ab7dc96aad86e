"""One-against-the-rest SVMs and kernel ridge regression on feature vectors.

scikit-learn and numpy do the fitting. Only the resulting arrays are kept, so that a model is stored
without pickle: `weights` and `bias`, and for the chi-square kernel also the training features as
`support` and the kernel's `width`. `empty_scores` are those of a vector of zeros, such as a silent
clip's sound. Features are (clips, dimensions) and targets (clips, classes).
"""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.metrics.pairwise import additive_chi2_kernel
from sklearn.svm import SVC, LinearSVC

from vidi_tools.bench.arrays import Array, Parameters

type Kernel = Literal["linear", "chi2"]
type SparseMatrix = Any  # scipy's, which has no types

_SVM_COST = 10.0  # scikit-learn's C
_RIDGE_PENALTY = 0.1
_SIGMOID_SLOPE = 3  # Clips on the two margins score 0.05 and 0.95.
_CONSTANT_MARGIN = 2  # of a class that all training clips have; negated for one that none has


class _BinarySvm(NamedTuple):
    """One class's decision function. A kernel SVM has a weight for each training clip."""

    weights: Array
    bias: float


def fit_svm(
    features: Array, targets: Array, kernel: Kernel, *, resamples: int = 1, seed: int = 0
) -> Parameters:
    """Fit an SVM for each class on dense features.

    With several `resamples`, each class gets the mean of that many SVMs. Each of them sees all of
    the rarer side, usually the positives, and another share of the commoner side.

    The kernel matrix is computed once for all classes, also for the linear kernel. LinearSVC would
    copy Fisher vectors of 100,000 dimensions for every class, at four times their size.
    """
    features = features.astype(np.float32)
    gram, kernel_parameters = _kernel_matrix(features, kernel)
    parameters = _fit_classes(gram, targets, resamples, seed)
    if kernel == "linear":
        # With a weight for each dimension, the training features need not be stored.
        parameters["weights"] = features.T @ parameters["weights"].astype(np.float32)
    return kernel_parameters | parameters


def cross_validated_scores(
    features: Array, targets: Array, kernel: Kernel, folds: Array, resamples: int, seed: int
) -> Array:
    """Return each clip's scores from the SVMs that `fit_svm` fits on the other folds' clips.

    `folds` has each clip's fold number, and at least two different ones.
    """
    gram, _ = _kernel_matrix(features.astype(np.float32), kernel)
    scores = np.zeros(targets.shape)
    for fold in np.unique(folds):
        held_out = folds == fold
        others = ~held_out
        parameters = _fit_classes(gram[np.ix_(others, others)], targets[others], resamples, seed)
        scores[held_out] = decision_scores(parameters, gram[np.ix_(held_out, others)])
    return scores


def fit_sparse_linear_svm(features: SparseMatrix, targets: Array, seed: int) -> Parameters:
    """Fit a linear SVM for each class on sparse features, such as TF-IDF."""
    svms = []
    for is_positive in targets.T:
        if _is_constant(is_positive):
            svms.append(_constant_svm(is_positive, weight_count=features.shape[1]))
            continue
        svm = LinearSVC(C=_SVM_COST, loss="hinge", class_weight="balanced", random_state=seed)
        svm.fit(features, is_positive)
        svms.append(_BinarySvm(svm.coef_[0].astype(np.float32), svm.intercept_[0]))
    return _stack(svms)


def fit_chi2_ridge(features: Array, targets: Array) -> Parameters:
    """Fit ridge regression with the chi-square kernel, to targets of -1 and 1."""
    gram, kernel_parameters = _kernel_matrix(features.astype(np.float32), "chi2")
    signs = 2 * targets - 1
    bias = signs.mean(axis=0)
    regularised = gram + _RIDGE_PENALTY * np.eye(len(gram))
    weights = np.linalg.solve(regularised, signs - bias)
    return kernel_parameters | {"weights": weights, "bias": bias}


def decision_scores(parameters: Parameters, features: Array | SparseMatrix) -> Array:
    """Return a fitted model's scores (clips, classes), from 0 to 1 with 0.5 on the boundary."""
    inputs = features.astype(np.float32)
    if "support" in parameters:
        # scikit-learn needs a writable array, and a loaded one may be read-only.
        distances = -additive_chi2_kernel(inputs, parameters["support"].copy())
        inputs = np.exp(-distances / parameters["width"])
    margins = inputs @ parameters["weights"] + parameters["bias"]
    scores = np.asarray(expit(_SIGMOID_SLOPE * margins))
    if "empty_scores" in parameters:
        scores[~inputs.any(axis=1)] = parameters["empty_scores"]
    return scores


def _kernel_matrix(features: Array, kernel: Kernel) -> tuple[Array, Parameters]:
    """Return the kernel of all pairs of clips, and what is needed to compute it for new clips."""
    if kernel == "linear":
        return features @ features.T, {}
    distances = -additive_chi2_kernel(features)
    width = np.array([distances.mean() or 1.0])
    return np.exp(-distances / width), {"support": features, "width": width}


def _fit_classes(gram: Array, targets: Array, resamples: int, seed: int) -> Parameters:
    """Fit each class's mean SVM on a kernel matrix. It has a weight for each training clip."""
    rng = np.random.default_rng(seed)
    svms = []
    for is_positive in targets.T:
        subsets = _resample(is_positive, resamples, rng)
        members = [_fit_kernel_svm(gram, is_positive, rows) for rows in subsets]
        mean_weights = np.mean([member.weights for member in members], axis=0)
        mean_bias = np.mean([member.bias for member in members])
        svms.append(_BinarySvm(mean_weights, float(mean_bias)))
    return _stack(svms) | {"empty_scores": _empty_scores(targets, gram.diagonal() == 0)}


def _empty_scores(targets: Array, is_empty: Array) -> Array:
    """Return the scores for a vector of zeros: each class's share of such training clips.

    An SVM cannot tell those clips apart. With balanced classes, it would give all of them to any
    rare class that has one. The shares among all clips count as one more clip.
    """
    return np.asarray((targets[is_empty].sum(axis=0) + targets.mean(axis=0)) / (is_empty.sum() + 1))


def _resample(is_positive: Array, count: int, rng: np.random.Generator) -> list[Array]:
    """Return `count` sets of row numbers: all of the rarer side, and a share of the commoner."""
    positives = np.flatnonzero(is_positive)
    negatives = np.flatnonzero(~is_positive)
    rare, common = sorted([positives, negatives], key=len)
    share_size = max(len(rare), math.ceil(len(common) / count))
    # `resize` starts over at the beginning if the commoner side runs out.
    shares = np.resize(rng.permutation(common), (count, share_size))
    return [np.concatenate([rare, share]) for share in shares]


def _fit_kernel_svm(gram: Array, is_positive: Array, rows: Array) -> _BinarySvm:
    """Fit one SVM on some rows of the kernel matrix. The other clips get a weight of 0."""
    if _is_constant(is_positive):
        return _constant_svm(is_positive, weight_count=len(is_positive))
    svm = SVC(C=_SVM_COST, kernel="precomputed", class_weight="balanced")
    svm.fit(gram[np.ix_(rows, rows)], is_positive[rows])
    weights = np.zeros(len(is_positive))
    weights[rows[svm.support_]] = svm.dual_coef_[0]
    return _BinarySvm(weights, svm.intercept_[0])


def _is_constant(is_positive: Array) -> bool:
    """Return whether all clips are on one side, which scikit-learn refuses to fit."""
    return bool(is_positive.all() or not is_positive.any())


def _constant_svm(is_positive: Array, weight_count: int) -> _BinarySvm:
    """Return a decision function that always gives the answer that all training clips have."""
    bias = _CONSTANT_MARGIN if is_positive.any() else -_CONSTANT_MARGIN
    return _BinarySvm(np.zeros(weight_count, np.float32), float(bias))


def _stack(svms: list[_BinarySvm]) -> Parameters:
    """Return the weights with a column for each class, and the biases."""
    return {
        "weights": np.column_stack([svm.weights for svm in svms]),
        "bias": np.array([svm.bias for svm in svms]),
    }
