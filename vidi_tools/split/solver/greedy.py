"""Make the first assignment greedily, as the Sainte-Laguë method gives out seats.

Each group in turn goes to the part that is least full, for its share, in that group's strata.
"""

from collections.abc import Mapping, Sequence

from vidi_tools.split.solver.assignment import Assignment
from vidi_tools.split.solver.sampling import Sampler
from vidi_tools.split.solver.strata import Strata

# Chance may inflate a group's size by up to this much when the groups are put in order.
_SIZE_JITTER_PERCENT = 200
# In a part's fullness, a class counts this many times as much as a language or the part's size.
_CLASS_IMPORTANCE = 64


def assign_greedily(
    strata: Strata, shares: Sequence[int], fixed: Mapping[str, int], sampler: Sampler
) -> Assignment:
    """Return an assignment of every group, in which the `fixed` groups have their given parts."""
    assignment = Assignment(strata, part_count=len(shares))
    free_groups = []
    for group, name in enumerate(strata.group_names):
        if name in fixed:
            assignment.add(group, fixed[name], is_fixed=True)
        else:
            free_groups.append(group)

    importance = _importance_of_strata(strata)
    share_total = sum(shares)
    open_parts = [
        (part, share, assignment.counts[part]) for part, share in enumerate(shares) if share
    ]
    for group in _roughly_largest_first(free_groups, strata, sampler):
        group_counts = strata.group_counts[group].items()
        candidates = []
        # This runs for every group and part, so it calls no function.
        for part, share, part_counts in open_parts:
            load = 0
            for stratum, count in group_counts:
                # The part is measured with half of the group in it, doubled to stay an integer.
                load += importance[stratum] * count * (2 * part_counts[stratum] + count)
            candidates.append((load * share_total // share, part))
        _fullness, least_full_part = min(candidates)
        assignment.add(group, least_full_part)
    return assignment


def _roughly_largest_first(groups: Sequence[int], strata: Strata, sampler: Sampler) -> list[int]:
    """Return the groups by falling size, with noise. The small ones then make up the difference."""
    noisy_size = {}
    for group in groups:
        percent = 100 + sampler.below(_SIZE_JITTER_PERCENT)
        noisy_size[group] = strata.group_counts[group][strata.size] * percent
    return sorted(groups, key=noisy_size.__getitem__, reverse=True)


def _importance_of_strata(strata: Strata) -> list[int]:
    """Return the weight of each stratum in a part's fullness."""
    importance = [1] * len(strata)
    for stratum in strata.classes:
        importance[stratum] = _CLASS_IMPORTANCE
    for stratum in strata.coverage:
        importance[stratum] = 0  # Coverage is left to the local search.
    return importance
