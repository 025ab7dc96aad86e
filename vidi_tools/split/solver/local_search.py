"""Improve an assignment by a local search that exchanges groups between two parts.

One step takes a stratum that is off its target, and picks a *donor* part that has too much of it
and a *receiver* that has too little. It samples a few candidate groups from both parts, computes
the cost of every subset of them changing sides, and makes the cheapest of those exchanges.

A stratum that stays off its target gains weight in the cost, as in guided local search, until the
classes that have groups to spare give way to it.
"""

from typing import NamedTuple

import numpy as np

from vidi_tools.split.solver.assignment import Assignment
from vidi_tools.split.solver.objective import SCALE, TRAINING_PART, IntArray, Objective
from vidi_tools.split.solver.sampling import Sampler

_MAX_CANDIDATES = 7  # groups in one step, which then evaluates 2**7 exchanges
_MAX_FAILURES = 32  # A stratum is given up after this many steps in a row without a gain.
_MAX_ROUNDS = 1000

_INITIAL_WEIGHT = 4
_CLASS_WEIGHT_STEP = 3
_LANGUAGE_WEIGHT_STEP = 1
_MAX_COVERAGE_WEIGHT = 2**20

# `_SUBSETS[candidate, exchange]` is 1 if the candidate changes sides in that exchange. The column
# of an exchange holds the bits of its number, so exchange 0 moves nothing.
_EXCHANGE_NUMBERS: IntArray = np.arange(2**_MAX_CANDIDATES, dtype=np.int64)
_BIT_POSITIONS: IntArray = np.arange(_MAX_CANDIDATES, dtype=np.int64)
_SUBSETS: IntArray = (_EXCHANGE_NUMBERS >> _BIT_POSITIONS[:, np.newaxis]) & 1


class _PartPair(NamedTuple):
    """The two parts of an exchange: the donor is over a target, and the receiver is under it."""

    donor: int
    receiver: int


