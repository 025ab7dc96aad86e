"""Bring annotations into a corpus, without ever undoing what people did to it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.local.settings import remember_folders
from vidi_tools.corpus.store.new_clips import new_clip
from vidi_tools.curate.classes import add_classes, class_name
from vidi_tools.curate.formats import read_path
from vidi_tools.curate.formats.entry import Context, Entry, Read, Remark
from vidi_tools.curate.formats.tabular import read_csv
from vidi_tools.curate.own_split import KeptSplit, keep_split, own_part
from vidi_tools.curate.resolving import Resolver
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.jobs import Progress
from vidi_tools.records.boxes import DEPTHS, Box
from vidi_tools.records.cells import derive_id, split_labels
from vidi_tools.records.clips import Clip, check_labels
from vidi_tools.records.ledgers import Imported
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import is_usual_length
from vidi_tools.records.videos import is_local, local_hash, short_name
from vidi_tools.sources import published
from vidi_tools.sources.network import Client, Network


@dataclass
class ImportResult:
    """What an import did."""

    rows: int = 0
    added: list[Clip] = field(default_factory=list)
    relabelled: int = 0  # clips that were there, and gained a label
    unchanged: int = 0
    deleted: int = 0  # clips that an earlier import added and someone then deleted
    new_classes: list[str] = field(default_factory=list)
    refused: list[InvalidError] = field(default_factory=list)
    errata: list[str] = field(default_factory=list)  # refused rows that are known to be wrong
    remarks: Counter[str] = field(default_factory=Counter)  # on what was left out
    split: KeptSplit | None = None  # where the files' own split went

    @property
    def odd_lengths(self) -> list[Clip]:
        """The new clips that are shorter than 2 s or longer than 60 s."""
        return [clip for clip in self.added if not is_usual_length(clip.start, clip.end)]


def import_files(
    corpus: Corpus,
    paths: Iterable[Path | str],
    add_labels: bool = False,
    restore: bool = False,
    fps: float | None = None,
) -> ImportResult:
    """Import files and folders. Good rows land; each bad one is in the result's `refused`."""
    context = Context(corpus.taxonomy, fps)
    read = (item for path in paths for item in read_path(Path(path), context))
    result = _import(corpus, list(read), add_labels, restore)
    corpus.update_index(Clip)  # now, so that the next command is quick
    return result


def import_published(
    corpus: Corpus,
    network: Network | None = None,
    add_labels: bool = False,
    restore: bool = False,
    progress: Progress | None = None,
) -> ImportResult:
    """Download and import the published VIDI annotations."""
    pin, progress = published.read_pin(corpus.root), progress or Progress()
    read: list[Read] = []
    progress.start("downloading", len(pin.sha256), "file")
    with Client(corpus.root, network or Network(pace=1), progress) as client:
        for name, data in published.download(client, pin):
            read += read_csv(data, name)
            progress.advance()
    result = _import(corpus, read, add_labels, restore)
    places = {f"{fault.file}:{fault.line}": fault for fault in result.refused}
    result.errata = [f"{place}: {pin.errata[place]}" for place in places if place in pin.errata]
    result.refused = [fault for place, fault in places.items() if place not in pin.errata]
    return result


def add_clip(
    corpus: Corpus,
    video: str | Path,
    start: float | str | None = None,
    end: float | str | None = None,
    labels: Sequence[str] = (),
    lang: str | None = None,
) -> Clip:
    """Accept one clip. If the corpus has that span, it gains the labels."""
    start, end = ("" if time is None else str(time) for time in (start, end))
    entry = Entry("", 0, str(video), start, end, ";".join(labels), lang or "")
    resolver = Resolver([entry])
    with corpus.edit() as edit:
        taxonomy = corpus.taxonomy
        clip = resolver.clip(entry, _resolve(taxonomy, entry.labels))
        if not clip.labels:
            raise UsageError("a clip needs a label. Give a class, or none for a negative.")
        twins = [other for other in edit.table(Clip).values() if other.span == clip.span]
        known = twins[0] if twins else new_clip(edit, clip)
        kept = known.labels if known.status == "accepted" else ()
        clip = known.replace(labels=_joined(kept, clip.labels), status="accepted")
        edit.put(clip)
        remember_folders(edit, corpus.root, resolver.folders)
    return clip


