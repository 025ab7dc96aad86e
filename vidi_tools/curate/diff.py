"""What changed in the annotations between two git revisions."""

from collections import Counter
from dataclasses import dataclass

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.store import git
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip

type Versions = tuple[Clip, Clip]  # before and after


@dataclass(frozen=True)
class HeldOutChange:
    """A clip that joined or left validation or test, or changed within it."""

    split: str
    part: str
    change: str  # joined, left or changed
    clip: Clip


@dataclass(frozen=True)
class Diff:
    """A clip may be in several of the lists."""

    added: list[Clip]
    removed: list[Clip]
    retimed: list[Versions]
    relabelled: list[Versions]
    reviewed: list[Versions]  # its status changed
    renamed: dict[str, str]  # classes that another has become or taken in
    classes: dict[str, tuple[int, int]]  # accepted clips before and after, where they differ
    held_out: list[HeldOutChange]


def diff(corpus: Corpus, old: str, new: str | None = None) -> Diff:
    """Compare revision `old` with `new`, or with the files on disk. `A..B` and `A...B` work too."""
    if new is None and ".." in old:
        first, dots, last = old.partition("..." if "..." in old else "..")
        old, new = (git.commit_of(corpus.root, end or "HEAD") for end in (first, last))
        if dots == "...":
            old = (git.git(corpus.root, "merge-base", old, new) or b"").decode().strip() or old
    before = _snapshot(corpus, old, after := _snapshot(corpus, new, None))
    renamed = {
        name: successor
        for name in before.taxonomy.classes
        if (successor := after.taxonomy.find(name)) not in (None, name) and successor
    }
    was = {
        clip.id: clip.replace(labels=tuple(sorted({renamed.get(c, c) for c in clip.labels})))
        if renamed
        else clip
        for clip in sorted(before.clips.values(), key=lambda clip: clip.order)
    }
    now = {clip.id: clip for clip in sorted(after.clips.values(), key=lambda clip: clip.order)}
    both = [(was[clip.id], clip) for clip in now.values() if clip.id in was]
    counts = [
        Counter(label for c in clips.values() if c.status == "accepted" for label in c.labels)
        for clips in (was, now)
    ]
    merged = {name for name in renamed if renamed[name] in before.taxonomy.classes}
    held_out = []
    for split in sorted(before.parts.keys() | after.parts.keys()):
        old_parts, new_parts = before.parts.get(split, {}), after.parts.get(split, {})
        for part in "test", "val":
            for clip_id, clip in (was | now).items():
                sides = old_parts.get(clip_id) == part, new_parts.get(clip_id) == part
                if all(sides) and _differs(before.clips[clip_id], was[clip_id], clip, merged):
                    held_out.append(HeldOutChange(split, part, "changed", clip))
                elif any(sides) and not all(sides):
                    held_out.append(
                        HeldOutChange(split, part, "left" if sides[0] else "joined", clip)
                    )
    return Diff(
        added=[clip for clip in now.values() if clip.id not in was],
        removed=[clip for clip in was.values() if clip.id not in now],
        retimed=[(a, b) for a, b in both if a.span != b.span],
        relabelled=[(a, b) for a, b in both if a.labels != b.labels],
        reviewed=[(a, b) for a, b in both if a.status != b.status],
        renamed=renamed,
        classes={
            label: (counts[0][label], counts[1][label])
            for label in sorted(counts[0] | counts[1])
            if counts[0][label] != counts[1][label]
        },
        held_out=held_out,
    )


def _differs(old: Clip, renamed: Clip, new: Clip, merged: set[str]) -> bool:
    """A new name for its class changes no clip, but a merge of its class does."""
    return (renamed.span, renamed.labels) != (new.span, new.labels) or bool(merged & {*old.labels})


def _snapshot(corpus: Corpus, revision: str | None, like: Snapshot | None) -> Snapshot:
    if revision is None:
        snapshot = Snapshot.of_folder(corpus.root)
    else:
        snapshot = Snapshot(
            git.annotations_at(corpus.root, git.commit_of(corpus.root, revision)), like
        )
    # A row that cannot be read would pass for one that was removed.
    for fault in snapshot.faults:
        file = f"{revision}:{fault.file}" if revision else fault.file
        raise InvalidError(fault.rule, fault.message, file, fault.line)
    return snapshot
