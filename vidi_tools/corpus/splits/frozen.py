"""The held-out clips of a frozen split, and whether they are still as they were frozen."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from vidi_tools.corpus.splits.settings import SplitSettings, frozen_file, settings_file
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip
from vidi_tools.records.splits import FrozenClip


def frozen_checksum(frozen: Iterable[FrozenClip]) -> str:
    """A hash of the frozen clips, class by class. Names stay out, so a class can be renamed."""
    members = defaultdict(list)
    for row in frozen:
        for label in row.labels:
            members[label].append(f"{row.media_key} {row.part}")
    lines = sorted(",".join(sorted(clips)) for clips in members.values())
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def frozen_faults(
    name: str, settings: SplitSettings, frozen: Sequence[FrozenClip], clips: Mapping[str, Clip]
) -> Iterator[tuple[str, InvalidError]]:
    """How the held-out clips differ from when they were frozen, each with the clip's id."""
    if settings.frozen and settings.frozen != frozen_checksum(frozen):
        message = (
            f"{frozen_file(name)} is not as it was frozen. Restore it; or, to thaw the split, "
            "delete it and this file's `frozen` line."
        )
        yield "", InvalidError("frozen", message, settings_file(name))
    for row in frozen:
        clip = clips.get(row.id)
        if not clip or clip.status != "accepted":
            change = f"is {clip.status}" if clip else "was deleted"
        elif (clip.span, clip.labels) != (row.span, row.labels):
            change = "has another span" if clip.span != row.span else "has other labels"
        else:
            continue
        message = f"clip {row.id} is frozen in {row.part} of {name}, and {change}. Undo that."
        yield row.id, InvalidError("frozen", message, (clip or row).file, (clip or row).line)
