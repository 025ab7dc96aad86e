"""Deal whole groups into parts, so that each part gets its share of every class and language.

A proportional first deal comes close. A local search then takes a class or language that is still
off, draws a hand of groups from two parts, and tries every way to exchange them. What stays off
gains weight, until the classes that have groups to spare give way to it.

Every machine gives the same result: the arithmetic is on integers, the work is counted and not
timed, and chance comes from `Random.random` alone, whose stream Python promises to keep.
"""

from collections.abc import Iterable, Mapping, Sequence
from random import Random

import numpy as np

from vidi_tools.corpus.splits.balance import HELD_OUT_GROUPS, SplitItem
from vidi_tools.split.goals import ONE, Goals
from vidi_tools.split.tallies import Tallies

HAND = 7  # The most groups in one exchange.
PATIENCE = 32  # The fruitless exchanges in a row after which a tally is left as it is.
MAX_ROUNDS = 1000
JITTER = 200  # The percent by which chance may raise a group's size in the first deal's order.
FIRST_WEIGHT, CLASS_STEP, LANG_STEP, MAX_GAP_WEIGHT = 4, 3, 1, 1 << 20
CLASS_OVER_LANG = 64  # How much more a class counts in the first deal.

# Column n holds the bits of n: which groups of a hand change sides in the nth exchange.
_EXCHANGES = np.arange(1 << HAND, dtype=np.int64) >> np.arange(HAND)[:, None] & 1


def solve(
    items: Iterable[SplitItem],
    shares: Sequence[int],
    *,
    seed: int = 0,
    fixed: Mapping[str, int] | None = None,
    folds: bool = False,
    held_out_groups: int = HELD_OUT_GROUPS,
) -> dict[str, int]:
    """The part of each group, as an index into `shares`.

    Part 0 is training and must have a share, unless the parts are equal `folds`. Groups in `fixed`
    stay where they are, and no other group goes to a part whose share is zero.
    """
    tallies = Tallies(items)
    if not tallies.groups:
        return {}
    deal = _Deal(Goals(tallies, shares, folds, held_out_groups), Random(seed))
    deal.start(fixed or {})
    deal.improve()
    if not folds:
        deal.complete_training()
    return dict(zip(tallies.groups, deal.part_of, strict=True))


