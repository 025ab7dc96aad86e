"""The one definition of a leak: a group that has members in more than one part."""

from collections import defaultdict
from collections.abc import Iterable


def find_leaks(placed: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """Return the parts of each group that is in several, given each member's group and part."""
    parts_of_group = defaultdict(set)
    for group, part in placed:
        parts_of_group[group].add(part)
    return {group: parts for group, parts in parts_of_group.items() if len(parts) > 1}
