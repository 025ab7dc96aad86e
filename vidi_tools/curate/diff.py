"""Compare the annotations of two git revisions, clip by clip.

A clip is held out if it is in the validation or the test part of a split. Changes to such clips are
listed apart, because they make earlier results incomparable.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.splits.parts import stored_parts
from vidi_tools.corpus.store import git
from vidi_tools.curate.comparability import Comparability, compare_splits
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip
from vidi_tools.records.splits import Placement
from vidi_tools.records.taxonomy import Taxonomy

_HELD_OUT_PARTS = ("test", "val")

type PartsBySplit = Mapping[str, Mapping[str, str]]  # each clip's part, by split and then by id


class ClipVersions(NamedTuple):
    """One clip in the old revision and in the new."""

    before: Clip
    after: Clip


class _Revision(NamedTuple):
    """One side of a comparison: its clips by id, and their parts."""

    clips: dict[str, Clip]
    parts: PartsBySplit


class ClassCounts(NamedTuple):
    """The number of a class's accepted clips in the old revision and in the new."""

    before: int
    after: int


@dataclass(frozen=True)
class HeldOutChange:
    """A clip that joined or left the validation or test part of a split, or changed within it."""

    split: str
    part: str  # test or val
    change: str  # joined, left or changed
    clip: Clip


@dataclass(frozen=True)
class Diff:
    """The differences between two revisions. One clip may be in several of the lists."""

    added: list[Clip]
    removed: list[Clip]
    retimed: list[ClipVersions]
    relabelled: list[ClipVersions]
    reviewed: list[ClipVersions]  # clips whose status changed
    renamed: dict[str, str]  # the new name of each class that was renamed, or merged into another
    classes: dict[str, ClassCounts]  # only those whose number of accepted clips changed
    held_out: list[HeldOutChange]
    scores: list[Comparability] = field(default_factory=list)  # one verdict for each split


def diff(corpus: Corpus, old: str, new: str | None = None) -> Diff:
    """Compare the git revision `old` with `new`, or with the files on disk if `new` is None.

    `old` alone may also be a range, `A..B` or `A...B`, which means what it does to `git diff`.
    """
    if new is None and ".." in old:
        old, new = _resolve_range(corpus.root, old)
    after = _read_revision(corpus.root, new)
    before = _read_revision(corpus.root, old, reuse=after)
    renamed = _renamed_classes(before.taxonomy, after.taxonomy)
    # Under today's class names, a renamed class does not show as a change to each of its clips.
    old_clips = _rename_labels(_sorted_clips(before), renamed)
    changes = _compare(
        _Revision(old_clips, before.parts),
        _Revision(_sorted_clips(after), after.parts),
        renamed=renamed,
        merged_ids=_ids_in_merged_classes(before, renamed),
    )
    return replace(changes, scores=list(compare_splits(before, after, renamed)))


def diff_of_edits(corpus: Corpus, edits: Sequence[ClipVersions]) -> Diff:
    """Return the difference that some edits to clips make, before they are stored."""
    splits = [file.stem for file in corpus.root.glob(Placement.file_pattern)]

    def revision(clips: Sequence[Clip]) -> _Revision:
        parts = {split: stored_parts(corpus, clips, split) for split in splits}
        return _Revision({clip.id: clip for clip in clips}, parts)

    before = revision([pair.before for pair in edits])
    after = revision([pair.after for pair in edits])
    changes = _compare(before, after, renamed={}, merged_ids=set())
    if not changes.classes:
        return changes
    totals = _count_accepted_by_label(corpus.clips())
    classes = {
        label: ClassCounts(totals[label], totals[label] + counts.after - counts.before)
        for label, counts in changes.classes.items()
    }
    return replace(changes, classes=classes)


def _compare(
    before: _Revision, after: _Revision, *, renamed: dict[str, str], merged_ids: set[str]
) -> Diff:
    """Compare two revisions. `merged_ids` are the clips whose class was merged into another."""
    old_clips = before.clips
    new_clips = after.clips
    added = [clip for clip in new_clips.values() if clip.id not in old_clips]
    removed = [clip for clip in old_clips.values() if clip.id not in new_clips]
    edited = _edited_clips(old_clips, new_clips)
    retimed = [pair for pair in edited if pair.before.span != pair.after.span]
    relabelled = [pair for pair in edited if pair.before.labels != pair.after.labels]
    changed_ids = {pair.after.id for pair in retimed + relabelled} | merged_ids
    return Diff(
        added=added,
        removed=removed,
        retimed=retimed,
        relabelled=relabelled,
        reviewed=[pair for pair in edited if pair.before.status != pair.after.status],
        renamed=renamed,
        classes=_changed_class_counts(old_clips.values(), new_clips.values()),
        held_out=list(_held_out_changes(before, after, old_clips | new_clips, changed_ids)),
    )


