"""Give clips their parts: mend the groups that leak, and then place the clips that are new."""

from collections import defaultdict
from collections.abc import Sequence

from vidi_tools.corpus.splits.balance import SplitItem
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import unit_of
from vidi_tools.corpus.splits.settings import TRAIN
from vidi_tools.records.clips import Clip
from vidi_tools.records.videos import short_name
from vidi_tools.split.draft import SplitDraft


def mend_leaks(draft: SplitDraft) -> None:
    """Bring each group that a git merge or a new duplicate has left in several parts into one.

    The group moves towards training, because a model may already have learnt from that side. In a
    frozen split the held-out side cannot move, so the training side loses its part instead.
    """
    if draft.settings.by == "clip":
        return
    # The frozen list outranks a placement that was edited or lost.
    for row in draft.frozen_clips:
        if not row.withdrawn:
            draft.units[unit_of(row, draft.units)] = row.part

    clips_of_group = defaultdict(list)
    placed = []
    for clip in draft.clips:
        if part := draft.part_of(clip):
            group = draft.video_groups[clip.video]
            clips_of_group[group].append(clip)
            placed.append((group, part))
    for group, parts in find_leaks(placed).items():
        if not draft.frozen_clips:
            _move_group(draft, clips_of_group[group], draft.first_part(parts))
        elif TRAIN in parts:
            _drop_training_side(draft, clips_of_group[group])


def _move_group(draft: SplitDraft, clips: Sequence[Clip], destination: str) -> None:
    """Move the clips of one group to `destination`, where some of them already are."""
    staying = next(clip for clip in clips if draft.part_of(clip) == destination)
    moving = [clip for clip in clips if draft.part_of(clip) != destination]
    # Report first, since moving one clip also moves the other clips of its video.
    for clip in moving:
        change = f"moved from {draft.part_of(clip)} to {destination}"
        _report_leak(draft, clip, change, because_of=staying)
    for clip in moving:
        draft.units[unit_of(clip, draft.units)] = destination


def _drop_training_side(draft: SplitDraft, clips: Sequence[Clip]) -> None:
    """Leave the training clips of one group without a part."""
    held_out = next(clip for clip in clips if draft.part_of(clip) != TRAIN)
    in_training = [clip for clip in clips if draft.part_of(clip) == TRAIN]
    for clip in in_training:
        _report_leak(draft, clip, f"left {TRAIN}", because_of=held_out)
    for clip in in_training:
        # A clip that loses its own row falls back on its video's, so both rows must go.
        for unit in clip.id, clip.video:
            if draft.units.get(unit) == TRAIN:
                del draft.units[unit]


def _report_leak(draft: SplitDraft, clip: Clip, change: str, because_of: Clip) -> None:
    draft.report_change(
        f"{short_name(clip.video)} {change}: it is in one group with "
        f"{short_name(because_of.video)}, which is in {draft.part_of(because_of)}."
    )


def place_new_clips(draft: SplitDraft) -> int:
    """Give a part to the eligible clips that have none, and return the number of units added."""
    new_clips = [clip for clip in draft.eligible_clips if not draft.part_of(clip)]
    if not new_clips:
        return 0
    if draft.frozen_clips:
        new_units = _place_in_frozen_split(draft, new_clips)
    else:
        new_units = _place_by_stratification(draft, new_clips)
    draft.units.update(new_units)
    return len(new_units)


def _place_in_frozen_split(draft: SplitDraft, new_clips: Sequence[Clip]) -> dict[str, str]:
    """Return units that put the new clips in training, unless their group is held out."""
    if draft.settings.folds:
        return {}  # Every fold is held out, so frozen folds can take nothing.
    held_out = [clip for clip in draft.clips if draft.part_of(clip) not in (TRAIN, None)]
    held_out_groups = {
        draft.video_groups.get(span.video) for span in [*draft.frozen_clips, *held_out]
    }
    return {
        draft.new_unit_for(clip): TRAIN
        for clip in new_clips
        if draft.video_groups[clip.video] not in held_out_groups
    }


def _place_by_stratification(draft: SplitDraft, new_clips: Sequence[Clip]) -> dict[str, str]:
    """Return the part of each new clip's unit, as the solver finds it around the placed groups."""
    # Imported here, so that numpy does not slow a run that has nothing to place.
    from vidi_tools.split.solver import solve

    shares = draft.settings.shares
    part_names = list(shares)
    fixed = {}
    for clip in draft.clips:
        if part := draft.part_of(clip):
            fixed[draft.solver_group_of(clip)] = part_names.index(part)
    part_of_group = solve(
        [SplitItem.from_clip(clip, draft.solver_group_of(clip)) for clip in draft.eligible_clips],
        list(shares.values()),
        seed=draft.settings.seed,
        fixed=fixed,
        folds=bool(draft.settings.folds),
    )
    new_units = {}
    for clip in new_clips:
        part_index = part_of_group[draft.solver_group_of(clip)]
        new_units[draft.new_unit_for(clip)] = part_names[part_index]
    return new_units
