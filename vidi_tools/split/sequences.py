"""Give satellite patches their parts, in step with the clips that are linked to the same events.

Each group of events goes whole into one part. If there is only one group, its ground is split into
square *blocks*, and a strip of patches between the parts is left out so that no two parts touch.
Patches have no validation part, because the flood baselines tune on folds of training.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from math import sqrt

from vidi_tools.corpus.splits.balance import SplitItem
from vidi_tools.corpus.splits.leaks import find_leaks, parts_by_group
from vidi_tools.corpus.splits.patches import (
    adjacent_patches,
    held_out_patches,
    is_single_group,
    part_for_patches,
    unit_that_follows_event,
)
from vidi_tools.corpus.splits.settings import TEST, TRAIN, VAL, SplitSettings
from vidi_tools.records.clips import Clip
from vidi_tools.records.patches import PATCH_METRES
from vidi_tools.split.draft import SplitDraft

# The strip between blocks may take a part's only flood, so up to this many seeds are tried.
_MAX_BLOCK_ATTEMPTS = 20
_TARGET_BLOCK_COUNT = 10
_MIN_BLOCK_SIDE_PATCHES = 2

type PartByPatch = dict[str, str]  # keyed by the patch's id


@dataclass(frozen=True)
class SequenceSplit:
    """How a split divides the labelled satellite patches.

    Attributes:
        parts: For each part, its number of patches with each label.
        by_blocks: Whether an event is split in blocks, since it is alone or was so when frozen.
        left_out: The number of patches that have no part, such as the strip between blocks.
        unmet: One message for each label that a part lacks.
    """

    parts: dict[str, dict[str, int]]
    by_blocks: bool
    left_out: int
    unmet: list[str]


def place_clips_with_their_events(draft: SplitDraft) -> bool:
    """Make the clips that are linked to an event follow the event's patches, with their groups.

    A clip that has no part gets the event's. A clip that has one moves only towards training, or
    to a lower fold, and the result says whether any did. This must run before the solver places
    the new clips.
    """
    if draft.frozen_clips or not draft.patches or is_single_group(draft.event_groups):
        return False
    part_of_event_group = _first_part_of_event_groups(draft)
    event_parts_of_video_group = parts_by_group(
        (draft.video_groups[clip.video], part)
        for clip in _linked_clips(draft)
        if (part := part_of_event_group.get(draft.event_groups[clip.event]))
    )

    has_moved = False
    for clip in draft.clips:
        event_parts = event_parts_of_video_group.get(draft.video_groups[clip.video])
        if not event_parts:
            continue
        event_part = draft.first_part(event_parts)
        unit = unit_that_follows_event(clip, draft.units, draft.settings)
        part = draft.units.setdefault(unit, event_part)
        if part != draft.first_part({part, event_part}):
            draft.units[unit] = event_part
            draft.report_change(f"{clip.video} moved to {event_part}, where its event is.")
            has_moved = True
    return has_moved


def place_patches(draft: SplitDraft) -> SequenceSplit:
    """Give each new patch a part, bring each event that leaks into one part, and sum up."""
    sequences = _place_patches_once(draft)
    # An event that has followed one clip draws its other clips after it, and they their events.
    while place_clips_with_their_events(draft):
        sequences = _place_patches_once(draft)
    return sequences


def _place_patches_once(draft: SplitDraft) -> SequenceSplit:
    if draft.settings.frozen_sequences:
        parts = _place_in_frozen_split(draft)
    elif is_single_group(draft.event_groups):
        parts = _place_by_blocks(draft)
    else:
        parts = _place_by_events(draft)

    old_parts = _present_parts(draft)
    moved_events = {
        patch.event
        for patch in draft.patches
        if patch.id in old_parts and old_parts[patch.id] != parts.get(patch.id)
    }
    for event in sorted(moved_events):
        draft.report_change(f"patches of {event} moved, so that the event does not leak.")
    for patch_id in old_parts:
        del draft.units[patch_id]
    draft.units.update(parts)
    return SequenceSplit(
        parts=_count_labels(draft, parts),
        by_blocks=bool(find_leaks(_event_group_placements(draft))),
        left_out=len(draft.patches) - len(parts),
        unmet=_describe_missing_labels(draft, parts),
    )


def _place_by_events(draft: SplitDraft) -> PartByPatch:
    """Return the part of every patch, with each group of events kept whole.

    A group that is in several parts, as one is that used to be alone, goes to the first of them.
    A group with linked clips that have parts goes to the first of those.
    """
    fixed = _first_part_of_event_groups(draft)
    for group, clip_parts in _parts_of_linked_clips(draft).items():
        fixed[group] = draft.first_part(clip_parts)
    group_of_patch = {patch.id: draft.event_groups[patch.event] for patch in draft.patches}
    return _stratify(draft, group_of_patch, fixed, draft.settings.seed)


def _place_by_blocks(draft: SplitDraft) -> PartByPatch:
    """Return the first split by blocks in which every part has every label, or else the first."""
    neighbours = adjacent_patches(draft.patches)
    old_parts = _present_parts(draft)
    # A patch that has a part stays there, as a fixed block of its own.
    block_of_patch = _divide_into_blocks(draft) | {patch_id: patch_id for patch_id in old_parts}
    attempts = []
    for attempt in range(_MAX_BLOCK_ATTEMPTS):
        parts = _stratify(draft, block_of_patch, old_parts, draft.settings.seed + attempt)
        parts = _drop_new_patches_beside_old(parts, old_parts, neighbours)
        parts = _drop_strip_between_parts(parts, list(draft.settings.shares), neighbours)
        if not _describe_missing_labels(draft, parts):
            return parts
        attempts.append(parts)
    return attempts[0]


def _divide_into_blocks(draft: SplitDraft) -> dict[str, str]:
    """Return a name for the square block of ground that each patch lies in, by patch id."""
    patches_per_block = len(draft.patches) / _TARGET_BLOCK_COUNT
    side_patches = max(round(sqrt(patches_per_block)), _MIN_BLOCK_SIDE_PATCHES)
    side_metres = side_patches * PATCH_METRES
    return {
        patch.id: f"{patch.x // side_metres} {patch.y // side_metres}" for patch in draft.patches
    }


def _drop_new_patches_beside_old(
    parts: PartByPatch, old_parts: PartByPatch, neighbours: Mapping[str, list[str]]
) -> PartByPatch:
    """Return `parts` without the new patches that touch an old one, unless both are in training."""
    kept = {}
    for patch_id, part in parts.items():
        parts_beside = [old_parts[other] for other in neighbours[patch_id] if other in old_parts]
        if patch_id in old_parts or all(other == part == TRAIN for other in parts_beside):
            kept[patch_id] = part
    return kept


def _drop_strip_between_parts(
    parts: PartByPatch, part_order: list[str], neighbours: Mapping[str, list[str]]
) -> PartByPatch:
    """Return `parts` without each patch that touches one of a later part, such as test."""
    rank = {patch_id: part_order.index(part) for patch_id, part in parts.items()}
    kept = {}
    for patch_id, part in parts.items():
        ranks_beside = [rank[other] for other in neighbours[patch_id] if other in rank]
        if all(other <= rank[patch_id] for other in ranks_beside):
            kept[patch_id] = part
    return kept


def _place_in_frozen_split(draft: SplitDraft) -> PartByPatch:
    """Return the held-out patches as they are, and training for those that are apart from them."""
    held_out_groups = {
        group
        for group, parts in parts_by_group(_event_group_placements(draft)).items()
        if TRAIN not in parts
    }
    # An event with a held-out clip cannot be trained on, and the frozen parts take no more.
    held_out_groups |= {
        group for group, parts in _parts_of_linked_clips(draft).items() if parts != {TRAIN}
    }
    held_out = {
        patch.id: draft.units[patch.id] for patch in held_out_patches(draft.patches, draft.units)
    }
    if draft.settings.folds:
        return held_out  # Every fold is held out, so frozen folds can take nothing.
    neighbours = adjacent_patches(draft.patches)
    training = {}
    for patch in draft.patches:
        is_of_held_out_event = draft.event_groups[patch.event] in held_out_groups
        touches_held_out = any(other in held_out for other in neighbours[patch.id])
        if not is_of_held_out_event and not touches_held_out:
            training[patch.id] = TRAIN
    return training | held_out


def _stratify(
    draft: SplitDraft, group_of_patch: Mapping[str, str], fixed: Mapping[str, str], seed: int
) -> PartByPatch:
    """Return the solver's part for each patch. `fixed` gives the groups that already have one."""
    # Imported here, so that numpy does not slow a run that has nothing to place.
    from vidi_tools.split.solver import solve

    shares = _patch_shares(draft.settings)
    part_names = list(shares)
    fixed_indices = {
        group: part_names.index(part_for_patches(part)) for group, part in fixed.items()
    }
    part_of_group = solve(
        [SplitItem(group_of_patch[patch.id], patch.labels, lang="") for patch in draft.patches],
        list(shares.values()),
        seed=seed,
        fixed=fixed_indices,
        folds=bool(draft.settings.folds),
        min_held_out_groups=1,
    )
    parts = {}
    for patch in draft.patches:
        part_index = part_of_group[group_of_patch[patch.id]]
        parts[patch.id] = part_names[part_index]
    return parts