def _resolve_range(root: Path, revision_range: str) -> tuple[str, str]:
    """Return the old and the new commit of `A..B`. For `A...B`, the old one is the merge base."""
    dots = "..." if "..." in revision_range else ".."
    first, _, last = revision_range.partition(dots)
    old = git.commit_of(root, first or "HEAD")
    new = git.commit_of(root, last or "HEAD")
    if dots == "...":
        merge_base = git.git(root, "merge-base", old, new) or b""
        old = merge_base.decode().strip() or old
    return old, new


def _read_revision(root: Path, revision: str | None, reuse: Snapshot | None = None) -> Snapshot:
    """Return the annotations of a revision, or those on disk for None.

    A file that is the same in `reuse` is not parsed again. A row that cannot be read raises,
    because it would pass for one that was removed.
    """
    if revision is None:
        snapshot = Snapshot.of_folder(root)
    else:
        commit = git.commit_of(root, revision)
        snapshot = Snapshot(git.annotations_at(root, commit), reuse)
    if snapshot.faults:
        error = snapshot.faults[0]
        file = f"{revision}:{error.file}" if revision else error.file
        raise InvalidError(error.rule, error.message, file, error.line)
    return snapshot


def _renamed_classes(before: Taxonomy, after: Taxonomy) -> dict[str, str]:
    """Return the new name of each old class whose name now leads to another, as its alias."""
    renamed = {}
    for old_name in before.classes:
        new_name = after.find(old_name)
        if new_name and new_name != old_name:
            renamed[old_name] = new_name
    return renamed


def _sorted_clips(snapshot: Snapshot) -> dict[str, Clip]:
    """Return a snapshot's clips by id, in the order of their videos and times."""
    return {
        clip.id: clip for clip in sorted(snapshot.clips.values(), key=lambda clip: clip.sort_key)
    }


def _rename_labels(clips: dict[str, Clip], renamed: Mapping[str, str]) -> dict[str, Clip]:
    """Return the clips by id, with each label in `renamed` replaced by its new name."""
    if not renamed:
        return clips
    updated = {}
    for clip in clips.values():
        labels = {renamed.get(label, label) for label in clip.labels}
        updated[clip.id] = clip.replace(labels=tuple(sorted(labels)))
    return updated


def _edited_clips(
    old_clips: Mapping[str, Clip], new_clips: Mapping[str, Clip]
) -> list[ClipVersions]:
    """Return both versions of each clip whose span, labels or status changed."""
    edited = []
    for new in new_clips.values():
        old = old_clips.get(new.id)
        if old and (old.span, old.labels, old.status) != (new.span, new.labels, new.status):
            edited.append(ClipVersions(before=old, after=new))
    return edited


def _ids_in_merged_classes(before: Snapshot, renamed: Mapping[str, str]) -> set[str]:
    """Return the ids of the clips that had a class which was then merged into another.

    A new name for its class does not change a held-out clip, but a merge of its class does.
    """
    merged = {old for old, new in renamed.items() if new in before.taxonomy.classes}
    return {clip.id for clip in before.clips.values() if not merged.isdisjoint(clip.labels)}


def _changed_class_counts(
    old_clips: Iterable[Clip], new_clips: Iterable[Clip]
) -> dict[str, ClassCounts]:
    before = _count_accepted_by_label(old_clips)
    after = _count_accepted_by_label(new_clips)
    return {
        label: ClassCounts(before[label], after[label])
        for label in sorted(before.keys() | after.keys())
        if before[label] != after[label]
    }


def _count_accepted_by_label(clips: Iterable[Clip]) -> Counter[str]:
    accepted = (clip for clip in clips if clip.status == "accepted")
    return Counter(label for clip in accepted for label in clip.labels)


def _held_out_changes(
    before: _Revision, after: _Revision, clips: Mapping[str, Clip], changed_ids: set[str]
) -> Iterator[HeldOutChange]:
    """Yield the changes to the held-out parts of every split.

    `clips` has the latest version of every clip of either revision, by id. `changed_ids` are those
    whose span or labels differ.
    """
    for split in sorted(before.parts.keys() | after.parts.keys()):
        old_parts = before.parts.get(split, {})
        new_parts = after.parts.get(split, {})
        for part in _HELD_OUT_PARTS:
            for clip_id, clip in clips.items():
                was_in_part = old_parts.get(clip_id) == part
                is_in_part = new_parts.get(clip_id) == part
                if was_in_part != is_in_part:
                    yield HeldOutChange(split, part, "joined" if is_in_part else "left", clip)
                elif is_in_part and clip_id in changed_ids:
                    yield HeldOutChange(split, part, "changed", clip)
