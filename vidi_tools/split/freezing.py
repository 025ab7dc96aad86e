"""Freeze a split: record its held-out clips and patches, so that any later change is caught."""

from vidi_tools.corpus import Edit
from vidi_tools.corpus.splits.frozen import frozen_checksum
from vidi_tools.corpus.splits.parts import parts_by_clip
from vidi_tools.corpus.splits.patches import sequences_checksum
from vidi_tools.corpus.splits.settings import TRAIN, frozen_file
from vidi_tools.errors import VidiError
from vidi_tools.records.clips import Span
from vidi_tools.records.splits import FrozenClip
from vidi_tools.split.draft import SplitDraft
from vidi_tools.split.stored import write_settings


def freeze_split(edit: Edit, draft: SplitDraft) -> None:
    """Write the draft's frozen list and checksums, and mark the draft itself as frozen.

    A list that exists stays as it is, with its checksum: freezing again must not hide an edit.
    """
    if not draft.frozen_clips:
        draft.frozen_clips = _held_out_rows(draft)
        for row in draft.frozen_clips:
            edit.put(row)
    clips_checksum = draft.settings.frozen
    if draft.frozen_clips and not clips_checksum:
        clips_checksum = frozen_checksum(draft.frozen_clips)
    patches_checksum = sequences_checksum(draft.patches, draft.units)
    if not clips_checksum and not patches_checksum:
        raise VidiError("nothing is held out, so there is nothing to freeze. Add or fetch clips.")
    checksums = {"frozen": clips_checksum, "frozen_sequences": patches_checksum}
    draft.settings = draft.settings.model_copy(update=checksums)
    write_settings(edit, draft.name, draft.settings)


def _held_out_rows(draft: SplitDraft) -> list[FrozenClip]:
    """Return a row of the frozen list for each eligible clip that is not in training."""
    file = frozen_file(draft.name)
    parts = parts_by_clip(draft.eligible_clips, draft.units, frozen=())
    return [
        FrozenClip(**clip.values(*Span.columns()), part=parts[clip.id], file=file)
        for clip in draft.eligible_clips
        if parts[clip.id] != TRAIN
    ]
