"""The groups, leaks and frozen set of a split's satellite patches."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product

from vidi_tools.corpus.splits.parts import rows_of_split
from vidi_tools.corpus.splits.settings import TRAIN, SplitSettings, read_settings, settings_file
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.errors import InvalidError, UsageError, VidiError
from vidi_tools.records.patches import PATCH_METRES, SCENE_WINDOW, Patch
from vidi_tools.records.splits import Placement


def placed_patches(corpus: Corpus, split: str) -> dict[str, str]:
    """The part of each labelled patch that has one, unless the split leaks."""
    units = {row.unit: row.part for row in rows_of_split(split, corpus.rows(Placement))}
    if not units and split != "default":
        raise UsageError(f"there is no split {split!r}. Run `vidi split` first.")
    settings = read_settings(corpus, split)
    patches = [patch for patch in corpus.rows(Patch) if patch.labels]
    if leaking_patches(patches, units, settings):
        raise VidiError(f"the sequences of the split {split!r} leak. Run `vidi split` to mend it.")
    return {patch.id: units[patch.id] for patch in patches if patch.id in units}


def event_groups(patches: Sequence[Patch]) -> dict[str, str]:
    """For each event, the first of those that share scenes with it: the same ground and days."""
    groups, on_square = {patch.event: patch.event for patch in patches}, defaultdict(list)
    for patch in patches:
        on_square[patch.crs, patch.x, patch.y].append(patch)
    for a, b in (pair for each in on_square.values() for pair in combinations(each, 2)):
        first, second = sorted((groups[a.event], groups[b.event]))
        if first != second and abs(a.day - b.day) <= 2 * SCENE_WINDOW:
            groups = {event: first if g == second else g for event, g in groups.items()}
    return groups


def adjacent_patches(patches: Sequence[Patch]) -> dict[str, list[str]]:
    """By id, the patches of the same group that share ground, a side or a corner with each."""
    groups, cells = event_groups(patches), defaultdict(list)
    for patch in patches:
        cells[groups[patch.event], patch.x // PATCH_METRES, patch.y // PATCH_METRES].append(patch)
    return {
        patch.id: [
            other.id
            for across, down in product((-1, 0, 1), repeat=2)
            for other in cells.get((group, x + across, y + down), ())
            if other is not patch and patch.touches(other)
        ]
        for (group, x, y), members in cells.items()
        for patch in members
    }


def leaking_patches(
    patches: Sequence[Patch], parts: Mapping[str, str], settings: SplitSettings
) -> list[Patch]:
    """The held-out patches whose event is in another part; or, of blocks, that touch one."""
    groups, near, sides = event_groups(patches), adjacent_patches(patches), defaultdict(set)
    placed = [patch for patch in patches if patch.id in parts]
    for patch in placed:
        sides[groups[patch.event]].add(parts[patch.id])
    # A lone event that was frozen in blocks stays so when others come.
    has_blocks = len(set(groups.values())) == 1 or settings.frozen_sequences

    def leaks(patch: Patch) -> bool:
        beside = {parts[other] for other in near[patch.id] if other in parts}
        return bool((beside if has_blocks else sides[groups[patch.event]]) - {parts[patch.id]})

    return [patch for patch in placed if parts[patch.id] != TRAIN and leaks(patch)]


def sequences_checksum(patches: Sequence[Patch], parts: Mapping[str, str]) -> str:
    """A hash of the held-out patches, or "" if there is none."""
    held_out = (patch for patch in patches if parts.get(patch.id, TRAIN) != TRAIN)
    lines = sorted(f"{p.id} {p.date} {';'.join(p.labels)} {parts[p.id]}" for p in held_out)
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16] if lines else ""


def frozen_sequence_faults(
    name: str, settings: SplitSettings, patches: Sequence[Patch], parts: Mapping[str, str]
) -> Iterator[InvalidError]:
    """The fault, if the held-out patches are not as they were frozen."""
    if settings.frozen_sequences not in ("", sequences_checksum(patches, parts)):
        message = (
            "the held-out sequences, or their dates or labels, are not as they were frozen. "
            "Restore them; or, to thaw them, delete this file's `frozen_sequences` line."
        )
        yield InvalidError("frozen", message, settings_file(name))
