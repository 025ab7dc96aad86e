"""The one definition of a leak: a group that has members in more than one part."""

from collections import defaultdict
from collections.abc import Iterable


def parts_by_group(placed: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """Return the parts that each group is in, given a `(group, part)` pair for each member."""
    parts_of_group = defaultdict(set)
    for group, part in placed:
        parts_of_group[group].add(part)
    return dict(parts_of_group)


def find_leaks(placed: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """Return the groups that are in more than one part, each with its parts.

    `placed` has a `(group, part)` pair for each member, such as a clip or a satellite patch.
    """
    # Few groups leak, so only those get a set of their own.
    first_parts: dict[str, str] = {}
    leaks: dict[str, set[str]] = {}
    for group, part in placed:
        first_part = first_parts.setdefault(group, part)
        if part != first_part:
            leaks.setdefault(group, {first_part}).add(part)
    return {group: leaks[group] for group in first_parts if group in leaks}
