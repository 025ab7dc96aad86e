"""Split satellite patches by event, in step with the clips that are linked to the same events."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vidi_tools.corpus.balance import Item
from vidi_tools.corpus.splits import TRAIN
from vidi_tools.records.patches import METRES, Patch
from vidi_tools.split.placing import Placing


@dataclass(frozen=True)
class SequenceSplit:
    """The labelled patches of each part, by label."""

    parts: dict[str, dict[str, int]]
    by_blocks: bool  # since there is one event
    left_out: int  # the strip between the parts


def follow_events(placing: Placing, patches: Sequence[Patch]) -> None:
    """Before clips are placed: those of an event that has its part go there, or to training."""
    parts = _parts_of_events(placing, patches) if len({p.event for p in patches}) > 1 else {}
    wanted = {placing.groups[c.video]: parts[c.event] for c in placing.clips if c.event in parts}
    for clip in placing.clips if not placing.frozen else ():
        part, stored = wanted.get(placing.groups[clip.video]), placing.units.get(clip.video)
        if part and (not stored or part == TRAIN != stored):
            placing.units[clip.video] = part
            if stored:
                placing.changes.append(f"{clip.video} moved to train, where its event is.")


def place_sequences(placing: Placing, patches: Sequence[Patch]) -> SequenceSplit:
    """Validation's share goes to test: the baselines tune on folds of training."""
    from vidi_tools.split.solver import solve

    settings, units = placing.settings, placing.units
    shares = settings.shares
    if not settings.folds:
        shares = {TRAIN: shares[TRAIN], "test": shares["val"] + shares["test"]}
    names, by_blocks = list(shares), len({patch.event for patch in patches}) == 1
    side = METRES * max(round((len(patches) / 10) ** 0.5), 2)
    group = {p.id: f"{p.x // side} {p.y // side}" if by_blocks else p.event for p in patches}
    if by_blocks:
        fixed = {group[p.id]: units[p.id] for p in patches if p.id in units}
    else:
        linked = {c.event: units[c.video] for c in placing.clips if c.event and c.video in units}
        fixed = _parts_of_events(placing, patches) | linked
    if placing.frozen and not settings.folds and any(patch.id in units for patch in patches):
        fixed = dict.fromkeys(group.values(), TRAIN) | fixed
    numbers = {key: names.index(part if part in names else "test") for key, part in fixed.items()}
    items = [Item(group[patch.id], patch.labels, "") for patch in patches]
    solved = solve(
        items,
        list(shares.values()),
        seed=settings.seed,
        fixed=numbers,
        folds=bool(settings.folds),
        held_out_groups=1,
    )
    dealt = {patch.id: solved[group[patch.id]] for patch in patches}
    for event in sorted(
        {p.event for p in patches if units.get(p.id, names[dealt[p.id]]) != names[dealt[p.id]]}
    ):
        placing.changes.append(f"patches of {event} moved, so that the event is in one part.")
    parts: dict[str, Counter[str]] = {name: Counter() for name in names}
    for patch in patches:
        units.pop(patch.id, None)
        if not (
            by_blocks and any(dealt[p.id] > dealt[patch.id] and patch.touches(p) for p in patches)
        ):
            units[patch.id] = names[dealt[patch.id]]
            parts[units[patch.id]].update(patch.labels)
    left_out = sum(patch.id not in units for patch in patches)
    return SequenceSplit(
        {name: dict(counts) for name, counts in parts.items()}, by_blocks, left_out
    )


def _parts_of_events(placing: Placing, patches: Sequence[Patch]) -> dict[str, str]:
    """An event that is in two parts, as one that was alone is, goes to the first."""
    sides = defaultdict(set)
    for patch in patches:
        if patch.id in placing.units:
            sides[patch.event].add(placing.units[patch.id])
    order = list(placing.settings.shares)
    return {event: min(parts, key=order.index) for event, parts in sides.items()}
