"""Decide whether a split can be trusted. Everything that makes, checks or uses one asks here."""

from collections.abc import Sequence
from dataclasses import dataclass

from vidi_tools.corpus.splits.contents import SplitContents
from vidi_tools.corpus.splits.diagnosis import Leak, clip_leaks, event_leaks, patch_leaks
from vidi_tools.corpus.splits.evidence import NO_FOOTAGE, Footage, LeakEvidence, gather_evidence
from vidi_tools.corpus.splits.frozen import FrozenFault, frozen_faults
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import parts_by_clip
from vidi_tools.corpus.splits.patches import frozen_sequence_faults
from vidi_tools.errors import InvalidError, VidiError
from vidi_tools.records.splits import FrozenClip


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """Whether a split leaks, whether its frozen part has changed, and what is not yet compared.

    Attributes:
        name: The name of the split.
        parts: The part of each accepted clip that has one, by clip id.
        leaking_groups: The number of groups of clips that are in more than one part.
        clip_leaks: Those groups' leaks. A split by clip has none, since it leaks on purpose.
        patch_leaks: The leaks among the satellite patches.
        event_leaks: The leaks between a clip and the patches of its event.
        frozen_clip_faults: The changes to the frozen clips, and to their list.
        frozen_patch_faults: The changes to the frozen patches.
        evidence: What the search for leaks among the clips rests on.
        withdrawn: The frozen clips whose sources were withdrawn, which is no fault.
    """

    name: str
    parts: dict[str, str]
    leaking_groups: int
    clip_leaks: list[Leak]
    patch_leaks: list[Leak]
    event_leaks: list[Leak]
    frozen_clip_faults: list[FrozenFault]
    frozen_patch_faults: list[InvalidError]
    evidence: LeakEvidence
    withdrawn: list[FrozenClip]

    @property
    def leaks(self) -> list[Leak]:
        """The leaks of every kind."""
        return self.clip_leaks + self.patch_leaks + self.event_leaks

    @property
    def frozen_errors(self) -> list[InvalidError]:
        """The changes to the frozen clips and to the frozen patches."""
        return self._frozen_clip_errors + self.frozen_patch_faults

    @property
    def _frozen_clip_errors(self) -> list[InvalidError]:
        return [fault.error for fault in self.frozen_clip_faults]

    def require_unchanged(self) -> None:
        """Raise an error if anything that was frozen has changed."""
        self._refuse(self.frozen_errors, leaks=[])

    def require_sound_clips(self) -> None:
        """Raise an error unless the split's clips are fit to train and test on."""
        self._refuse(self._frozen_clip_errors, self.clip_leaks + self.event_leaks)

    def require_sound_sequences(self) -> None:
        """Raise an error unless the split's satellite sequences are fit to train and test on."""
        self._refuse(self.frozen_patch_faults, self.patch_leaks + self.event_leaks)

    def _refuse(self, frozen_errors: Sequence[InvalidError], leaks: Sequence[Leak]) -> None:
        """Raise the first of the faults, if there is any, and say how many more there are."""
        other_count = len(frozen_errors) + len(leaks) - 1
        others = f" `vidi check` lists {other_count:,} more." if other_count else ""
        if frozen_errors:
            error = frozen_errors[0]
            raise InvalidError(error.rule, error.message + others, error.file, error.line)
        if leaks:
            leak = leaks[0]
            raise VidiError(f"the split {self.name!r} leaks: {leak.cause}.{others}\n{leak.remedy}")


def assess_split(split: SplitContents, footage: Footage = NO_FOOTAGE) -> Assessment:
    """Return all that speaks against trusting a split. This reads no file and no database.

    Without `footage`, every clip counts as not on disk.
    """
    records = split.records
    parts = parts_by_clip(records.clips, split.units, split.frozen_clips)
    leaking_groups = find_leaks(
        (records.groups[clip.video], parts[clip.id]) for clip in records.clips if clip.id in parts
    )
    leaks_on_purpose = split.settings.by == "clip"
    return Assessment(
        name=split.name,
        parts=parts,
        leaking_groups=len(leaking_groups),
        clip_leaks=[]
        if leaks_on_purpose
        else list(clip_leaks(split, parts, leaking_groups.keys())),
        patch_leaks=list(patch_leaks(split)),
        event_leaks=list(event_leaks(split)),
        frozen_clip_faults=list(
            frozen_faults(split.name, split.settings, split.frozen_clips, records.clips)
        ),
        frozen_patch_faults=list(
            frozen_sequence_faults(split.name, split.settings, records.patches, split.units)
        ),
        evidence=gather_evidence(parts, records.pairs, footage),
        withdrawn=[row for row in split.frozen_clips if row.withdrawn],
    )
