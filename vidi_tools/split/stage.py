"""Make, extend or freeze a corpus's split, and report on the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits.balance import (
    Balance,
    SplitItem,
    describe_coverage_gaps,
    describe_drift,
    describe_imbalances,
    measure_balance,
)
from vidi_tools.corpus.splits.contents import read_records
from vidi_tools.corpus.splits.evidence import Footage, LeakEvidence, read_footage
from vidi_tools.corpus.splits.frozen import short_checksum
from vidi_tools.corpus.splits.identity import split_test_id
from vidi_tools.corpus.splits.trust import Assessment, assess_split
from vidi_tools.records.clips import Clip
from vidi_tools.records.splits import FrozenClip, Placement
from vidi_tools.records.times import format_time
from vidi_tools.split.clips import mend_leaks, place_new_clips
from vidi_tools.split.draft import SplitDraft, check_draft, start_draft
from vidi_tools.split.freezing import freeze_split
from vidi_tools.split.sequences import SequenceSplit, place_clips_with_their_events, place_patches
from vidi_tools.split.stored import (
    check_stored_rows,
    read_split,
    reset_split,
    resolve_settings,
    write_placements,
)
from vidi_tools.split.versions import Release, find_release, write_version


@dataclass(frozen=True)
class SplitResult:
    """A split as it now stands, and what this run did to it.

    Attributes:
        name: The name of the split.
        settings: Its options: `ratios` or `folds`, and `seed`, `by` and `only_fetched`.
        frozen: Whether its held-out clips or patches are frozen.
        hash: A checksum of the source, span and part of every clip that has a part.
        test_id: A checksum of the test clips' sources, spans and labels alone. It is None if there
            is no test clip, as in a split into folds.
        withdrawn: The ids of the frozen clips that were withdrawn. `test_id` still covers them.
        placed: The number of videos, or of clips with `by="clip"`, that this run gave a part.
        changes: Messages that say what had to leave its part, and why.
        left_out: The number of accepted clips that have no part.
        uncompared: The number of clips on disk whose footage has not been compared.
        evidence: What the search for leaks rests on, and how many clips it could not compare.
        leaks: Messages on the leaks that could not be mended, each with its next step.
        unmet: Messages that name the targets which the split misses.
        balance: The figures for all clips that have a part.
        on_disk: The same figures for those of them that are on disk.
        sequences: The figures for the satellite patches, or None if none is labelled.
        release: The version of a frozen split. It is None until `freeze` has given it one.
    """

    name: str
    settings: dict[str, object]
    frozen: bool
    hash: str
    test_id: str | None
    withdrawn: list[str]
    placed: int
    changes: list[str]
    left_out: int
    uncompared: int
    evidence: LeakEvidence
    leaks: list[str]
    unmet: list[str]
    balance: Balance
    on_disk: Balance
    sequences: SequenceSplit | None
    release: Release | None = None

    @property
    def has_unmendable_leak(self) -> bool:
        """Whether the split still leaks, which happens when frozen parts cannot give way."""
        return bool(self.leaks)


def update_split(
    corpus: Corpus,
    name: str,
    options: Mapping[str, object],
    *,
    freeze: bool,
    reset: bool,
    was_just_compared: bool,
) -> SplitResult:
    """Give a part to each accepted clip and labelled patch that the split lacks, and store it.

    `options` come from `parse_options`. `was_just_compared` says that the caller has compared all
    new footage. Nothing is stored if a frozen clip or patch has changed.
    """
    with corpus.edit() as edit:
        stored = read_split(edit, name)
        start = reset_split(stored) if reset else stored
        records = read_records(corpus)
        settings = resolve_settings(edit, start, options, records.clips)
        check_stored_rows(start, settings)
        draft = start_draft(corpus, start, settings, records)
        check_draft(draft)

        mend_leaks(draft)
        place_clips_with_their_events(draft)
        placed = place_new_clips(draft)
        sequences = place_patches(draft) if draft.patches else None

        footage = read_footage(
            corpus, draft.clips, draft.files, was_just_compared=was_just_compared
        )
        assessment = assess_split(draft.contents(), footage)
        assessment.require_unchanged()
        write_placements(edit, stored, draft.units)
        if freeze:
            freeze_split(edit, draft)
            write_version(corpus, edit, draft)
            # With `only_fetched`, the held-out clips that are not on disk have lost their parts.
            if settings.only_fetched:
                assessment = assess_split(draft.contents(), footage)
    corpus.update_index(Placement, FrozenClip)  # now, so that the next command is quick
    result = _summarise(draft, assessment, footage, placed=placed, sequences=sequences)
    return replace(result, release=find_release(corpus, draft)) if result.frozen else result


def _summarise(
    draft: SplitDraft,
    assessment: Assessment,
    footage: Footage,
    *,
    placed: int,
    sequences: SequenceSplit | None,
) -> SplitResult:
    """Measure the finished draft, and return the result of the run."""
    parts = assessment.parts
    fetched_clips = [clip for clip in draft.clips if clip.id in draft.files]
    balance = _measure(draft, draft.clips, parts)
    on_disk = _measure(draft, fetched_clips, parts)
    balanced_for = on_disk if draft.settings.only_fetched else balance
    unmet = _describe_unmet_targets(draft, balanced_for)
    if sequences:
        unmet += sequences.unmet
    return SplitResult(
        name=draft.name,
        settings=draft.settings.options(),
        frozen=bool(draft.frozen_clips or draft.settings.frozen_sequences),
        hash=_split_hash(draft.clips, parts),
        test_id=split_test_id(draft.clips, parts, withdrawn=assessment.withdrawn),
        withdrawn=[row.id for row in assessment.withdrawn],
        placed=placed,
        changes=draft.changes,
        left_out=len(draft.clips) - len(parts),
        uncompared=len(footage.uncompared),
        evidence=assessment.evidence,
        leaks=[leak.message for leak in assessment.leaks],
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


def _describe_unmet_targets(draft: SplitDraft, balance: Balance) -> list[str]:
    """Return messages on missing classes, and on parts, classes and languages off their shares."""
    shares = draft.settings.shares
    messages = describe_coverage_gaps(balance, shares) + describe_drift(balance, shares)
    if draft.frozen_clips:
        return messages  # As training grows, every class drifts with it.
    return messages + describe_imbalances(balance, shares)


def _split_hash(clips: Sequence[Clip], parts: Mapping[str, str]) -> str:
    """Return a checksum of each placed clip's source, span and part, whatever their order."""
    lines = sorted(
        f"{clip.video},{format_time(clip.start)},{format_time(clip.end)},{parts[clip.id]}\n"
        for clip in clips
        if clip.id in parts
    )
    return short_checksum("".join(lines))
