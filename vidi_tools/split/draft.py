"""The working copy of a split, which the steps of `vidi split` change in turn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.splits.contents import Records, SplitContents
from vidi_tools.corpus.splits.loading import accepted_in_order
from vidi_tools.corpus.splits.parts import parts_by_unit, unit_of
from vidi_tools.corpus.splits.patches import event_groups
from vidi_tools.corpus.splits.settings import SplitSettings
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.clips import Clip
from vidi_tools.records.patches import Patch
from vidi_tools.records.splits import FrozenClip
from vidi_tools.split.stored import StoredSplit


@dataclass(kw_only=True)
class SplitDraft:
    """A split while it is being changed, with the clips and patches that it divides.

    Attributes:
        units: The part of each unit. This is what the steps change.
        frozen_clips: The held-out clips of a frozen split. It is empty for any other split.
        records: The corpus's clips of every status, with its pairs, groups and patches.
        clips: The accepted clips, sorted by source and time.
        eligible_clips: Those of `clips` that should get a part: all, or the ones on disk.
        video_groups: The group of each source video.
        files: The media file of each accepted clip that is on disk, by clip id.
        patches: The labelled satellite patches, sorted by id.
        event_groups: The group of each of those patches' events.
        changes: Messages that tell the user what had to leave its part, and why.
    """

    name: str
    settings: SplitSettings
    units: dict[str, str]
    frozen_clips: Sequence[FrozenClip]
    records: Records
    clips: Sequence[Clip]
    eligible_clips: Sequence[Clip]
    video_groups: dict[str, str]
    files: dict[str, Path]
    patches: Sequence[Patch]
    event_groups: dict[str, str]
    changes: list[str] = field(default_factory=list)

    def contents(self) -> SplitContents:
        """Return the split as it now stands, for `assess_split`."""
        return SplitContents(
            name=self.name,
            settings=self.settings,
            units=self.units,
            frozen_clips=self.frozen_clips,
            records=self.records,
        )

    def part_of(self, clip: Clip) -> str | None:
        """Return the clip's present part, or None if it has none."""
        return self.units.get(unit_of(clip, self.units))

    def new_unit_for(self, clip: Clip) -> str:
        """Return the unit under which a clip that has no part yet is to be listed."""
        return clip.id if self.settings.places_single_clips else clip.video

    def solver_group_of(self, clip: Clip) -> str:
        """Return what the solver must keep whole: the clip's group, or else the clip alone."""
        return clip.id if self.settings.places_single_clips else self.video_groups[clip.video]

    def first_part(self, parts: set[str]) -> str:
        """Return the one of `parts` that comes first in the order train, val, test, or by fold."""
        return next(part for part in self.settings.shares if part in parts)

    def report_change(self, message: str) -> None:
        """Add a message to `changes`, unless the previous clip of its video has just added it."""
        if not self.changes or self.changes[-1] != message:
            self.changes.append(message)


def start_draft(
    corpus: Corpus, stored: StoredSplit, settings: SplitSettings, records: Records
) -> SplitDraft:
    """Return a draft that starts from the stored split's rows."""
    clips = accepted_in_order(records.clips)
    files = files_on_disk(corpus, clips)
    eligible = [clip for clip in clips if clip.id in files] if settings.only_fetched else clips
    patches = sorted(records.patches, key=lambda patch: patch.id)
    return SplitDraft(
        name=stored.name,
        settings=settings,
        units=parts_by_unit(stored.placements),
        frozen_clips=stored.frozen_clips,
        records=records,
        clips=clips,
        eligible_clips=eligible,
        video_groups=records.groups,
        files=files,
        patches=patches,
        event_groups=event_groups(patches),
    )


def check_draft(draft: SplitDraft) -> None:
    """Raise an error if a new split has too few clips."""
    is_new = not draft.units
    has_only_patches = draft.patches and not draft.clips
    if is_new and not has_only_patches:
        _refuse_too_few_clips(draft)


def _refuse_too_few_clips(draft: SplitDraft) -> None:
    """Refuse to start a split of nothing, or one with a fold that would stay empty."""
    if not draft.clips:
        raise VidiError("there are no accepted clips to split. Run `vidi import` first.")
    if not draft.eligible_clips:
        raise VidiError("--only-fetched: no accepted clip is on disk. Run `vidi fetch` first.")
    folds = draft.settings.folds
    if not folds:
        return
    group_count = len({draft.solver_group_of(clip) for clip in draft.eligible_clips})
    if group_count < folds:
        raise UsageError(
            f"--folds {folds} needs as many {draft.settings.by}s, and there are {group_count}. "
            "Ask for fewer folds, or add clips."
        )
