"""Random draws that are the same on every machine and in every version of Python."""

from collections.abc import Sequence
from random import Random


class Sampler:
    """A seeded source of random choices.

    It uses `Random.random` alone, whose stream Python promises to keep. `randrange`, `choice`,
    `sample` and numpy's generators carry no such promise.
    """

    def __init__(self, seed: int) -> None:
        self._random = Random(seed).random

    def below(self, limit: int) -> int:
        """Return a random integer that is at least 0 and less than `limit`."""
        return int(self._random() * limit)

    def choice(self, population: Sequence[int]) -> int:
        """Return a random member of a population that is not empty."""
        return population[int(self._random() * len(population))]

    def sample(self, population: Sequence[int], count: int) -> list[int]:
        """Return `count` distinct random members, or all members if there are no more than that."""
        if len(population) <= count:
            return list(population)
        drawn: dict[int, None] = {}  # an ordered set
        while len(drawn) < count:
            drawn[self.choice(population)] = None
        return list(drawn)
