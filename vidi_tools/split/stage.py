"""Make, extend or freeze a corpus's split, and report on the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.comparisons import uncompared_clips
from vidi_tools.corpus.splits.balance import (
    Balance,
    SplitItem,
    describe_coverage_gaps,
    describe_imbalances,
    measure_balance,
)
from vidi_tools.corpus.splits.frozen import frozen_faults, short_checksum
from vidi_tools.corpus.splits.parts import parts_by_clip
from vidi_tools.corpus.splits.settings import DEFAULT_SPLIT
from vidi_tools.records.clips import Clip
from vidi_tools.records.splits import FrozenClip, Placement
from vidi_tools.records.times import format_time
from vidi_tools.split.clips import mend_leaks, place_new_clips
from vidi_tools.split.draft import SplitDraft, check_draft, start_draft
from vidi_tools.split.freezing import freeze_split
from vidi_tools.split.options import parse_options
from vidi_tools.split.sequences import SequenceSplit, place_clips_with_their_events, place_patches
from vidi_tools.split.stored import (
    check_stored_rows,
    read_split,
    reset_split,
    resolve_settings,
    write_placements,
)


@dataclass(frozen=True)
class SplitResult:
    """A split as it now stands, and what this run did to it.

    Attributes:
        name: The name of the split.
        settings: Its options: `ratios` or `folds`, and `seed`, `by` and `only_fetched`.
        frozen: Whether its held-out clips or patches are frozen.
        hash: A checksum of the source, span and part of every clip that has a part.
        placed: The number of videos, or of clips with `by="clip"`, that this run gave a part.
        changes: Messages that say what had to leave its part, and why.
        left_out: The number of accepted clips that have no part.
        uncompared: The number of clips on disk that `dedup` has not yet looked at.
        unmet: Messages that name the targets which the split misses.
        balance: The figures for all clips that have a part.
        on_disk: The same figures for those of them that are on disk.
        sequences: The figures for the satellite patches, or None if none is labelled.
    """

    name: str
    settings: dict[str, object]
    frozen: bool
    hash: str
    placed: int
    changes: list[str]
    left_out: int
    uncompared: int
    unmet: list[str]
    balance: Balance
    on_disk: Balance
    sequences: SequenceSplit | None

    @property
    def has_unmendable_leak(self) -> bool:
        """Whether a split by group still leaks, which happens when a group spans frozen parts."""
        return self.balance.leaking_groups > 0 and self.settings["by"] == "group"


def split(
    corpus: Corpus,
    *,
    name: str = DEFAULT_SPLIT,
    ratios: str | None = None,
    seed: int | None = None,
    folds: int | None = None,
    by: str | None = None,
    only_fetched: bool = False,
    freeze: bool = False,
    reset: bool = False,
) -> SplitResult:
    """Give a part to each accepted clip and labelled patch that the split lacks, and store it.

    What already has a part stays there, unless it must move to mend a leak. An option that is left
    out keeps its stored value, and one that differs from its stored value needs `reset`.

    Args:
        corpus: The corpus to split.
        name: The split to make or extend. A corpus can keep several.
        ratios: The percentages of training, validation and test, such as `"80/10/10"`.
        seed: Chooses among the many splits that are about equally good.
        folds: Make this many equal folds instead of using `ratios`.
        by: `"group"` keeps each video with its copies. `"clip"` places single clips, and leaks.
        only_fetched: Place and balance only the clips that are on disk.
        freeze: Afterwards, fix the held-out parts for publication.
        reset: First forget the stored split and its options.
    """
    options = parse_options(
        ratios=ratios, seed=seed, folds=folds, by=by, only_fetched=only_fetched or None
    )
    with corpus.edit() as edit:
        stored = read_split(edit, name)
        start = reset_split(stored) if reset else stored
        all_clips = corpus.clips()
        settings = resolve_settings(edit, start, options, all_clips)
        check_stored_rows(start, settings)
        draft = start_draft(corpus, start, settings, all_clips)
        check_draft(draft)

        mend_leaks(draft)
        place_clips_with_their_events(draft)
        placed = place_new_clips(draft)
        sequences = place_patches(draft) if draft.patches else None

        write_placements(edit, stored, draft.units)
        if freeze:
            freeze_split(edit, draft)
    corpus.update_index(Placement, FrozenClip)  # now, so that the next command is quick
    return _summarise(corpus, draft, all_clips, placed=placed, sequences=sequences)


def _summarise(
    corpus: Corpus,
    draft: SplitDraft,
    all_clips: Sequence[Clip],
    *,
    placed: int,
    sequences: SequenceSplit | None,
) -> SplitResult:
    """Measure the finished draft, and return the result of the run."""
    parts = parts_by_clip(draft.clips, draft.units, draft.frozen_clips)
    fetched_clips = [clip for clip in draft.clips if clip.id in draft.files]
    balance = _measure(draft, draft.clips, parts)
    on_disk = _measure(draft, fetched_clips, parts)
    balanced_for = on_disk if draft.settings.only_fetched else balance
    unmet = _describe_unmet_targets(draft, balanced_for, all_clips)
    if sequences:
        unmet += sequences.unmet
    return SplitResult(
        name=draft.name,
        settings=draft.settings.options(),
        frozen=bool(draft.frozen_clips or draft.settings.frozen_sequences),
        hash=_split_hash(draft.clips, parts),
        placed=placed,
        changes=draft.changes,
        left_out=len(draft.clips) - len(parts),
        uncompared=len(uncompared_clips(corpus, fetched_clips, draft.files)),
        unmet=unmet,
        balance=balance,
        on_disk=on_disk,
        sequences=sequences,
    )


def _measure(draft: SplitDraft, clips: Sequence[Clip], parts: Mapping[str, str]) -> Balance:
    """Return the balance of those of `clips` that have a part in `parts`, which is by clip id."""
    placed = (
        (SplitItem.from_clip(clip, draft.video_groups[clip.video]), parts[clip.id])
        for clip in clips
        if clip.id in parts
    )
    return measure_balance(placed, draft.settings.shares)


def _describe_unmet_targets(
    draft: SplitDraft, balance: Balance, all_clips: Sequence[Clip]
) -> list[str]:
    """Return messages on missing classes, and on imbalance or on frozen clips that changed."""
    shares = draft.settings.shares
    messages = describe_coverage_gaps(balance, shares)
    if not draft.frozen_clips:
        return messages + describe_imbalances(balance, shares)
    # A frozen split is meant to drift from its ratios as training grows, so that is not reported.
    clips_by_id = {clip.id: clip for clip in all_clips}
    faults = frozen_faults(draft.name, draft.settings, draft.frozen_clips, clips_by_id)
    return messages + [str(fault.error) for fault in faults]


def _split_hash(clips: Sequence[Clip], parts: Mapping[str, str]) -> str:
    """Return a checksum of each placed clip's source, span and part, whatever their order."""
    lines = sorted(
        f"{clip.video},{format_time(clip.start)},{format_time(clip.end)},{parts[clip.id]}\n"
        for clip in clips
        if clip.id in parts
    )
    return short_checksum("".join(lines))