class LocalSearch:
    """One run of the local search, which changes its assignment in place."""

    def __init__(self, assignment: Assignment, objective: Objective, sampler: Sampler) -> None:
        self._assignment = assignment
        self._objective = objective
        self._sampler = sampler
        self._strata = assignment.strata
        self._weights = [_INITIAL_WEIGHT] * len(self._strata)
        self._failures = [0] * len(self._strata)
        # The strata that may be off their targets. Moving a group adds that group's strata again.
        self._pending = set(range(len(self._strata)))

    def run(self) -> None:
        """Balance the classes first, and then the languages within the sizes that this gave."""
        class_and_coverage_strata = range(self._strata.coverage.stop)
        self._balance(class_and_coverage_strata)
        if not self._objective.has_folds:
            for part in self._objective.parts:
                clips = self._assignment.counts[part][self._strata.size]
                self._objective.retarget_to_size(part, clips)
        self._balance(range(len(self._strata)))

    def _balance(self, strata: range) -> None:
        """Take one step for each pending stratum in turn, until none of `strata` is pending."""
        for _ in range(_MAX_ROUNDS):
            pending = sorted(stratum for stratum in self._pending if stratum in strata)
            if not pending:
                return
            # Languages wait whenever a class is disturbed, or their work would be undone.
            of_classes = [stratum for stratum in pending if stratum < self._strata.coverage.stop]
            for stratum in of_classes or pending:
                self._step(stratum)

    def _step(self, stratum: int) -> None:
        """Try one exchange for a stratum, or drop the stratum if it is on target or hopeless."""
        is_hopeless = self._failures[stratum] >= _MAX_FAILURES
        pair = None if is_hopeless else self._choose_parts(stratum)
        if pair is None:
            self._pending.remove(stratum)
            return
        candidates = self._sample_candidates(stratum, pair)
        if candidates and self._make_best_exchange(candidates, pair):
            self._failures[stratum] = 0
        else:
            self._failures[stratum] += 1
            self._raise_weight(stratum)

    def _raise_weight(self, stratum: int) -> None:
        if stratum in self._strata.coverage:
            self._weights[stratum] = min(2 * self._weights[stratum], _MAX_COVERAGE_WEIGHT)
        elif stratum in self._strata.classes:
            self._weights[stratum] += _CLASS_WEIGHT_STEP
        else:
            self._weights[stratum] += _LANGUAGE_WEIGHT_STEP

    def _choose_parts(self, stratum: int) -> _PartPair | None:
        """Return a random part that is off target, paired with one that errs the other way.

        Returns None if the stratum has no such pair.
        """
        counts = self._assignment.counts
        excess = {
            part: SCALE * counts[part][stratum] - targets[stratum]
            for part, targets in self._objective.targets.items()
        }
        off_target = self._parts_off_target(stratum, excess)
        if not off_target:
            return None
        part = self._sampler.choice(off_target)
        of_opposite_sign = [other for other in excess if excess[other] * excess[part] < 0]
        if not of_opposite_sign:
            return None
        other = self._sampler.choice(of_opposite_sign)
        if excess[part] > 0:
            return _PartPair(donor=part, receiver=other)
        return _PartPair(donor=other, receiver=part)

    def _parts_off_target(self, stratum: int, excess: dict[int, int]) -> list[int]:
        """Return the parts that are worth a step, given each part's excess over its target."""
        objective = self._objective
        if stratum in self._strata.coverage:
            lacking = [part for part in objective.parts if excess[part] < 0]
            # Test, which is the last part, is served before validation.
            return lacking if objective.has_folds else lacking[-1:]
        return [
            part
            for part in objective.held_out_parts
            if abs(excess[part]) > objective.tolerance(part, stratum)
        ]

    def _sample_candidates(self, stratum: int, pair: _PartPair) -> list[int]:
        """Return a few movable groups of both parts, about half from each.

        They share one class, since only such groups can make up for one another. For a language,
        that is a class of one of the donor's groups in the language.
        """
        of_donor = self._assignment.movable[pair.donor]
        of_receiver = self._assignment.movable[pair.receiver]
        candidates = []
        if stratum >= self._strata.languages.start:
            candidates = self._sampler.sample(of_donor[stratum], 1)
            if candidates:
                # Classes have the lowest numbers, so this is the group's first class.
                stratum = min(self._strata.group_counts[candidates[0]])
        fewer, more = sorted((of_donor[stratum], of_receiver[stratum]), key=len)
        candidates += self._sampler.sample(fewer, _MAX_CANDIDATES // 2 - len(candidates))
        candidates += self._sampler.sample(more, _MAX_CANDIDATES - len(candidates))
        return list(dict.fromkeys(candidates))  # The first group may have been drawn again.

    def _make_best_exchange(self, candidates: list[int], pair: _PartPair) -> bool:
        """Make the cheapest exchange of the candidates, and return whether the cost fell."""
        costs = self._exchange_costs(candidates, pair)
        # Of equal costs take the last: the first moves nothing, and a move may open a way on.
        places_from_end = int(costs[::-1].argmin())
        best = len(costs) - 1 - places_from_end
        for position, group in enumerate(candidates):
            changes_sides = (best >> position) & 1
            if changes_sides:
                is_in_donor = self._assignment.part_of_group[group] == pair.donor
                self._assignment.move(group, pair.receiver if is_in_donor else pair.donor)
                self._pending.update(self._strata.group_counts[group])
        return bool(costs[best] < costs[0])

    def _exchange_costs(self, candidates: list[int], pair: _PartPair) -> IntArray:
        """Return the weighted cost after each exchange, with shape (2 ** len(candidates),).

        The costs cover only the two parts and the candidates' strata, as nothing else changes.
        """
        offsets = self._objective.offsets
        donor_counts = self._assignment.counts[pair.donor]
        receiver_counts = self._assignment.counts[pair.receiver]
        # This is the hot loop. Making one array and slicing it is quicker than making four.
        rows = [
            [
                self._weights[stratum],
                offsets[stratum] + donor_counts[stratum],
                offsets[stratum] + receiver_counts[stratum],
                *flows,
            ]
            for stratum, flows in self._flows_to_receiver(candidates, pair).items()
        ]
        table = np.array(rows, dtype=np.int64)
        weights = table[:, 0]  # (strata,)
        donor_entries = table[:, 1:2]  # (strata, 1): the present places in the cost table
        receiver_entries = table[:, 2:3]
        candidate_flows = table[:, 3:]  # (strata, candidates)

        subsets = _SUBSETS[: len(candidates), : 2 ** len(candidates)]
        net_flows = candidate_flows @ subsets  # (strata, exchanges)
        cost_tables = self._objective.cost_tables
        donor_costs = cost_tables[pair.donor].take(donor_entries - net_flows)
        receiver_costs = cost_tables[pair.receiver].take(receiver_entries + net_flows)
        costs: IntArray = weights @ (donor_costs + receiver_costs)
        return costs

    def _flows_to_receiver(self, candidates: list[int], pair: _PartPair) -> dict[int, list[int]]:
        """Return, by stratum, what the receiver would gain if each candidate changed sides.

        The gain is negative for a candidate that is in the receiver now.
        """
        flows: dict[int, list[int]] = {}
        for position, group in enumerate(candidates):
            sign = 1 if self._assignment.part_of_group[group] == pair.donor else -1
            for stratum, count in self._strata.group_counts[group].items():
                if stratum not in flows:
                    flows[stratum] = [0] * len(candidates)
                flows[stratum][position] = sign * count
        return flows


def ensure_every_class_in_training(assignment: Assignment) -> None:
    """For each class that training lacks, move in the movable group with the fewest of its clips.

    A class that training lacks cannot be learnt, so this outranks all that the search has traded.
    """
    group_counts = assignment.strata.group_counts
    for stratum in assignment.strata.classes:
        if assignment.counts[TRAINING_PART][stratum]:
            continue
        clips_of_group = {
            group: group_counts[group][stratum]
            for movable in assignment.movable
            for group in movable[stratum]
        }
        if clips_of_group:
            smallest = min(clips_of_group, key=clips_of_group.__getitem__)
            assignment.move(smallest, TRAINING_PART)