def _import(corpus: Corpus, read: list[Read], add_labels: bool, restore: bool) -> ImportResult:
    entries = [item for item in read if isinstance(item, Entry)]
    remarks = Counter(item.text for item in read if isinstance(item, Remark))
    result = ImportResult(rows=len(read) - remarks.total(), remarks=remarks)
    resolver = Resolver(entries)
    with corpus.edit() as edit:
        taxonomy = corpus.taxonomy
        if add_labels:
            cells = dict.fromkeys(entry.labels for entry in entries)
            typed = [name for cell in cells for name in _names(taxonomy, cell)]
            taxonomy, result.new_classes = add_classes(edit, taxonomy, typed)
        resolve = cache(lambda cell: _resolve(taxonomy, cell))
        merger = _Merger(edit, taxonomy, restore)
        parts: dict[str, str] = {}
        boxes: list[Box] = []
        for item in read:
            if isinstance(item, InvalidError):
                result.refused.append(item)
            if not isinstance(item, Entry):
                continue
            try:
                clip = merger.under_known_name(resolver.clip(item, resolve(item.labels)))
                part = own_part(item.split)
                if part and parts.setdefault(merger.id_of(clip), part) != part:
                    message = f"an earlier row has this clip in another part than {part}. Keep one."
                    raise InvalidError("part", message)
            except InvalidError as fault:
                result.refused.append(fault.at(item.file, item.line))
                continue
            if conflict := merger.merge(clip):
                result.refused.append(conflict.at(item.file, item.line))
            elif item.box:
                boxes.append(Box(id=merger.id_of(clip), **item.box))
        _add_boxes(edit, boxes)
        merger.count(result)
        result.split = keep_split(edit, parts, {clip.id for clip in result.added})
        remember_folders(edit, corpus.root, resolver.folders)
    return result


def _add_boxes(edit: Edit, boxes: Sequence[Box]) -> None:
    """An image that has boxes keeps them as they are: someone may have corrected them."""
    boxed = {box.id for box in edit.table(Box).values()}
    for box in sorted(
        boxes, key=lambda box: DEPTHS.index(box.depth)
    ):  # Of twins, the deeper stays.
        if box.id not in boxed and box.id in edit.table(Clip):
            edit.put(box)


class _Merger:
    """Gives a clip only what no import has given it before: what is missing since, was removed."""

    def __init__(self, edit: Edit, taxonomy: Taxonomy, restore: bool) -> None:
        self._taxonomy, self._restore = taxonomy, restore
        self._clips, self._given = edit.table(Clip), edit.table(Imported)
        self._before = dict(self._clips)
        self._by_span = {clip.span: clip.id for clip in self._clips.values()}
        self._met: set[str] = set()
        self._namesakes = defaultdict(set)
        for video in filter(is_local, {clip.video for clip in self._clips.values()}):
            self._namesakes[short_name(video)].add(video)

    def id_of(self, clip: Clip) -> str:
        """The id under which the corpus has this span, or will have it."""
        return self._by_span.get(clip.span, clip.id)

    def under_known_name(self, clip: Clip) -> Clip:
        """A file that was imported while at hand, and again while not, is still one source."""
        known = self._namesakes.get(short_name(clip.video), ()) if is_local(clip.video) else ()
        if len(known) != 1 or clip.video in known:
            return clip
        [video] = known
        if local_hash(video) and local_hash(clip.video):
            return clip
        return clip.replace(video=video, id=derive_id(video, clip.start, clip.end))

    def merge(self, clip: Clip) -> InvalidError | None:
        """Store one imported clip, or say why it contradicts the corpus."""
        clip_id = self.id_of(clip)
        known, record = self._clips.get(clip_id), self._given.get(clip.id)
        self._met.add(clip_id)
        if record and not known and not self._restore:
            return None
        given = {self._taxonomy.current(label) for label in record.labels} if record else set()
        fresh = [label for label in clip.labels if self._restore or label not in given]
        if not known:
            self._clips[clip_id] = clip
        elif fresh:
            try:
                labels = _joined(known.labels, fresh)
            except InvalidError as fault:
                return fault
            awaited_label = known.status == "proposed" and not known.labels
            status = clip.status if awaited_label else known.status
            self._clips[clip_id] = known.replace(labels=labels, status=status)
        if not record or not given.issuperset(clip.labels):
            labels = tuple(sorted(given.union(clip.labels)))
            self._given[clip.id] = (
                record.replace(labels=labels) if record else Imported(id=clip.id, labels=labels)
            )
        return None

    def count(self, result: ImportResult) -> None:
        """Fill in what became of the clips."""
        for clip_id in sorted(self._met):
            before, after = self._before.get(clip_id), self._clips.get(clip_id)
            if not after:
                result.deleted += 1
            elif not before:
                result.added.append(after)
            elif before.labels != after.labels:
                result.relabelled += 1
            else:
                result.unchanged += 1


def _names(taxonomy: Taxonomy, labels: str | Sequence[str]) -> list[str]:
    if isinstance(labels, str):
        return split_labels(taxonomy, labels)
    return [name for name in map(class_name, labels) if name]


def _resolve(taxonomy: Taxonomy, labels: str | Sequence[str]) -> tuple[str, ...]:
    return _joined(map(taxonomy.resolve, _names(taxonomy, labels)))


def _joined(*groups: Iterable[str]) -> tuple[str, ...]:
    labels = tuple(sorted({label for group in groups for label in group}))
    check_labels(labels)
    return labels
