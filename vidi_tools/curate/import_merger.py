"""Merge imported clips into a corpus without undoing what people have edited.

The import ledger, annotations/imported.csv, lists each clip that an import has given, with its
labels. A clip or label that is in the ledger but no longer in the corpus was removed on purpose, so
an import adds only what the ledger lacks. The same holds for a clip's event and for the columns
that a user added: an import fills an empty cell only if no earlier one has filled it.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from vidi_tools.corpus import Edit
from vidi_tools.curate.import_credits import CreditMerger, CreditOutcome, ledger_name
from vidi_tools.curate.resolving import join_labels
from vidi_tools.records.cells import derive_id, one_line
from vidi_tools.records.clips import Clip
from vidi_tools.records.ledgers import Imported
from vidi_tools.records.row import Columns
from vidi_tools.records.sources import Credit
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.videos import is_local, local_hash, local_video, names_of_file


@dataclass
class MergeOutcome:
    """What became of the clips that an import named, each counted once."""

    added: list[Clip] = field(default_factory=list)
    relabelled: int = 0
    completed: int = 0  # kept their labels, and had an empty cell filled
    unchanged: int = 0
    deleted: int = 0  # imported before and since deleted, so left out
    credits: CreditOutcome = field(default_factory=CreditOutcome)


class _Given(NamedTuple):
    """What imports have given a clip: labels, and values in these other columns."""

    labels: tuple[str, ...] = ()
    filled: tuple[str, ...] = ()


_NOTHING_GIVEN = _Given()
_shared_given = lru_cache(maxsize=4096)(_Given)  # A million clips have few distinct ones.


class ImportMerger:
    """The clips and the import ledger of a corpus, while one import is merged into them."""

    def __init__(self, edit: Edit, taxonomy: Taxonomy, *, restore: bool) -> None:
        """With `restore`, clips and labels that were removed since an import come back."""
        self._taxonomy = taxonomy
        self._restore = restore
        self.withdrawals = edit.withdrawals()
        self._credits = CreditMerger(edit, restore=restore)
        self._clips = edit.table(Clip)
        self._ledger = edit.table(Imported)
        self._ledger_changes: dict[str, _Given] = {}  # by clip id
        self._clips_before = dict(self._clips)
        self._id_of_span = {clip.span: clip.id for clip in self._clips.values()}
        self._merged_ids: list[str] = []
        self._local_sources_by_name: dict[str, set[str]] = defaultdict(set)
        for source in {clip.video for clip in self._clips.values()}:
            if is_local(source):
                for name in names_of_file(source):
                    self._local_sources_by_name[name].add(source)

    def stored_id(self, clip: Clip) -> str:
        """Return the id under which the corpus has an imported clip's span, or will have it."""
        return self._id_of_span.get(clip.span, clip.id)

    def with_known_source(self, clip: Clip) -> Clip:
        """Return a clip with its local file named as the corpus already names it.

        A file is `local:HASH/NAME` if it was on disk when it was imported, and `local:NAME` if not.
        Imported once each way, it must still be one source.
        """
        if not is_local(clip.video):
            return clip
        name, *stems = names_of_file(clip.video)
        namesakes = self._local_sources_by_name.get(name, set())
        if len(namesakes) > 1:
            return clip
        # By its stem it can only be a source that was given without an extension.
        for stem in stems:
            bare_source = local_video(None, stem)
            if bare_source in self._local_sources_by_name.get(stem, ()):
                namesakes = namesakes | {bare_source}
        if len(namesakes) != 1 or clip.video in namesakes:
            return clip
        [known_source] = namesakes
        if local_hash(known_source) and local_hash(clip.video):
            return clip  # The hashes differ, so these are two files with one name.
        return clip.replace(video=known_source, id=derive_id(known_source, clip.start, clip.end))

    def merge(self, clip: Clip, credit: Credit | None = None) -> None:
        """Add an imported clip, or give its new labels to the stored clip with that span.

        Raises InvalidError, and changes nothing, if its labels contradict the stored ones.
        """
        clip_id = self.stored_id(clip)
        self._merged_ids.append(clip_id)
        stored = self._clips.get(clip_id)
        earlier = self._given_earlier(clip.id)
        if earlier and not stored and not self._restore:
            return  # Someone deleted it after an earlier import.
        if stored:
            not_again = earlier if earlier and not self._restore else _NOTHING_GIVEN
            labelled = _with_new_labels(stored, clip, not_again)
            self._clips[clip_id] = _with_new_cells(labelled, clip, not_again)
        else:
            self._clips[clip_id] = clip
        if credit:
            self._credits.add(clip.video, credit)
        given = _shared_given(clip.labels, _filled_columns(clip, credit))
        if not earlier:
            self._ledger_changes[clip.id] = given
        elif (all_given := _union(earlier, given)) != earlier:
            self._ledger_changes[clip.id] = all_given

    def _given_earlier(self, clip_id: str) -> _Given | None:
        """Return what earlier imports and rows gave a clip, sorted, or None if none named it."""
        if given := self._ledger_changes.get(clip_id):
            return given
        if row := self._ledger.get(clip_id):
            labels = set(map(self._taxonomy.current_name, row.labels))
            return _Given(tuple(sorted(labels)), tuple(sorted(row.filled)))
        return None

    def finish(self) -> MergeOutcome:
        """Update the ledger, and compare each merged clip with how it stood before the import."""
        outcome = MergeOutcome(credits=self._credits.finish())
        self._update_ledger()
        for clip_id in dict.fromkeys(self._merged_ids):
            before = self._clips_before.get(clip_id)
            after = self._clips.get(clip_id)
            if not after:
                outcome.deleted += 1
            elif not before:
                outcome.added.append(after)
            elif before.labels != after.labels:
                outcome.relabelled += 1
            elif (before.event, before.extra) != (after.event, after.extra):
                outcome.completed += 1
            else:
                outcome.unchanged += 1
        outcome.added.sort(key=attrgetter("id"))
        return outcome

    def _update_ledger(self) -> None:
        changes = self._ledger_changes
        for clip_id in self._ledger.keys() & changes.keys():
            self._ledger[clip_id] = self._ledger[clip_id].replace(**changes.pop(clip_id)._asdict())
        # Rows are written faster if they lie in memory in the order of their file.
        ids = sorted(changes)
        givens = [changes[clip_id] for clip_id in ids]
        columns: Columns = {
            "id": ids,
            "labels": [given.labels for given in givens],
            "filled": [given.filled for given in givens],
        }
        self._ledger.update(zip(ids, Imported.from_columns(columns), strict=True))


