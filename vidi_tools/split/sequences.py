"""Split satellite patches by event, in step with the clips that are linked to the same events."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from vidi_tools.corpus.splits.balance import SplitItem
from vidi_tools.corpus.splits.sequences import adjacent_patches, event_groups
from vidi_tools.corpus.splits.settings import TRAIN, SplitSettings
from vidi_tools.errors import VidiError
from vidi_tools.records.patches import PATCH_METRES, Patch
from vidi_tools.split.placing import Placing

_TRIES = 20  # deals of blocks, since the strip between them may take a part's only flood


@dataclass(frozen=True)
class SequenceSplit:
    """The labelled patches of each part, by label."""

    parts: dict[str, dict[str, int]]
    by_blocks: bool  # since there is one event, or was when it was frozen
    left_out: int  # the strip between the parts
    unmet: list[str]


def follow_events(placing: Placing, patches: Sequence[Patch]) -> None:
    """Before clips are placed: those of an event that has its part go there, or to training."""
    groups = event_groups(patches)
    sides = _sides(placing, patches, groups) if len(set(groups.values())) > 1 else {}
    parts = {event: sides[group][0] for event, group in groups.items() if group in sides}
    wanted = {placing.groups[c.video]: parts[c.event] for c in placing.clips if c.event in parts}
    for clip in placing.clips if not placing.frozen else ():
        part, stored = wanted.get(placing.groups[clip.video]), placing.units.get(clip.video)
        if part and (not stored or part == TRAIN != stored):
            placing.units[clip.video] = part
            if stored:
                placing.changes.append(f"{clip.video} moved to train, where its event is.")


def place_sequences(placing: Placing, patches: Sequence[Patch]) -> SequenceSplit:
    """Give each new patch a part, and bring each event that is in two into one."""
    settings, units, groups = placing.settings, placing.units, event_groups(patches)
    if settings.frozen_sequences:
        dealt = _to_training(placing, patches, groups)
    elif len(set(groups.values())) == 1:
        deals = (_by_blocks(placing, patches, settings.seed + n) for n in range(_TRIES))
        first = next(deals)
        dealt = next((d for d in chain([first], deals) if not _unmet(settings, patches, d)), first)
    else:
        dealt = _by_events(placing, patches, groups)
    for event in sorted(
        {p.event for p in patches if p.id in units and units[p.id] != dealt.get(p.id)}
    ):
        placing.changes.append(f"patches of {event} moved, so that the event does not leak.")
    for patch in patches:
        units.pop(patch.id, None)
    units |= dealt
    return SequenceSplit(
        parts=_count(settings, patches, dealt),
        by_blocks=any(len(each) > 1 for each in _sides(placing, patches, groups).values()),
        left_out=len(patches) - len(dealt),
        unmet=_unmet(settings, patches, dealt),
    )


def _by_events(
    placing: Placing, patches: Sequence[Patch], groups: Mapping[str, str]
) -> dict[str, str]:
    """An event that is in two parts, as one that was alone is, goes to the first."""
    fixed = {group: parts[0] for group, parts in _sides(placing, patches, groups).items()}
    linked = (c for c in placing.clips if c.event in groups and c.video in placing.units)
    fixed |= {groups[clip.event]: placing.units[clip.video] for clip in linked}
    wholes = {patch.id: groups[patch.event] for patch in patches}
    return _deal(placing.settings, placing.settings.seed, patches, wholes, fixed)


def _by_blocks(placing: Placing, patches: Sequence[Patch], seed: int) -> dict[str, str]:
    """Placed patches stay. Of two that touch across parts, the one nearer training is left out."""
    units, near, order = placing.units, adjacent_patches(patches), list(placing.settings.shares)
    side = PATCH_METRES * max(round((len(patches) / 10) ** 0.5), 2)
    blocks = {p.id: p.id if p.id in units else f"{p.x // side} {p.y // side}" for p in patches}
    fixed = {patch.id: units[patch.id] for patch in patches if patch.id in units}
    dealt = {
        name: part
        for name, part in _deal(placing.settings, seed, patches, blocks, fixed).items()
        if name in units or all(units[n] == part == TRAIN for n in near[name] if n in units)
    }
    return {
        name: part
        for name, part in dealt.items()
        if all(order.index(dealt.get(other, part)) <= order.index(part) for other in near[name])
    }


def _to_training(
    placing: Placing, patches: Sequence[Patch], groups: Mapping[str, str]
) -> dict[str, str]:
    """What frozen sequences can take: whatever is apart from every held-out patch."""
    units, near = placing.units, adjacent_patches(patches)
    closed = {g for g, parts in _sides(placing, patches, groups).items() if TRAIN not in parts}
    for clip in placing.clips:
        if groups.get(clip.event) in closed and units.get(clip.video) == TRAIN:
            raise VidiError(
                f"clip {clip.id} is in training, and its event {clip.event} is frozen outside it. "
                "Reject the clip, or thaw the sequences."
            )
    held_out = {p.id: units[p.id] for p in patches if units.get(p.id, TRAIN) != TRAIN}
    free = (
        p
        for p in patches
        if groups[p.event] not in closed and held_out.keys().isdisjoint(near[p.id])
    )
    return {patch.id: TRAIN for patch in free if not placing.settings.folds} | held_out


def _deal(
    settings: SplitSettings,
    seed: int,
    patches: Sequence[Patch],
    wholes: Mapping[str, str],
    fixed: Mapping[str, str],
) -> dict[str, str]:
    from vidi_tools.split.solver import solve

    names, shares = zip(*_shares(settings).items(), strict=True)
    numbers = {key: names.index(part if part in names else "test") for key, part in fixed.items()}
    items = [SplitItem(wholes[patch.id], patch.labels, "") for patch in patches]
    solved = solve(
        items, shares, seed=seed, fixed=numbers, folds=bool(settings.folds), held_out_groups=1
    )
    return {patch.id: names[solved[wholes[patch.id]]] for patch in patches}


def _shares(settings: SplitSettings) -> dict[str, int]:
    """Validation's share goes to test: the baselines tune on folds of training."""
    shares = settings.shares
    return (
        shares if settings.folds else {TRAIN: shares[TRAIN], "test": shares["val"] + shares["test"]}
    )


def _sides(
    placing: Placing, patches: Sequence[Patch], groups: Mapping[str, str]
) -> dict[str, list[str]]:
    """The parts that each group of events is in, from training on."""
    sides, order = defaultdict(set), list(placing.settings.shares)
    for patch in patches:
        if patch.id in placing.units:
            sides[groups[patch.event]].add(placing.units[patch.id])
    return {group: sorted(parts, key=order.index) for group, parts in sides.items()}


def _count(
    settings: SplitSettings, patches: Sequence[Patch], dealt: Mapping[str, str]
) -> dict[str, dict[str, int]]:
    return {
        part: dict(Counter(name for p in patches if dealt.get(p.id) == part for name in p.labels))
        for part in _shares(settings)
    }


def _unmet(
    settings: SplitSettings, patches: Sequence[Patch], dealt: Mapping[str, str]
) -> list[str]:
    labels = sorted({label for patch in patches for label in patch.labels})
    return [
        f"{part} has no sequence that is labelled {label}"
        for part, counts in _count(settings, patches, dealt).items()
        for label in labels
        if label not in counts and _shares(settings)[part]
    ]
