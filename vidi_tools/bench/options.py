"""The options of a run."""

from dataclasses import dataclass
from typing import Literal

# How a clip's frames are chosen. `data.frames.sample_times` explains both.
type Sampling = Literal["spread", "original"]
# The fields of `BenchOptions` that only some baselines offer on the command line.
type OptionName = Literal["target", "windows", "sampling", "rate", "batch", "flip", "zero_shot"]

TASK_OPTIONS: tuple[OptionName, ...] = ("target", "windows")


@dataclass(frozen=True)
class BenchOptions:
    """The options of `vidi bench MODEL`. None stands for the baseline's default."""

    # The fields are hashed, in this order, into the name of a run's folder. Any change to them
    # makes finished runs train again.
    model: str  # the baseline's name
    split: str = "default"
    fold: int | None = None  # the fold to test on, if the split has folds
    seed: int = 0
    epochs: int | None = None
    frames: int | None = None  # per clip
    weights: str | None = None  # a name on the Hugging Face Hub or a folder; several with commas
    sampling: Sampling = "spread"
    rate: float | None = None  # the learning rate
    batch: int | None = None  # clips per step
    flip: bool = True  # whether half of the training clips are mirrored
    zero_shot: bool = False  # whether to score from the class descriptions, with no training
    target: str | None = None  # the class to tell from all others, in a binary task
    windows: bool = False  # whether to use whole local videos, cut into windows of 5 s
    device: str | None = None
