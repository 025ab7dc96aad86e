"""Check that the held-out clips of a frozen split are still as they were frozen.

Freezing lists those clips in annotations/frozen/NAME.csv, and stores a checksum of that list in
the split's settings. The list shows up an edited clip, and the checksum shows up an edited list.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from vidi_tools.corpus.splits.settings import SplitSettings, frozen_file, settings_file
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip
from vidi_tools.records.splits import FrozenClip

_CHECKSUM_HEX_DIGITS = 16


class FrozenFault(NamedTuple):
    """One way in which a split differs from when it was frozen."""

    clip_id: str  # empty if the list of frozen clips has itself been changed
    error: InvalidError


def short_checksum(text: str) -> str:
    """Return the first 16 hexadecimal digits of the text's SHA-256."""
    return hashlib.sha256(text.encode()).hexdigest()[:_CHECKSUM_HEX_DIGITS]


def frozen_checksum(frozen: Iterable[FrozenClip]) -> str:
    """Return a checksum of each class's frozen clips and their parts.

    The names of the classes stay out of it, so that a class can be renamed in a frozen split.
    """
    clips_of_class = defaultdict(list)
    for row in frozen:
        for label in row.labels:
            clips_of_class[label].append(f"{row.media_key} {row.part}")
    lines = sorted(",".join(sorted(clips)) for clips in clips_of_class.values())
    return short_checksum("\n".join(lines))


def frozen_faults(
    name: str, settings: SplitSettings, frozen: Sequence[FrozenClip], clips: Iterable[Clip]
) -> Iterator[FrozenFault]:
    """Yield a fault if the split's frozen list was edited, and one for each changed frozen clip.

    `clips` holds the corpus's clips as they are now.
    """
    if settings.frozen and settings.frozen != frozen_checksum(frozen):
        yield FrozenFault(clip_id="", error=_changed_frozen_list_error(name))
    if not frozen:
        return
    clip_of_id = {clip.id: clip for clip in clips}
    for row in frozen:
        clip = clip_of_id.get(row.id)
        change = _describe_change(row, clip)
        if change:
            message = (
                f"clip {row.id} is frozen in {row.part} of {name}, and {change}. Restore it, "
                f"accepted, as {row.file}:{row.line} has it; or {how_to_thaw(name)}."
            )
            location = clip or row
            yield FrozenFault(row.id, InvalidError("frozen", message, location.file, location.line))


def how_to_thaw(name: str) -> str:
    """Return the instruction for thawing a split's clips, as a clause."""
    return (
        f"thaw the split: delete {frozen_file(name)} and the `frozen` line of {settings_file(name)}"
    )


def _changed_frozen_list_error(name: str) -> InvalidError:
    """Return the error for a split whose list of frozen clips was edited or deleted."""
    message = (
        f"{frozen_file(name)} is not as it was frozen. Restore it; or, to thaw the split, "
        "delete it and this file's `frozen` line."
    )
    return InvalidError("frozen", message, settings_file(name))


def _describe_change(frozen: FrozenClip, current: Clip | None) -> str | None:
    """Return what has happened to a clip since it was frozen, or None if it is unchanged."""
    if current is None:
        return None if frozen.withdrawn else "was deleted"
    if current.status != "accepted":
        return f"is {current.status}"
    if current.span != frozen.span:
        return "has another span"
    if current.labels != frozen.labels:
        return "has other labels"
    return None
