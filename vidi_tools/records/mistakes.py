"""A benchmark run's wrong answer, as `bench` hands it to `review`."""

from typing import NamedTuple


class Mistake(NamedTuple):
    """A test clip whose best-scored class was not among its labels."""

    id: str
    labels: tuple[str, ...]  # as they were when the run was scored
    predicted: str
    score: float  # of the predicted class, from 0 to 1