def _with_new_labels(stored: Clip, imported: Clip, not_again: _Given) -> Clip:
    """Return a stored clip with the labels of its imported twin, except those of `not_again`."""
    new_labels = [label for label in imported.labels if label not in not_again.labels]
    if not new_labels:
        return stored
    awaited_label = stored.status == "proposed" and not stored.labels
    return stored.replace(
        labels=join_labels(stored.labels, new_labels),
        status=imported.status if awaited_label else stored.status,
    )


def _with_new_cells(stored: Clip, imported: Clip, not_again: _Given) -> Clip:
    """Return a stored clip whose empty cells its imported twin fills, except `not_again`'s."""
    if imported.event and not stored.event and "event" not in not_again.filled:
        stored = stored.replace(event=imported.event)
    new_cells = {
        column: text
        for column, text in imported.extra.items()
        if text and not stored.extra.get(column) and _ledger_name(column) not in not_again.filled
    }
    return stored.replace(extra=stored.extra | new_cells) if new_cells else stored


def _filled_columns(clip: Clip, credit: Credit | None) -> tuple[str, ...]:
    """Return the ledger's sorted names for the event, added columns and credit, if not empty."""
    if not clip.event and not clip.extra and not credit:
        return ()
    texts = {**clip.extra, "event": clip.event}
    if credit:
        texts |= {ledger_name(role): text for role, text in credit._asdict().items()}
    return tuple(sorted({_ledger_name(column) for column, text in texts.items() if text}))


@lru_cache
def _ledger_name(column: str) -> str:
    """Return a column's name in a form that survives in a cell, where `;` divides names."""
    return one_line(column.replace(";", ","))


def _union(first: _Given, second: _Given) -> _Given:
    return _Given(
        labels=tuple(sorted({*first.labels, *second.labels})),
        filled=tuple(sorted({*first.filled, *second.filled})),
    )
