"""Describe each leak of a split: what is on its two sides, and the step that mends it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from vidi_tools.corpus.splits.contents import SplitContents
from vidi_tools.corpus.splits.frozen import how_to_thaw
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.leaks import parts_by_group
from vidi_tools.corpus.splits.parts import split_command, unit_of
from vidi_tools.corpus.splits.patches import (
    event_groups,
    is_single_group,
    leaking_patches,
    part_for_patches,
    unit_that_follows_event,
)
from vidi_tools.corpus.splits.settings import TRAIN, settings_file
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.row import Row
from vidi_tools.records.videos import short_name


class Leak(NamedTuple):
    """A clip or patch that is in another part than something which it must stay with."""

    member: Row
    unit: str  # the unit that places the member
    cause: str  # a clause that names both sides
    remedy: str  # whole sentences

    @property
    def message(self) -> str:
        return f"{self.cause}. {self.remedy}"


def clip_leaks(
    split: SplitContents, parts: Mapping[str, str], leaking_groups: Set[str]
) -> Iterator[Leak]:
    """Yield a leak for each extra part of the `leaking_groups`. `parts` is by clip id."""
    if not leaking_groups:
        return
    members = defaultdict(list)
    group_of_clip = {}
    for clip in split.records.clips:
        group = split.records.groups[clip.video]
        if group in leaking_groups:
            members[group].append(clip)
            group_of_clip[clip.id] = group
    pairs = defaultdict(list)
    for pair in split.records.pairs:
        if pair.verdict != "denied" and pair.a in group_of_clip and pair.b in group_of_clip:
            pairs[group_of_clip[pair.a]].append(pair)
    for group, clips in members.items():
        yield from _leaks_of_group(split, parts, clips, pairs[group])


def _leaks_of_group(
    split: SplitContents, parts: Mapping[str, str], clips: Sequence[Clip], pairs: Sequence[Pair]
) -> Iterator[Leak]:
    """Yield a leak for each part of one group except its first, which is training if it has any."""
    # A clip that is paired across parts shows the cause best, so it stands for its part.
    crossing_pairs = [pair for pair in pairs if parts.get(pair.a) != parts.get(pair.b)]
    crossing_ids = {clip_id for pair in crossing_pairs for clip_id in (pair.a, pair.b)}
    example_of_part: dict[str, Clip] = {}
    for clip in sorted(clips, key=lambda clip: (clip.id not in crossing_ids, clip.sort_key)):
        if clip.id in parts:
            example_of_part.setdefault(parts[clip.id], clip)
    first_part, *other_parts = sorted(example_of_part, key=lambda part: (part != TRAIN, part))
    for part in other_parts:
        clip = example_of_part[part]
        cause = (
            f"{_name(clip)} is in {part}, and in one group with "
            f"{_name(example_of_part[first_part])} in {first_part}"
        )
        if split.frozen_clips and first_part != TRAIN:
            remedy = _remedy_for_frozen_parts(split.name, clip, parts, clips, pairs)
        else:
            remedy = _run_split(split.name)
        yield Leak(clip, unit_of(clip, split.units), cause, remedy)


def _remedy_for_frozen_parts(
    name: str, clip: Clip, parts: Mapping[str, str], clips: Sequence[Clip], pairs: Sequence[Pair]
) -> str:
    """Return how to mend a group that spans two frozen parts, neither of which can give way."""
    thaw = f"{how_to_thaw(name)}, and run `{split_command(name)}`"
    joining = _pairs_that_join(clip, parts, clips, pairs)
    if joining:
        denials = " and ".join(f"`vidi dedup --deny {pair.a} {pair.b}`" for pair in joining)
        return f"Both are frozen. If the match is wrong, run {denials}. Otherwise {thaw}."
    linked = [other for other in clips if other.event and other.video == clip.video]
    if linked:
        unlinking = _unlink_command(*linked)
        return f"Both are frozen. If their event is wrong, run `{unlinking}`. Otherwise {thaw}."
    return f"Both are frozen, so {thaw}."


def _pairs_that_join(
    clip: Clip, parts: Mapping[str, str], clips: Sequence[Clip], pairs: Sequence[Pair]
) -> list[Pair]:
    """Return the pairs whose denial would cut a clip off from the other parts of its group.

    There are none if something other than pairs holds them together.
    """
    unpaired_groups = find_groups(clips, [])
    own_part = parts[clip.id]
    elsewhere = {
        unpaired_groups[other.video] for other in clips if parts.get(other.id, own_part) != own_part
    }
    if unpaired_groups[clip.video] in elsewhere:
        return []
    ids_elsewhere = {other.id for other in clips if unpaired_groups[other.video] in elsewhere}
    sides = find_groups(clips, [pair for pair in pairs if not {pair.a, pair.b} & ids_elsewhere])
    own_side = {other.id for other in clips if sides[other.video] == sides[clip.video]}
    return [pair for pair in pairs if (pair.a in own_side) != (pair.b in own_side)]


def patch_leaks(split: SplitContents) -> Iterator[Leak]:
    """Yield a leak for each event whose held-out patches are beside others in another part."""
    leaking = leaking_patches(split.records.patches, split.units, split.settings)
    for event, patch in {patch.event: patch for patch in leaking}.items():
        cause = f"patches of {event} are held out beside others in another part"
        yield Leak(patch, patch.id, cause, _run_split(split.name))


def event_leaks(split: SplitContents) -> Iterator[Leak]:
    """Yield a leak for each accepted clip that is in another part than its event's patches."""
    patches = split.records.patches
    groups = event_groups(patches)
    # A lone event is split in blocks of ground, so its clips have no side to keep to.
    if not groups or is_single_group(groups):
        return
    parts_of_group = parts_by_group(
        (groups[patch.event], part_for_patches(split.units[patch.id]))
        for patch in patches
        if patch.id in split.units
    )
    for clip in split.records.clips:
        if clip.event not in groups or clip.status != "accepted":
            continue
        unit = unit_that_follows_event(clip, split.units, split.settings)
        part = split.units.get(unit)
        patch_parts = parts_of_group.get(groups[clip.event])
        if not part or not patch_parts or part_for_patches(part) in patch_parts:
            continue
        cause = (
            f"{_name(clip)} is in {part}, and the patches of its event, {clip.event}, "
            f"are in {min(patch_parts)}"
        )
        if split.settings.frozen_sequences and TRAIN not in patch_parts:
            remedy = (
                f"They are frozen. If the link is wrong, run `{_unlink_command(clip)}`. "
                f"Otherwise delete the `frozen_sequences` line of {settings_file(split.name)}, "
                f"and run `{split_command(split.name)}`."
            )
        else:
            remedy = _run_split(split.name)
        yield Leak(clip, unit, cause, remedy)


def _name(clip: Clip) -> str:
    return f"clip {clip.id} of {short_name(clip.video)}"


def _unlink_command(*clips: Clip) -> str:
    return f'vidi label link "" {" ".join(clip.id for clip in clips)}'


def _run_split(name: str) -> str:
    return f"Run `{split_command(name)}`."
