"""Extend a split: mend the groups that span parts, then place what is new."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from vidi_tools.corpus.splits.balance import SplitItem
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import unit_of
from vidi_tools.corpus.splits.settings import TRAIN, SplitSettings
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.clips import Clip
from vidi_tools.records.splits import FrozenClip
from vidi_tools.records.videos import short_name


def as_item(clip: Clip, group: str) -> SplitItem:
    """A clip as the solver sees it. Having no language counts as one more language."""
    return SplitItem(group, clip.labels, clip.lang or "und")


@dataclass
class Placing:
    """The part of each unit, as it changes. `clips` are the accepted ones."""

    settings: SplitSettings
    clips: Sequence[Clip]
    groups: Mapping[str, str]
    units: dict[str, str]
    frozen: Sequence[FrozenClip]
    changes: list[str] = field(default_factory=list)

    def refuse_too_few(self, wanted: Sequence[Clip]) -> None:
        """Refuse to start a split of nothing, or one with a fold that must stay empty."""
        if not self.clips:
            raise VidiError("there are no accepted clips to split. Run `vidi import` first.")
        if not wanted:
            raise VidiError("--only-fetched: no accepted clip is on disk. Run `vidi fetch` first.")
        if (folds := self.settings.folds) and folds > (
            wholes := len(set(map(self._whole, wanted)))
        ):
            raise UsageError(
                f"--folds {folds} needs as many {self.settings.by}s, and there are {wholes}. "
                "Ask for fewer folds, or add clips."
            )

    def mend(self) -> None:
        """Bring each group that a merge or a new duplicate has left in two parts into one."""
        if self.settings.by == "clip":
            return
        # The frozen list outranks a placement that was edited or lost.
        for row in self.frozen:
            self.units[unit_of(row, self.units)] = row.part
        members = defaultdict(list)
        placed = []
        for clip in self.clips:
            if part := self._part(clip):
                members[self.groups[clip.video]].append(clip)
                placed.append((self.groups[clip.video], part))
        for group, parts in find_leaks(placed).items():
            # Towards training: a model may have learnt from that side already.
            first = next(part for part in self.settings.shares if part in parts)
            self._unite(members[group], first)

    def place(self, wanted: Sequence[Clip]) -> int:
        """Place the clips `wanted` that have no part, and return the number of new units."""
        before = len(self.units)
        if new := [clip for clip in wanted if not self._part(clip)]:
            self.units |= self._to_training(new) if self.frozen else self._solve(new, wanted)
        return len(self.units) - before

    def _to_training(self, new: Sequence[Clip]) -> dict[str, str]:
        """What a frozen split can take: whatever shares no group with a held-out clip."""
        if self.settings.folds:
            return {}
        held_out = [*self.frozen, *(c for c in self.clips if self._part(c) not in (TRAIN, None))]
        closed = {self.groups.get(clip.video) for clip in held_out}
        return {self._unit(clip): TRAIN for clip in new if self.groups[clip.video] not in closed}

    def _solve(self, new: Sequence[Clip], wanted: Sequence[Clip]) -> dict[str, str]:
        # Imported here, so that numpy does not slow a run with nothing to place.
        from vidi_tools.split.solver import solve

        names, shares = zip(*self.settings.shares.items(), strict=True)
        fixed = {self._whole(c): names.index(part) for c in self.clips if (part := self._part(c))}
        items = [as_item(clip, self._whole(clip)) for clip in wanted]
        seed, folds = self.settings.seed, bool(self.settings.folds)
        solved = solve(items, shares, seed=seed, fixed=fixed, folds=folds)
        return {self._unit(clip): names[solved[self._whole(clip)]] for clip in new}

    def _unite(self, clips: Sequence[Clip], first: str) -> None:
        """Move the rest of a group to its `first` part. If frozen, drop its training side."""
        ahead = [clip for clip in clips if self._part(clip) == first]
        behind = [clip for clip in clips if self._part(clip) != first]
        if not self.frozen:
            for clip in behind:
                self._note(clip, f"moved from {self._part(clip)} to {first}", ahead[0])
            self.units |= {unit_of(c, self.units): first for c in behind}
        elif first == TRAIN:
            for clip in ahead:
                self._note(clip, f"left {TRAIN}", behind[0])
            for clip in ahead:
                for unit in clip.id, clip.video:
                    if self.units.get(unit) == TRAIN:
                        del self.units[unit]

    def _note(self, clip: Clip, change: str, other: Clip) -> None:
        note = (
            f"{short_name(clip.video)} {change}: it is in one group with "
            f"{short_name(other.video)}, which is in {self._part(other)}."
        )
        if note not in self.changes[-1:]:
            self.changes.append(note)

    def _part(self, clip: Clip) -> str | None:
        return self.units.get(unit_of(clip, self.units))

    def _unit(self, clip: Clip) -> str:
        """What the split's file lists."""
        return clip.id if self.settings.deals_clips else clip.video

    def _whole(self, clip: Clip) -> str:
        """What must stay together."""
        return clip.id if self.settings.deals_clips else self.groups[clip.video]
