"""Split a corpus, once its new footage is compared."""

from vidi_tools.api.comparing import compare_new_footage
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits.settings import DEFAULT_SPLIT
from vidi_tools.jobs import Progress
from vidi_tools.split.options import parse_options
from vidi_tools.split.stage import SplitResult, update_split


def split(
    corpus: Corpus,
    *,
    name: str = DEFAULT_SPLIT,
    ratios: str | None = None,
    seed: int | None = None,
    folds: int | None = None,
    by: str | None = None,
    only_fetched: bool = False,
    freeze: bool = False,
    reset: bool = False,
    compare: bool = True,
    progress: Progress | None = None,
) -> SplitResult:
    """Give a part to each accepted clip and labelled patch that the split lacks, and store it.

    What already has a part stays there, unless it must move to mend a leak. An option that is left
    out keeps its stored value, and one that differs from its stored value needs `reset`.

    Args:
        corpus: The corpus to split.
        name: The split to make or extend. A corpus can keep several.
        ratios: The percentages of training, validation and test, such as `"80/10/10"`.
        seed: Chooses among the many splits that are about equally good.
        folds: Make this many equal folds instead of using `ratios`.
        by: `"group"` keeps each video with its copies. `"clip"` places single clips, and leaks.
        only_fetched: Place and balance only the clips that are on disk.
        freeze: Afterwards, fix the held-out parts for publication.
        reset: First forget the stored split and its options.
        compare: First compare the clips on disk that are new, so that copies stay together.
        progress: Receives the progress of that comparison.
    """
    options = parse_options(
        ratios=ratios, seed=seed, folds=folds, by=by, only_fetched=only_fetched or None
    )
    if compare:
        compare_new_footage(corpus, progress)
    return update_split(
        corpus, name, options, freeze=freeze, reset=reset, was_just_compared=compare
    )