def _patch_shares(settings: SplitSettings) -> dict[str, int]:
    """Return the split's shares, with validation's added to test's."""
    shares = settings.shares
    if settings.folds:
        return shares
    return {TRAIN: shares[TRAIN], TEST: shares[VAL] + shares[TEST]}


def _linked_clips(draft: SplitDraft) -> list[Clip]:
    """Return the accepted clips whose event has labelled patches."""
    return [clip for clip in draft.clips if clip.event in draft.event_groups]


def _parts_of_linked_clips(draft: SplitDraft) -> dict[str, set[str]]:
    """Return, for each group of events, the parts of the clips that are linked to it."""
    return parts_by_group(
        (draft.event_groups[clip.event], part)
        for clip in _linked_clips(draft)
        if (part := draft.units.get(unit_that_follows_event(clip, draft.units, draft.settings)))
    )


def _present_parts(draft: SplitDraft) -> PartByPatch:
    """Return the part of each patch that has one in the draft."""
    return {patch.id: draft.units[patch.id] for patch in draft.patches if patch.id in draft.units}


def _event_group_placements(draft: SplitDraft) -> list[tuple[str, str]]:
    """Return an `(event group, part)` pair for each patch that has a part in the draft."""
    return [
        (draft.event_groups[patch.event], draft.units[patch.id])
        for patch in draft.patches
        if patch.id in draft.units
    ]


def _first_part_of_event_groups(draft: SplitDraft) -> dict[str, str]:
    """Return the part of each placed group of events: of several, the one nearest training."""
    parts_of_group = parts_by_group(_event_group_placements(draft))
    return {group: draft.first_part(parts) for group, parts in parts_of_group.items()}


def _count_labels(draft: SplitDraft, parts: PartByPatch) -> dict[str, dict[str, int]]:
    """Return, for each part, its number of patches with each label."""
    counts = {part: Counter[str]() for part in _patch_shares(draft.settings)}
    for patch in draft.patches:
        part = parts.get(patch.id)
        if part in counts:
            counts[part].update(patch.labels)
    return {part: dict(label_counts) for part, label_counts in counts.items()}


def _describe_missing_labels(draft: SplitDraft, parts: PartByPatch) -> list[str]:
    """Return one message for each label that is missing from a part that has a share."""
    labels = {label for patch in draft.patches for label in patch.labels}
    shares = _patch_shares(draft.settings)
    messages = []
    for part, label_counts in _count_labels(draft, parts).items():
        if shares[part]:
            for label in sorted(labels - label_counts.keys()):
                messages.append(f"{part} has no sequence that is labelled {label}")
    return messages
