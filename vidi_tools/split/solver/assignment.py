"""The solver's state: which part each group is in, and what each part then holds."""

from vidi_tools.split.solver.strata import Strata


class Assignment:
    """An assignment of groups to parts, with running counts that make a move cheap to evaluate.

    Attributes:
        part_of_group: The part of each group.
        counts: `counts[part][stratum]` is the part's count in the stratum.
        movable: `movable[part][stratum]` lists the part's groups that count in the stratum and
            are not fixed.
    """

    def __init__(self, strata: Strata, part_count: int) -> None:
        self.strata = strata
        self.part_of_group = [0] * len(strata.group_names)
        self.counts = [[0] * len(strata) for _ in range(part_count)]
        self.movable: list[list[list[int]]] = []
        for _ in range(part_count):
            self.movable.append([[] for _ in strata.totals])

    def add(self, group: int, part: int, *, is_fixed: bool = False) -> None:
        """Put a group that is in no part into `part`."""
        self.part_of_group[group] = part
        counts = self.counts[part]
        movable = self.movable[part]
        for stratum, count in self.strata.group_counts[group].items():
            counts[stratum] += count
            if not is_fixed:
                movable[stratum].append(group)

    def move(self, group: int, part: int) -> None:
        """Take a movable group out of its part and put it into `part`."""
        old_part = self.part_of_group[group]
        counts = self.counts[old_part]
        movable = self.movable[old_part]
        for stratum, count in self.strata.group_counts[group].items():
            counts[stratum] -= count
            movable[stratum].remove(group)
        self.add(group, part)
