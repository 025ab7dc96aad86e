"""Merge imported clips into a corpus without undoing what people have edited.

The import ledger, annotations/imported.csv, lists each clip that an import has given, with its
labels. A clip or label that is in the ledger but no longer in the corpus was removed on purpose, so
an import adds only what the ledger lacks.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from vidi_tools.corpus import Edit
from vidi_tools.curate.resolving import join_labels
from vidi_tools.records.cells import derive_id
from vidi_tools.records.clips import Clip
from vidi_tools.records.ledgers import Imported
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.videos import is_local, local_hash, short_name


@dataclass
class MergeOutcome:
    """What became of the clips that an import named, each counted once."""

    added: list[Clip] = field(default_factory=list)
    relabelled: int = 0
    unchanged: int = 0
    deleted: int = 0  # imported before and since deleted, so left out


class ImportMerger:
    """The clips and the import ledger of a corpus, while one import is merged into them."""

    def __init__(self, edit: Edit, taxonomy: Taxonomy, *, restore: bool) -> None:
        """With `restore`, clips and labels that were removed since an import come back."""
        self._taxonomy = taxonomy
        self._restore = restore
        self._clips = edit.table(Clip)
        self._ledger = edit.table(Imported)
        self._clips_before = dict(self._clips)
        self._id_of_span = {clip.span: clip.id for clip in self._clips.values()}
        self._merged_ids: set[str] = set()
        self._local_sources_by_name: dict[str, set[str]] = defaultdict(set)
        for source in {clip.video for clip in self._clips.values()}:
            if is_local(source):
                self._local_sources_by_name[short_name(source)].add(source)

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
        namesakes = self._local_sources_by_name.get(short_name(clip.video), ())
        if len(namesakes) != 1 or clip.video in namesakes:
            return clip
        [known_source] = namesakes
        if local_hash(known_source) and local_hash(clip.video):
            return clip  # The hashes differ, so these are two files with one name.
        return clip.replace(video=known_source, id=derive_id(known_source, clip.start, clip.end))

    def merge(self, clip: Clip) -> None:
        """Add an imported clip, or give its new labels to the stored clip with that span.

        Raises InvalidError, and changes nothing, if its labels contradict the stored ones.
        """
        clip_id = self.stored_id(clip)
        self._merged_ids.add(clip_id)
        stored = self._clips.get(clip_id)
        ledger_row = self._ledger.get(clip.id)
        if ledger_row and not stored and not self._restore:
            return  # Someone deleted it after an earlier import.
        imported_before: set[str] = set()
        if ledger_row:
            imported_before = {self._taxonomy.current_name(label) for label in ledger_row.labels}
        if stored:
            self._add_new_labels(stored, clip, imported_before)
        else:
            self._clips[clip_id] = clip
        if not ledger_row:
            self._ledger[clip.id] = Imported(id=clip.id, labels=clip.labels)
        elif not imported_before.issuperset(clip.labels):
            all_imported = tuple(sorted(imported_before.union(clip.labels)))
            self._ledger[clip.id] = ledger_row.replace(labels=all_imported)

    def _add_new_labels(self, stored: Clip, imported: Clip, imported_before: set[str]) -> None:
        """Give a stored clip those labels of its imported twin that no earlier import gave it."""
        new_labels = [
            label for label in imported.labels if self._restore or label not in imported_before
        ]
        if not new_labels:
            return
        awaited_label = stored.status == "proposed" and not stored.labels
        self._clips[stored.id] = stored.replace(
            labels=join_labels(stored.labels, new_labels),
            status=imported.status if awaited_label else stored.status,
        )

    def outcome(self) -> MergeOutcome:
        """Compare each clip that was merged with how it stood before the import."""
        outcome = MergeOutcome()
        for clip_id in sorted(self._merged_ids):
            before = self._clips_before.get(clip_id)
            after = self._clips.get(clip_id)
            if not after:
                outcome.deleted += 1
            elif not before:
                outcome.added.append(after)
            elif before.labels != after.labels:
                outcome.relabelled += 1
            else:
                outcome.unchanged += 1
        return outcome
