"""A fusion keeps what helps, and does not fall behind its best part."""

import numpy as np

from vidi_tools.bench.evaluation.metrics import top_k_hits
from vidi_tools.bench.training.score_fusion import fuse_scores, learn_fusion_weights
from vidi_tools.bench.training.svm import cross_validated_scores, decision_scores, fit_svm


def parts(rng, skills, clip_count):
    """Return the scores of parts whose errors are independent, and the targets."""
    targets = np.eye(4, dtype=bool)[rng.integers(4, size=clip_count)]
    return [
        0.4 + 0.1 * (skill * targets + rng.normal(size=targets.shape)) for skill in skills
    ], targets


def gain_over_first_part(skills, seed):
    rng = np.random.default_rng(seed)
    weights = learn_fusion_weights(*parts(rng, skills, 60))
    scores, targets = parts(rng, skills, 2000)
    fused_hits = top_k_hits(fuse_scores(scores, weights), targets, k=1)
    return fused_hits.mean() - top_k_hits(scores[0], targets, k=1).mean()


def test_parts_that_guess_cost_nothing_and_good_parts_add_up():
    assert np.mean([gain_over_first_part([1.5, 0, 0], seed) for seed in range(5)]) > -0.01
    assert np.mean([gain_over_first_part([1.5, 1.5, 0], seed) for seed in range(5)]) > 0.05


def test_silent_clips_do_not_all_go_to_a_rare_class():
    labels = [0] * 8 + [1] + [2] * 4
    sound = np.zeros((13, 2))
    sound[9:] = 1
    model = fit_svm(sound, np.eye(3, dtype=bool)[labels], "linear")
    assert decision_scores(model, sound[[0, -1]]).argmax(axis=1).tolist() == [0, 2]


def test_a_fold_s_scores_do_not_depend_on_its_own_labels():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(12, 20))
    targets = np.eye(2, dtype=bool)[[0, 1] * 6]
    folds = np.arange(12) // 4
    before = cross_validated_scores(features, targets, "linear", folds, resamples=1, seed=0)
    targets[:4] = ~targets[:4]
    after = cross_validated_scores(features, targets, "linear", folds, resamples=1, seed=0)
    assert np.array_equal(before[:4], after[:4]) and not np.array_equal(before[4:], after[4:])
