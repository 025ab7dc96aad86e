"""Turn a cross-validation split into training, validation and test parts."""

from collections.abc import Mapping

from vidi_tools.errors import UsageError

_MIN_FOLDS_FOR_VALIDATION = 3


def resolve_folds(part_by_id: Mapping[str, str], test_fold: int | None) -> dict[str, str]:
    """Return `train`, `val` or `test` for each id. A split with no folds keeps its parts.

    `test_fold` is the test, the next fold is the validation if there are at least three, and the
    others are for training.
    """
    fold_names = {part for part in part_by_id.values() if part.startswith("fold")}
    folds = sorted(int(name.removeprefix("fold")) for name in fold_names)
    if not folds and test_fold is None:
        return dict(part_by_id)
    if test_fold not in folds:
        raise UsageError("--fold goes with a split into folds, and names the one to test on.")
    role_of_fold = {f"fold{test_fold}": "test"}
    if len(folds) >= _MIN_FOLDS_FOR_VALIDATION:
        next_fold = folds[(folds.index(test_fold) + 1) % len(folds)]
        role_of_fold[f"fold{next_fold}"] = "val"
    return {item_id: role_of_fold.get(part, "train") for item_id, part in part_by_id.items()}
