"""Name a test set, so that anyone can tell whether two results were measured on the same one."""

from collections.abc import Iterable, Mapping, Sequence

from vidi_tools.corpus.splits.frozen import short_checksum
from vidi_tools.corpus.splits.settings import TEST
from vidi_tools.records.clips import Clip
from vidi_tools.records.splits import FrozenClip

# A clip's media key, which stands for its source and span, and its labels.
type LabelledKey = tuple[str, Sequence[str]]


def identify_test_set(clips: Iterable[LabelledKey]) -> str:
    """Return the `test_id` of some clips: a checksum of their sources, spans and labels alone.

    Papers cite it, so the text that is hashed must never change.
    """
    return short_checksum(list_labelled_keys(clips))


def list_labelled_keys(clips: Iterable[LabelledKey]) -> str:
    """Return the text that `test_id` is a checksum of: one line for each clip, sorted."""
    lines = sorted(f"{media_key},{';'.join(sorted(labels))}\n" for media_key, labels in clips)
    return "".join(lines)


def split_test_id(
    clips: Iterable[Clip],
    parts: Mapping[str, str],
    part: str = TEST,
    *,
    withdrawn: Iterable[FrozenClip] = (),
) -> str | None:
    """Return the `test_id` of a split's test part or of one of its folds, or None if it is empty.

    `parts` has the part of each clip by its id. A frozen clip that was `withdrawn` still counts.
    """
    tested = [(clip.media_key, clip.labels) for clip in clips if parts.get(clip.id) == part]
    tested += [(row.media_key, row.labels) for row in withdrawn if row.part == part]
    return identify_test_set(tested) if tested else None
