"""Record a withdrawal, and take the rows of what it covers out of the other annotations."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import UTC, datetime

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.store import journal
from vidi_tools.corpus.store.database import sql_in
from vidi_tools.records.cells import one_line
from vidi_tools.records.clips import Clip, Span
from vidi_tools.records.ledgers import Known
from vidi_tools.records.pairs import Pair
from vidi_tools.records.row import Row
from vidi_tools.records.source_keys import anonymous_name, channel_key
from vidi_tools.records.sources import Source
from vidi_tools.records.splits import FrozenClip
from vidi_tools.records.tables import TABLES
from vidi_tools.records.videos import is_local, names_of_file
from vidi_tools.records.withdrawals import (
    SOURCE_COLUMNS,
    WITHDRAWALS_FOLDER,
    Withdrawal,
    Withdrawals,
)
from vidi_tools.withdraw.targets import Target

_ID_COLUMNS = ("id", "a", "b", "unit")  # by which a row of any table refers to a clip
_TABLES_THAT_STAY = (Withdrawal, FrozenClip)
_FILE_NAME_DIGITS = 12
_MIN_NAME_CHARACTERS = 4  # A shorter title in a reason is more likely a word of the sentence.


@dataclass(frozen=True)
class Removal:
    """What one edit took out of the annotations."""

    withdrawals: Withdrawals  # all that is withdrawn after it
    named: Withdrawals  # the part of that which the caller asked about
    videos: list[str]
    clips: list[Clip]
    copies: list[Clip]  # the clips that stay, and are paired with a removed one as its copies
    record: str | None  # the file that was added to the record


def has_rows_to_remove(corpus: Corpus) -> bool:
    """Return whether a merge or a fetch has brought in a row of something that is withdrawn."""
    withdrawals = corpus.withdrawals
    corpus.update_index(*TABLES)
    index = corpus.index
    for model, column in SOURCE_COLUMNS.items():
        if any(map(withdrawals.covers, index.distinct(model.table, column))):
            return True
    frozen = index.rows(FrozenClip)
    if withdrawals.screen(FrozenClip, frozen) != frozen:
        return True
    ids = {row.id for row in withdrawals.rows if row.id}
    ids -= {clip.id for clip in corpus.rows(Clip, list(ids))}
    return any(_rows_that_refer(corpus, ids))


def remove_rows(
    corpus: Corpus, target: Target | None = None, reason: str = "", *, dry_run: bool = False
) -> Removal:
    """Record the withdrawal of `target`, and remove the rows of all that is withdrawn."""
    with corpus.edit(dry_run=dry_run) as edit:
        journal.discard_uncommitted(corpus.root)
        corpus.update_index(*TABLES)
        requested = _rows_for(target) if target else []
        withdrawals = edit.withdrawals(requested)
        all_clips = list(edit.table(Clip).values())
        clips = [clip for clip in all_clips if withdrawals.covers(clip.video)]
        staying = withdrawals.screen(Clip, all_clips)
        sources = [row for row in edit.table(Source).values() if withdrawals.covers(row.video)]
        frozen = _mark_frozen_clips(edit, withdrawals)
        videos = sorted({row.video for row in [*clips, *frozen]} | {row.video for row in sources})
        copies = _copies_of(clips, staying, edit.table(Pair).values())
        kept_with = _keep_groups_whole(edit, withdrawals, all_clips, staying)

        found = [Withdrawal(video=anonymous_name(video)) for video in videos]
        found += [_row_for_clip(clip, kept_with) for clip in [*clips, *frozen]]
        new_rows = _unrecorded([*requested, *found], edit.withdrawals().rows)
        if target:
            names = [*target.channels, *_names_of(videos, sources)]
            today = datetime.now(UTC).date().isoformat()
            reason = _without_names(one_line(reason), names)
            new_rows = [row.replace(day=today, reason=reason) for row in new_rows]
        record = _add_to_record(edit, new_rows)

        withdrawals = Withdrawals([*withdrawals.rows, *new_rows])
        ids = {row.id for row in withdrawals.rows if row.id} - {clip.id for clip in staying}
        _delete_rows(corpus, edit, withdrawals, ids)
    named = _withdrawn_with([*requested, *new_rows], withdrawals) if target else withdrawals
    return Removal(withdrawals, named, videos, clips, copies, record)


def _rows_for(target: Target) -> list[Withdrawal]:
    return [
        *(Withdrawal(video=anonymous_name(video)) for video in target.videos),
        *(Withdrawal(channel=channel_key(name)) for name in target.channels),
    ]


def _row_for_clip(clip: Span, kept_with: dict[str, str]) -> Withdrawal:
    return Withdrawal(
        video=anonymous_name(clip.video),
        id=clip.id,
        media_key=clip.media_key,
        kept_with=kept_with.get(clip.id, ""),
    )


def _subject(row: Withdrawal) -> tuple[str, ...]:
    return row.video, row.channel, row.id, row.media_key


def _unrecorded(rows: Sequence[Withdrawal], recorded: Sequence[Withdrawal]) -> list[Withdrawal]:
    """Return the rows that say something new. A clip's row stands for its video's too."""
    known = set(map(_subject, recorded))
    known_videos = {row.video for row in [*recorded, *rows] if row.id or row.file} - {""}
    distinct = {_subject(row): row for row in rows}
    return [
        row
        for subject, row in sorted(distinct.items())
        if subject not in known and (row.id or row.video not in known_videos)
    ]


def _withdrawn_with(rows: Sequence[Withdrawal], withdrawals: Withdrawals) -> Withdrawals:
    """Return some rows, and all that an earlier withdrawal of the same sources took with them."""
    subjects = {(row.video, row.channel) for row in rows}
    files = {row.file for row in withdrawals.rows if (row.video, row.channel) in subjects} - {""}
    return Withdrawals([*rows, *(row for row in withdrawals.rows if row.file in files)])


def _add_to_record(edit: Edit, rows: Sequence[Withdrawal]) -> str | None:
    """Write rows to a new file, and return its name, which is a hash of its content."""
    if not rows:
        return None
    digest = hashlib.sha256(repr([row.values() for row in rows]).encode()).hexdigest()
    file = f"{WITHDRAWALS_FOLDER}/{digest[:_FILE_NAME_DIGITS]}.csv"
    for row in rows:
        edit.put(row.replace(file=file))
    return file


def _names_of(videos: Iterable[str], sources: Iterable[Source]) -> Iterator[str]:
    for video in videos:
        yield from names_of_file(video) if is_local(video) else [video]
    for source in sources:
        yield from (source.title, source.channel, source.author)


def _without_names(reason: str, names: Iterable[str]) -> str:
    """Return a reason with `[name]` in place of each title or name that it quotes."""
    for name in sorted(set(names), key=len, reverse=True):
        if len(name) >= _MIN_NAME_CHARACTERS:
            reason = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "[name]", reason, flags=re.I)
    return reason


def _mark_frozen_clips(edit: Edit, withdrawals: Withdrawals) -> list[FrozenClip]:
    """Mark the frozen clips that are withdrawn, and return them as they were."""
    stored = list(edit.table(FrozenClip).values())
    screened = withdrawals.screen(FrozenClip, stored)
    marked = [(old, new) for old, new in zip(stored, screened, strict=True) if old is not new]
    for _, new in marked:
        edit.put(new)
    return [old for old, _ in marked]


def _copies_of(clips: Iterable[Clip], staying: Iterable[Clip], pairs: Iterable[Pair]) -> list[Clip]:
    ids = {clip.id for clip in clips}
    copies = [pair for pair in pairs if pair.is_copy and (pair.a in ids or pair.b in ids)]
    paired_ids = {clip_id for pair in copies for clip_id in (pair.a, pair.b)}
    return [clip for clip in staying if clip.id in paired_ids]


def _keep_groups_whole(
    edit: Edit, withdrawals: Withdrawals, all_clips: Sequence[Clip], staying: Sequence[Clip]
) -> dict[str, str]:
    """Pair the sources that only a withdrawn clip has joined, since a split must not part them.

    Return the id of a clip that stays in each withdrawn clip's group, by the latter's id.
    """
    pairs = list(edit.table(Pair).values())
    # A merge may bring a pair with a clip that was withdrawn earlier, so those take part too.
    present_ids = {clip.id for clip in all_clips}
    earlier = [row for row in withdrawals.rows if row.id and row.id not in present_ids]
    past_clips = [*all_clips, *(Clip(id=row.id, video=row.video) for row in earlier)]
    past_pairs = [*pairs, *(Pair(a=row.id, b=row.kept_with) for row in earlier if row.kept_with)]
    groups_before = find_groups(past_clips, past_pairs)
    groups_after = find_groups(staying, pairs)

    gone = [clip for clip in past_clips if withdrawals.covers(clip.video)]
    affected = {groups_before[clip.video] for clip in gone}
    paired_ids = {clip_id for pair in pairs for clip_id in (pair.a, pair.b)}
    members = [clip for clip in staying if groups_before[clip.video] in affected]
    members.sort(key=lambda clip: (clip.id not in paired_ids, clip.id))
    pieces: dict[str, dict[str, str]] = defaultdict(dict)  # a clip of each new group, by the old
    for clip in members:
        pieces[groups_before[clip.video]].setdefault(groups_after[clip.video], clip.id)
    anchors = {}
    for group, clip_of_piece in pieces.items():
        anchors[group], *others = sorted(clip_of_piece.values())
        for other in others:
            bridge = Pair(a=anchors[group], b=other, kind="scene")
            edit.table(Pair).setdefault(bridge.key, bridge)  # A person's denial stands.
    return {clip.id: anchors.get(groups_before[clip.video], "") for clip in gone}


def _rows_that_refer(corpus: Corpus, ids: Set[str]) -> Iterator[Row]:
    """Yield the stored rows of any table that have one of these clip ids."""
    for model in TABLES:
        if model in _TABLES_THAT_STAY:
            continue
        for column in set(_ID_COLUMNS).intersection(model.columns()):
            indexed = "key" if model is Clip else column
            yield from corpus.index.rows(model, *sql_in(indexed, list(ids)))


def _delete_rows(corpus: Corpus, edit: Edit, withdrawals: Withdrawals, ids: Set[str]) -> None:
    doomed = list(_rows_that_refer(corpus, ids))
    for model, column in SOURCE_COLUMNS.items():
        names = filter(withdrawals.covers, corpus.index.distinct(model.table, column))
        doomed += corpus.index.rows(model, *sql_in(column, list(names)))
    keys = ids | {row.media_key for row in withdrawals.rows if row.media_key}
    for known in corpus.rows(Known):
        if withdrawals.covers(known.subject) or not keys.isdisjoint(known.subject.split()):
            doomed.append(known)
    for row in doomed:
        edit.table(type(row)).pop(row.key, None)