class _Deal:
    """Where each group lies, and what that gives each part."""

    def __init__(self, goals: Goals, rng: Random) -> None:
        self.goals, self.tallies, self.random = goals, goals.tallies, rng.random
        totals = self.tallies.totals
        self.part_of = [0] * len(self.tallies.groups)
        self.held = [[0] * len(totals) for _ in goals.shares]
        self.movable: list[list[list[int]]] = [[[] for _ in totals] for _ in goals.shares]
        self.weights = [FIRST_WEIGHT] * len(totals)
        self.failures = [0] * len(totals)
        self.unsettled = set(range(len(totals)))

    def start(self, fixed: Mapping[str, int]) -> None:
        """Deal large groups first, roughly, so that the small ones can make up the difference."""
        amounts, everything = self.tallies.amounts, self.tallies.everything
        free = []
        for group, name in enumerate(self.tallies.groups):
            if name in fixed:
                self._put(group, fixed[name], is_movable=False)
            else:
                free.append(group)
        free.sort(key=lambda group: -amounts[group][everything] * (100 + self._below(JITTER)))
        importance = [CLASS_OVER_LANG] * len(self.tallies.classes)
        importance += [0] * len(self.tallies.coverage) + [1] * (len(self.tallies.langs) + 1)
        whole = sum(self.goals.shares)
        parts = [(part, self.held[part], self.goals.shares[part]) for part in self.goals.parts]
        for group in free:
            # As Sainte-Laguë deals seats: to the part that is least full with half of the group.
            fullness = []
            for part, held, share in parts:
                load = 0
                for tally, value in amounts[group].items():
                    load += importance[tally] * value * (2 * held[tally] + value)
                fullness.append((load * whole // share, part))
            self._put(group, min(fullness)[1])

    def improve(self) -> None:
        """Settle the classes, then the languages."""
        self._settle(range(self.tallies.langs.start))
        if not self.goals.folds:
            for part in self.goals.parts:
                self.goals.accept_size(part, self.held[part][self.tallies.everything])
        self._settle(range(len(self.weights)))

    def complete_training(self) -> None:
        """A class that training lacks cannot be learnt, so this outranks all that was traded."""
        for tally in self.tallies.classes:
            elsewhere = [group for members in self.movable for group in members[tally]]
            if elsewhere and not self.held[0][tally]:
                self._move(min(elsewhere, key=lambda group: self.tallies.amounts[group][tally]), 0)

    def _settle(self, tallies: range) -> None:
        """Try one exchange for each tally in turn that is off, until none is worth another."""
        for _ in range(MAX_ROUNDS):
            due = sorted(tally for tally in self.unsettled if tally in tallies)
            if not due:
                break
            # Languages wait whenever a class is disturbed, or their work would be undone.
            for tally in [tally for tally in due if tally < self.tallies.langs.start] or due:
                if self.failures[tally] >= PATIENCE or not (pair := self._giver_and_taker(tally)):
                    self.unsettled.remove(tally)
                elif self._exchange(self._hand(tally, *pair), *pair):
                    self.failures[tally] = 0
                else:
                    self.failures[tally] += 1
                    self._raise_weight(tally)

    def _raise_weight(self, tally: int) -> None:
        if tally in self.tallies.coverage:
            self.weights[tally] = min(2 * self.weights[tally], MAX_GAP_WEIGHT)
        else:
            self.weights[tally] += CLASS_STEP if tally in self.tallies.classes else LANG_STEP

    def _giver_and_taker(self, tally: int) -> tuple[int, int] | None:
        """A part with too much of the tally and one with too little, if either is far off."""
        goals = self.goals
        excess = {p: ONE * self.held[p][tally] - goals.targets[p][tally] for p in goals.parts}
        if tally in self.tallies.coverage:
            off = [part for part in goals.parts if excess[part] < 0]
            if not goals.folds:
                off = off[-1:]  # Test is served before validation.
        else:
            off = [part for part in goals.held_out if abs(excess[part]) > goals.slack(part, tally)]
        if not off:
            return None
        part = off[self._below(len(off))]
        opposite = [other for other in goals.parts if excess[other] * excess[part] < 0]
        if not opposite:
            return None
        other = opposite[self._below(len(opposite))]
        return (part, other) if excess[part] > 0 else (other, part)

    def _hand(self, tally: int, giver: int, taker: int) -> list[int]:
        """Groups of one class from both parts, as only those can make up for one another."""
        hand = []
        if tally >= self.tallies.langs.start:
            hand = self._draw(self.movable[giver][tally], 1)
            tally = min(self.tallies.amounts[hand[0]]) if hand else tally
        few, many = sorted((self.movable[giver][tally], self.movable[taker][tally]), key=len)
        hand += self._draw(few, HAND // 2 - len(hand))
        hand += self._draw(many, HAND - len(hand))
        return list(dict.fromkeys(hand))

    def _exchange(self, hand: list[int], giver: int, taker: int) -> bool:
        """Make the cheapest of all exchanges of the hand. True if that lowered the cost."""
        if not hand:
            return False
        flows: dict[int, list[int]] = {}
        for n, group in enumerate(hand):
            sign = 1 if self.part_of[group] == giver else -1
            for tally, value in self.tallies.amounts[group].items():
                if tally not in flows:
                    flows[tally] = [0] * len(hand)
                flows[tally][n] = sign * value
        offsets, gives, takes = self.goals.offsets, self.held[giver], self.held[taker]
        table = np.array(
            [
                [self.weights[t], offsets[t] + gives[t], offsets[t] + takes[t], *flow]
                for t, flow in flows.items()
            ],
            dtype=np.int64,
        )
        moved = table[:, 3:] @ _EXCHANGES[: len(hand), : 1 << len(hand)]
        costs = table[:, 0] @ (
            self.goals.costs[giver].take(table[:, 1:2] - moved)
            + self.goals.costs[taker].take(table[:, 2:3] + moved)
        )
        # The last of equals, as the first changes nothing and a change may open a way on.
        chosen = len(costs) - 1 - int(costs[::-1].argmin())
        for n, group in enumerate(hand):
            if chosen >> n & 1:
                self._move(group, taker if self.part_of[group] == giver else giver)
        return bool(costs[chosen] < costs[0])

    def _put(self, group: int, part: int, is_movable: bool = True) -> None:
        self.part_of[group] = part
        held, movable = self.held[part], self.movable[part]
        for tally, value in self.tallies.amounts[group].items():
            held[tally] += value
            if is_movable:
                movable[tally].append(group)

    def _move(self, group: int, part: int) -> None:
        held, movable = self.held[self.part_of[group]], self.movable[self.part_of[group]]
        for tally, value in self.tallies.amounts[group].items():
            held[tally] -= value
            movable[tally].remove(group)
        self._put(group, part)
        self.unsettled.update(self.tallies.amounts[group])

    def _draw(self, groups: list[int], count: int) -> list[int]:
        if len(groups) <= count:
            return groups[:]
        drawn: dict[int, None] = {}
        while len(drawn) < count:
            drawn[groups[self._below(len(groups))]] = None
        return list(drawn)

    def _below(self, limit: int) -> int:
        return int(self.random() * limit)
