"""Store what the readers of an import gave, in one edit of the corpus."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.local.settings import remember_folders
from vidi_tools.corpus.store import layout
from vidi_tools.curate.classes import add_classes
from vidi_tools.curate.formats.entry import Entry, ReadItem, Remark
from vidi_tools.curate.import_merger import ImportMerger
from vidi_tools.curate.imported_split import ImportedSplit, parse_optional_part, store_split
from vidi_tools.curate.local_media import LocalMedia
from vidi_tools.curate.resolving import EntryResolver, label_names
from vidi_tools.errors import InvalidError
from vidi_tools.records.boxes import DEPTHS, Box
from vidi_tools.records.clips import Clip
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import is_usual_length


@dataclass
class ImportResult:
    """What an import added, what it left out, and why."""

    rows: int = 0  # annotations read, the refused ones included
    added: list[Clip] = field(default_factory=list)
    relabelled: int = 0  # clips that were there already, and gained a label
    unchanged: int = 0  # clips that were there already, and stay as they were
    deleted: int = 0  # clips that an earlier import added and someone then deleted
    new_classes: list[str] = field(default_factory=list)
    refused: list[InvalidError] = field(default_factory=list)
    errata: list[str] = field(default_factory=list)  # published rows that are known to be wrong
    remarks: Counter[str] = field(default_factory=Counter)  # what was left out, and how often
    split: ImportedSplit | None = None  # where the files' own split went, if they had one
    completed: int = 0  # clips that were there already, and gained only an event or another cell
    credited: int = 0  # sources that gained an author, a link or a licence

    @property
    def odd_lengths(self) -> list[Clip]:
        """The added clips that are shorter than 2 s or longer than 60 s."""
        return [clip for clip in self.added if not is_usual_length(clip.start, clip.end)]


@dataclass
class _Collected:
    """What the rows of an import give besides clips."""

    refused: list[InvalidError] = field(default_factory=list)
    parts: dict[str, str] = field(default_factory=dict)  # by clip id
    boxes: list[Box] = field(default_factory=list)
    withdrawn: int = 0  # the rows of withdrawn sources, which are left out


def store_items(
    corpus: Corpus, items: list[ReadItem], *, add_labels: bool, restore: bool, dry_run: bool = False
) -> ImportResult:
    """Store what the readers gave, in one edit of the corpus.

    With `dry_run` the result is the same, and no file of the corpus is changed.
    """
    entries = [item for item in items if isinstance(item, Entry)]
    remarks = Counter(item.text for item in items if isinstance(item, Remark))
    local_media = LocalMedia(entries)  # Hashing videos is slow, so it comes before the lock.
    with corpus.edit(dry_run=dry_run) as edit:
        taxonomy = corpus.taxonomy
        new_classes: list[str] = []
        taxonomy_text = edit.read(layout.TAXONOMY)
        if add_labels:
            taxonomy, new_classes = add_classes(edit, taxonomy, _typed_labels(entries, taxonomy))
        merger = ImportMerger(edit, taxonomy, restore=restore)
        collected = _merge_items(items, EntryResolver(taxonomy, local_media), merger)
        if new_classes and len(collected.refused) == len(items) - remarks.total():
            edit.write(layout.TAXONOMY, taxonomy_text)  # No row was stored, so none needs them.
            new_classes = []
        _add_boxes(edit, collected.boxes)
        outcome = merger.finish()
        split = store_split(edit, collected.parts, added_ids={clip.id for clip in outcome.added})
        remember_folders(edit, corpus.root, local_media.used_folders)
    rows = len(items) - remarks.total()
    remarks += Counter({"left out: a row of a withdrawn source": collected.withdrawn})
    for role, count in outcome.credits.contradicted.items():
        remarks[f"sources.csv already has another {role} for a source, which stays"] = count
    return ImportResult(
        rows=rows,
        credited=outcome.credits.credited,
        added=outcome.added,
        relabelled=outcome.relabelled,
        completed=outcome.completed,
        unchanged=outcome.unchanged,
        deleted=outcome.deleted,
        new_classes=new_classes,
        refused=collected.refused,
        remarks=remarks,
        split=split,
    )


def _typed_labels(entries: Iterable[Entry], taxonomy: Taxonomy) -> list[str]:
    """Return the labels of some entries as they are typed, in the order of their first use."""
    distinct_cells = dict.fromkeys(entry.labels for entry in entries)
    return [name for cell in distinct_cells for name in label_names(taxonomy, cell)]


def _merge_items(
    items: Iterable[ReadItem], resolver: EntryResolver, merger: ImportMerger
) -> _Collected:
    """Merge each entry's clip, and return the refused rows in file order, the parts and boxes."""
    collected = _Collected()
    for item in items:
        if isinstance(item, Entry):
            try:
                _merge_entry(item, resolver, merger, collected)
            except InvalidError as error:
                collected.refused.append(error.at(item.file, item.line))
        elif isinstance(item, InvalidError):
            collected.refused.append(item)
    return collected


def _merge_entry(
    entry: Entry, resolver: EntryResolver, merger: ImportMerger, collected: _Collected
) -> None:
    """Merge one entry's clip, and add its part and box to `collected`. Raise to refuse it."""
    clip = resolver.resolve(entry)
    credit = resolver.credit_of(entry)
    if merger.withdrawals.covers_credited(clip.video, credit):
        collected.withdrawn += 1
        return
    clip = merger.with_known_source(clip)
    if part := parse_optional_part(entry.split):
        first_part = collected.parts.setdefault(merger.stored_id(clip), part)
        if part != first_part:
            message = f"an earlier row has this clip in another part than {part}. Keep one."
            raise InvalidError("part", message)
    merger.merge(clip, credit)
    if entry.box:
        collected.boxes.append(Box(id=merger.stored_id(clip), **entry.box))


def _add_boxes(edit: Edit, boxes: Sequence[Box]) -> None:
    """Store the boxes of the images that have none yet: someone may have corrected the others'."""
    if not boxes:
        return
    ids_with_boxes = {box.id for box in edit.table(Box).values()}
    # Of two boxes with one outline, the later replaces the earlier, so the deeper goes last.
    for box in sorted(boxes, key=lambda box: DEPTHS.index(box.depth)):
        if box.id not in ids_with_boxes and box.id in edit.table(Clip):
            edit.put(box)
