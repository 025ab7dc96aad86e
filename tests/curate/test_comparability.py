"""`vidi diff` says whether the scores on two revisions can be compared."""

import pytest

from tests.conftest import rows


@pytest.fixture
def released(vidi):
    vidi.load(*rows(30))
    vidi("split")
    vidi.commit()
    return vidi


def verdict(vidi, split="default"):
    return vidi("diff", "HEAD").stdout.split(f"Scores on the split {split} ")[1].split("\n\n")[0]


def test_training_and_names_may_change_and_the_test_set_may_not(released):
    released("label", "add", "derecho", released.clips("--split", "train")[0]["id"])
    assert verdict(released).startswith("can be") and "train: 1 clip rel" in verdict(released)
    released("label", "rename", released.clips("--split", "test")[0]["labels"][0], "other")
    assert verdict(released).startswith("can be") and "renamed" in verdict(released)
    first, second, *_ = released.clips("--split", "test")
    released("label", "add", "derecho", first["id"])
    released("label", "reject", second["id"])
    assert verdict(released).startswith("cannot")
    assert "test: 1 clip left, 1 clip relabelled" in verdict(released)


def test_a_merged_class_changes_the_scores(released):
    released("label", "merge", released.clips("--split", "test")[0]["labels"][0], "derecho")
    assert verdict(released).startswith("cannot")


def test_a_copy_found_later_shows_that_the_old_scores_leaked(released):
    trained, tested = (released.clips("--split", part)[0] for part in ("train", "test"))
    released("split", "--freeze")
    pairs = f"a,b,verdict\n{trained['id']},{tested['id']},\n"
    (released.root / "annotations/duplicates.csv").write_text(pairs)
    released("split")
    assert verdict(released).startswith("cannot") and "0 in the new" in verdict(released)


def test_folds_are_test_sets(released):
    released("split", "--name", "cv", "--folds", 3)
    assert "old revision has no test set" in verdict(released, "cv")
    released.commit()
    released("label", "add", "derecho", released.clips("--split", "train")[0]["id"])
    assert verdict(released, "cv").startswith("cannot")
    assert "The test set is unchanged" not in released("diff", "HEAD").stdout
