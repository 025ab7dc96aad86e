"""Make, extend or freeze a corpus's split."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.local.comparisons import compared
from vidi_tools.corpus.splits.balance import Balance, coverage_gaps, imbalances, measure_balance
from vidi_tools.corpus.splits.frozen import frozen_checksum, frozen_faults
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.parts import (
    infer_settings,
    parts_of,
    rows_of_split,
    unknown_part_faults,
)
from vidi_tools.corpus.splits.sequences import frozen_sequence_faults, sequences_checksum
from vidi_tools.corpus.splits.settings import (
    TRAIN,
    SplitSettings,
    frozen_file,
    placements_file,
    settings_file,
    stored_settings,
)
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.clips import Clip, Span
from vidi_tools.records.pairs import Pair
from vidi_tools.records.patches import Patch
from vidi_tools.records.splits import FrozenClip, Placement
from vidi_tools.records.times import format_time
from vidi_tools.split import settings as options
from vidi_tools.split.placing import Placing, as_item
from vidi_tools.split.sequences import SequenceSplit, follow_events, place_sequences


@dataclass(frozen=True)
class SplitResult:
    """A split as it now stands, and what this run did to it."""

    name: str
    settings: dict[str, object]
    frozen: bool
    hash: str  # of every clip's source, span and part
    placed: int  # the videos, or clips with `by="clip"`, that this run gave a part
    changes: list[str]  # what had to leave its part, and why
    left_out: int  # accepted clips with no part
    uncompared: int  # clips on disk that `dedup` has yet to look at
    unmet: list[str]  # the targets that the split misses
    balance: Balance
    on_disk: Balance
    sequences: SequenceSplit | None


def split(
    corpus: Corpus,
    *,
    name: str = "default",
    ratios: str | None = None,
    seed: int | None = None,
    folds: int | None = None,
    by: str | None = None,
    only_fetched: bool = False,
    freeze: bool = False,
    reset: bool = False,
) -> SplitResult:
    """Place the accepted clips that the split lacks. An option left out keeps its stored value."""
    given = options.parse_options(
        ratios=ratios, seed=seed, folds=folds, by=by, only_fetched=only_fetched or None
    )
    with corpus.edit() as edit:
        options.check_name(name, edit.table(Placement).values())
        stored = rows_of_split(name, edit.table(Placement).values())
        frozen = rows_of_split(name, edit.table(FrozenClip).values())
        if reset and frozen:
            raise UsageError(
                f"{frozen[0].file}: this split is frozen, and --reset would change its test clips."
                "\nMake another with --name, or delete that file to thaw it."
            )
        if reset and (stored_settings(edit, name) or SplitSettings()).frozen_sequences:
            raise UsageError(
                f"{settings_file(name)}: its sequences are frozen, and --reset would change them."
                "\nMake another split with --name, or delete the `frozen_sequences` line."
            )
        everything = corpus.clips()
        clips = sorted((c for c in everything if c.status == "accepted"), key=lambda c: c.order)
        kept = [] if reset else stored
        settings = _settle(edit, name, given, kept, clips, reset)
        if settings.frozen and not frozen:
            raise next(frozen_faults(name, settings, frozen, {}))[1]
        for fault in unknown_part_faults(settings, [*kept, *frozen]):
            raise fault

        groups, files = find_groups(everything, corpus.rows(Pair)), files_on_disk(corpus, clips)
        wanted = [clip for clip in clips if clip.id in files or not settings.only_fetched]
        placing = Placing(settings, clips, groups, {row.unit: row.part for row in kept}, frozen)
        patches = sorted((p for p in corpus.rows(Patch) if p.labels), key=lambda p: p.id)
        for fault in frozen_sequence_faults(name, settings, patches, placing.units):
            raise fault
        if not kept and (clips or not patches):
            placing.refuse_too_few(wanted)
        placing.mend()
        follow_events(placing, patches)
        placed = placing.place(wanted)
        sequences = place_sequences(placing, patches) if patches else None
        _store(edit, stored, placing.units, stored[0].file if stored else placements_file(name))
        if freeze:
            frozen = frozen or _freeze(edit, name, wanted, parts_of(wanted, placing.units, ()))
            seals = {
                "frozen": settings.frozen or frozen_checksum(frozen) * bool(frozen),
                "frozen_sequences": sequences_checksum(patches, placing.units),
            }
            if not any(seals.values()):
                raise VidiError(
                    "nothing is held out, so there is nothing to freeze. Add or fetch clips."
                )
            settings = settings.model_copy(update=seals)
            edit.write(settings_file(name), settings.as_toml())

    corpus.update_index(Placement, FrozenClip)  # now, so that the next command is quick
    parts = parts_of(clips, placing.units, frozen)
    items = {
        clip.id: (as_item(clip, groups[clip.video]), parts[clip.id])
        for clip in clips
        if clip.id in parts
    }
    shares, present = settings.shares, {c.media_key: c for c in clips if c.id in files}
    balance = measure_balance(items.values(), shares)
    local = measure_balance((item for clip_id, item in items.items() if clip_id in files), shares)
    judged = local if settings.only_fetched else balance
    # A frozen split is meant to drift from its ratios as training grows.
    drift = [] if frozen else imbalances(judged, shares)
    by_id = {clip.id: clip for clip in everything}
    drift += [str(fault) for _, fault in frozen_faults(name, settings, frozen, by_id)]
    return SplitResult(
        name=name,
        settings=settings.in_use(),
        frozen=bool(frozen or settings.frozen_sequences),
        hash=_hash(clips, parts),
        placed=placed,
        changes=placing.changes,
        left_out=len(clips) - len(parts),
        uncompared=len(present) - len(compared(corpus, present)),
        unmet=coverage_gaps(judged, shares) + drift + (sequences.unmet if sequences else []),
        balance=balance,
        on_disk=local,
        sequences=sequences,
    )


def _settle(
    edit: Edit,
    name: str,
    given: Mapping[str, object],
    rows: Sequence[Placement],
    clips: Sequence[Clip],
    reset: bool,
) -> SplitSettings:
    """The split's settings, which are written if it has none."""
    if not reset and (settings := stored_settings(edit, name)):
        options.refuse_contradiction(name, settings, given)
        return settings
    settings = infer_settings(rows, clips, given)
    edit.write(settings_file(name), settings.as_toml())
    return settings


def _store(edit: Edit, stored: Sequence[Placement], units: Mapping[str, str], file: str) -> None:
    """Make the split's rows say `units`. A row that stays keeps the columns that a user added."""
    table, old = edit.table(Placement), {row.unit: row for row in stored}
    for unit in old.keys() - units.keys():
        del table[old[unit].key]
    for unit, part in units.items():
        if unit not in old:
            edit.put(Placement(unit=unit, part=part, file=file))
        elif old[unit].part != part:
            edit.put(old[unit].replace(part=part))


def _freeze(
    edit: Edit, name: str, clips: Sequence[Clip], parts: Mapping[str, str]
) -> list[FrozenClip]:
    file = frozen_file(name)
    rows = [
        FrozenClip(**clip.values(*Span.columns()), part=parts[clip.id], file=file)
        for clip in clips
        if parts[clip.id] != TRAIN
    ]
    for row in rows:
        edit.put(row)
    return rows


def _hash(clips: Sequence[Clip], parts: Mapping[str, str]) -> str:
    lines = sorted(
        f"{clip.video},{format_time(clip.start)},{format_time(clip.end)},{parts[clip.id]}\n"
        for clip in clips
        if clip.id in parts
    )
    return hashlib.sha256("".join(lines).encode()).hexdigest()[:16]
