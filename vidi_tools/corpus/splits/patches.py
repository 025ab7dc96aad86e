"""Find the groups, leaks and frozen set of a split's satellite patches.

A *patch* is a square of ground, and its *sequence* is the series of images of that square around
one event, such as a flood. A split keeps each group of events in one part. If there is only one
group, that cannot be done, so its ground is split into *blocks* instead. Two patches in different
parts must then not touch.
"""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

from vidi_tools.corpus.splits.frozen import short_checksum
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import (
    unit_of,
)
from vidi_tools.corpus.splits.settings import (
    TEST,
    TRAIN,
    VAL,
    SplitSettings,
    settings_file,
)
from vidi_tools.corpus.splits.union_find import UnionFind
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip
from vidi_tools.records.patches import PATCH_METRES, SCENE_WINDOW, Patch


class _GridCell(NamedTuple):
    """A patch-sized square of one event group's ground, for looking up neighbours."""

    group: str
    column: float
    row: float


def part_for_patches(part: str) -> str:
    """Return the part of patches that goes with a part of clips. Patches have no validation."""
    return TEST if part == VAL else part


def unit_that_follows_event(clip: Clip, units: Container[str], settings: SplitSettings) -> str:
    """Return the unit whose part must agree with that of the clip's event.

    A split by clip leaks on purpose, so there a clip's own row is exempt.
    """
    return clip.video if settings.by == "clip" else unit_of(clip, units)


def event_groups(patches: Sequence[Patch]) -> dict[str, str]:
    """Return a mapping from each event to its group, which is named after its first event.

    Two events are in one group if their sequences can share images: that is, if they have a patch
    on the same square and their windows of time overlap.
    """
    events = UnionFind(patch.event for patch in patches)
    patches_on_square = defaultdict(list)
    for patch in patches:
        patches_on_square[patch.crs, patch.x, patch.y].append(patch)
    for same_square in patches_on_square.values():
        for first, second in combinations(same_square, 2):
            if abs(first.day - second.day) <= 2 * SCENE_WINDOW:
                events.union(first.event, second.event)
    return events.representatives()


def is_single_group(groups: Mapping[str, str]) -> bool:
    """Return whether `event_groups` found just one group, which has to be split in blocks."""
    return len(set(groups.values())) == 1


def adjacent_patches(patches: Sequence[Patch]) -> dict[str, list[str]]:
    """Return, for each patch's id, the ids of the patches of its group that overlap or touch it."""
    groups = event_groups(patches)
    grid = defaultdict(list)
    for patch in patches:
        cell = _GridCell(groups[patch.event], patch.x // PATCH_METRES, patch.y // PATCH_METRES)
        grid[cell].append(patch)
    neighbours = {}
    for cell, members in grid.items():
        nearby = _patches_around(cell, grid)
        for patch in members:
            neighbours[patch.id] = [
                other.id for other in nearby if other is not patch and patch.touches(other)
            ]
    return neighbours


def _patches_around(cell: _GridCell, grid: Mapping[_GridCell, list[Patch]]) -> list[Patch]:
    """Return the patches in a cell and in the eight cells around it."""
    patches: list[Patch] = []
    for east, north in product((-1, 0, 1), repeat=2):
        patches += grid.get(_GridCell(cell.group, cell.column + east, cell.row + north), ())
    return patches


def leaking_patches(
    patches: Sequence[Patch], parts: Mapping[str, str], settings: SplitSettings
) -> list[Patch]:
    """Return the held-out patches that leak, given the part of each patch by id.

    A patch leaks if its group of events is also in another part. In a split by blocks, it leaks
    if it touches a patch of another part.
    """
    groups = event_groups(patches)
    held_out = held_out_patches(patches, parts)
    # A lone event that was frozen in blocks stays in blocks when other events are added.
    if is_single_group(groups) or settings.frozen_sequences:
        leaks = find_leaks(_neighbourhood_parts(patches, parts))
        return [patch for patch in held_out if patch.id in leaks]
    placed = [patch for patch in patches if patch.id in parts]
    leaks = find_leaks((groups[patch.event], parts[patch.id]) for patch in placed)
    return [patch for patch in held_out if groups[patch.event] in leaks]


def _neighbourhood_parts(
    patches: Sequence[Patch], parts: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    """Yield `(group, part)` pairs in which a group is one patch with its neighbours."""
    for patch_id, neighbours in adjacent_patches(patches).items():
        for member in [patch_id, *neighbours]:
            if member in parts:
                yield patch_id, parts[member]


def held_out_patches(patches: Sequence[Patch], parts: Mapping[str, str]) -> list[Patch]:
    """Return the patches that have a part other than training."""
    return [patch for patch in patches if patch.id in parts and parts[patch.id] != TRAIN]


def sequences_checksum(patches: Sequence[Patch], parts: Mapping[str, str]) -> str:
    """Return a checksum of the held-out patches' dates, labels and parts, or "" without any."""
    listed = list_held_out_patches(patches, parts)
    return short_checksum(listed) if listed else ""


def list_held_out_patches(patches: Sequence[Patch], parts: Mapping[str, str]) -> str:
    """Return a line for each held-out patch, with its date, labels and part."""
    lines = sorted(
        f"{patch.id} {patch.date} {';'.join(patch.labels)} {parts[patch.id]}"
        for patch in held_out_patches(patches, parts)
    )
    return "\n".join(lines)


def frozen_sequence_faults(
    name: str, settings: SplitSettings, patches: Sequence[Patch], parts: Mapping[str, str]
) -> Iterator[InvalidError]:
    """Yield one error if the split's held-out patches have changed since they were frozen."""
    stored_checksum = settings.frozen_sequences
    if stored_checksum and stored_checksum != sequences_checksum(patches, parts):
        message = (
            "the held-out sequences, or their dates or labels, are not as they were frozen. "
            "Restore them; or, to thaw them, delete this file's `frozen_sequences` line."
        )
        yield InvalidError("frozen", message, settings_file(name))
