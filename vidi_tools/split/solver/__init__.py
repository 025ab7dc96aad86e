"""Stratified group splitting: give each part its share of every class and language.

A group is never divided, so exact shares are rarely possible. The solver minimises a cost instead:

1. `strata` counts what each group would add to a part.
2. `objective` sets each part's targets, and the cost of missing them.
3. `greedy` makes a first `assignment` of groups to parts, which comes close.
4. `local_search` exchanges groups between parts for as long as that lowers the cost.

Groups, parts and strata are all numbered, and these modules refer to them by index.

Every machine gives the same result. The arithmetic is on integers, the work is counted and not
timed, and the random numbers come from `sampling`. A change to any constant here, or to the order
of the random draws, changes the splits that users have published.
"""

from collections.abc import Iterable, Mapping, Sequence

from vidi_tools.corpus.splits.balance import MIN_HELD_OUT_GROUPS, SplitItem
from vidi_tools.split.solver.greedy import assign_greedily
from vidi_tools.split.solver.local_search import LocalSearch, ensure_every_class_in_training
from vidi_tools.split.solver.objective import Objective
from vidi_tools.split.solver.sampling import Sampler
from vidi_tools.split.solver.strata import Strata


def solve(
    items: Iterable[SplitItem],
    shares: Sequence[int],
    *,
    seed: int = 0,
    fixed: Mapping[str, int] | None = None,
    folds: bool = False,
    min_held_out_groups: int = MIN_HELD_OUT_GROUPS,
) -> dict[str, int]:
    """Return the part of each of the items' groups, as an index into `shares`.

    Args:
        items: The clips or patches to split, in any order.
        shares: The integer weight of each part. Part 0 is training and must have a share, unless
            `folds` is set. A part whose share is zero gets no groups except the fixed ones.
        seed: Chooses among the many splits that are about equally good.
        fixed: The part of each group that is already placed and must stay there.
        folds: Whether the parts are the equal folds of a cross-validation.
        min_held_out_groups: The groups that each class should have in validation, and in test.
    """
    strata = Strata(items)
    if not strata.group_names:
        return {}
    sampler = Sampler(seed)
    objective = Objective(strata, shares, folds=folds, min_held_out_groups=min_held_out_groups)
    assignment = assign_greedily(strata, shares, fixed or {}, sampler)
    LocalSearch(assignment, objective, sampler).run()
    if not folds:
        ensure_every_class_in_training(assignment)
    return dict(zip(strata.group_names, assignment.part_of_group, strict=True))
