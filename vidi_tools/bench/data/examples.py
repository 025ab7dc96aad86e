"""The examples that a baseline learns from and scores."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from vidi_tools.records.splits import FrozenClip
from vidi_tools.records.taxonomy import NEGATIVE

if TYPE_CHECKING:
    from vidi_tools.corpus.local.scenes import Scene
    from vidi_tools.models.caching import KeyedFile
    from vidi_tools.records.patches import Patch


@dataclass(frozen=True)
class Example:
    """A clip on disk, or a new file that is to be labelled."""

    id: str
    media_key: str  # names the source and span; unlike the id, it changes on retiming
    path: Path
    content: str  # the file's content key, under which all that is derived from it is kept
    labels: tuple[str, ...] = ()  # in the task at hand
    group: str = ""  # the set of related videos that a split keeps together
    lang: str = ""
    is_image: bool = False
    video: str = ""
    text: str = ""  # the video's title and description
    original_labels: tuple[str, ...] = ()  # in the corpus, before a binary task replaced them

    @property
    def file(self) -> KeyedFile:
        """The example's file, as the caches take it."""
        from vidi_tools.models.caching import KeyedFile

        return KeyedFile(self.content, self.path)

    def with_binary_label(self, target: str, is_positive: bool) -> Self:
        """Return the example with the single label `target` if it is positive, or else `none`."""
        return replace(self, labels=(target if is_positive else NEGATIVE,))


@dataclass(frozen=True)
class ClipData:
    """The clips of a split that are on disk, and facts about the whole split."""

    parts: dict[str, list[Example]]  # under `train`, `val` and `test`
    expected_counts: dict[str, int]  # the number of clips in each part, on disk or not
    classes: list[str]
    leak_percent: float  # of test clips whose group is in training; 0 unless the split is by clip
    group_of_video: dict[str, str]  # for every source, also one that has no accepted clip left
    withdrawn: tuple[FrozenClip, ...] = ()  # the frozen test clips whose sources were withdrawn

    @property
    def examples(self) -> list[Example]:
        """The examples of all three parts."""
        return [example for part in self.parts.values() for example in part]


@dataclass(frozen=True)
class SequenceExample:
    """A satellite patch, with the time series of its scenes that are on disk."""

    patch: Patch
    scenes: list[Scene]
    part: str  # `train`, `val` or `test`
    is_flooded: bool
