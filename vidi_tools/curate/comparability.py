"""Say whether the scores measured on two revisions of a corpus can be compared, and if not why."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.identity import split_test_id
from vidi_tools.corpus.splits.leaks import find_leaks
from vidi_tools.corpus.splits.parts import parts_by_unit, rows_of_split, withdrawn_from
from vidi_tools.corpus.splits.patches import list_held_out_patches
from vidi_tools.corpus.splits.settings import FOLD_PREFIX, TEST
from vidi_tools.records.pairs import Pair
from vidi_tools.records.patches import Patch
from vidi_tools.records.splits import FrozenClip, Placement


@dataclass(frozen=True)
class Comparability:
    """Whether the scores on one split can be compared between two revisions.

    Attributes:
        split: The name of the split.
        old_test_id: Its `test_id` in the old revision, or None if it has no test clip there.
        new_test_id: The same in the new revision.
        obstacles: Why the scores cannot be compared. It is empty if they can.
        remarks: What differs without standing in the way, such as the training clips.
    """

    split: str
    old_test_id: str | None
    new_test_id: str | None
    obstacles: list[str]
    remarks: list[str]

    @property
    def is_comparable(self) -> bool:
        return not self.obstacles


class _SplitAtRevision:
    """One split in one revision. Its clips are known by source and span, as in `test_id`."""

    def __init__(self, snapshot: Snapshot, name: str, renamed: Mapping[str, str]) -> None:
        self._parts = snapshot.parts.get(name, {})
        self._clips = [snapshot.clips[clip_id] for clip_id in self._parts]
        withdrawn = withdrawn_from(name, snapshot.rows(FrozenClip))
        self.test_id = split_test_id(self._clips, self._parts, withdrawn=withdrawn)
        self.withdrawn_keys = {row.media_key for row in withdrawn}
        self.labels: dict[str, dict[str, frozenset[str]]] = {}  # by part, and then by media key
        for clip in self._clips:
            labels = frozenset(renamed.get(label, label) for label in clip.labels)
            self.labels.setdefault(self._parts[clip.id], {})[clip.media_key] = labels
        units = parts_by_unit(rows_of_split(name, snapshot.rows(Placement)))
        patches = [patch for patch in snapshot.rows(Patch) if patch.labels]
        self.sequences = list_held_out_patches(patches, units)

    @property
    def is_scored(self) -> bool:
        return bool(self.sequences) or any(map(_is_scored, self.labels))

    def leaked(self, groups: Mapping[str, str]) -> set[str]:
        """Return the media keys of the scored clips whose group is also in another part."""
        leaks = find_leaks((groups[clip.video], self._parts[clip.id]) for clip in self._clips)
        in_leaks = (clip for clip in self._clips if groups[clip.video] in leaks)
        return {clip.media_key for clip in in_leaks if _is_scored(self._parts[clip.id])}


def compare_splits(
    before: Snapshot, after: Snapshot, renamed: Mapping[str, str]
) -> Iterator[Comparability]:
    """Yield the verdict on each split that has something to score in either revision.

    `renamed` has the new name of each class that was renamed or merged.
    """
    names = sorted(before.parts.keys() | after.parts.keys())
    if not names:
        return
    groups = _groups_as_known_now(before, after)
    for name in names:
        old = _SplitAtRevision(before, name, _without_merges(renamed, before))
        new = _SplitAtRevision(after, name, renamed={})
        if old.is_scored or new.is_scored:
            obstacles = list(_obstacles(old, new, groups))
            remarks = [] if obstacles else list(_remarks(old, new))
            yield Comparability(name, old.test_id, new.test_id, obstacles, remarks)


def _is_scored(part: str) -> bool:
    return part == TEST or part.startswith(FOLD_PREFIX)


def _groups_as_known_now(before: Snapshot, after: Snapshot) -> dict[str, str]:
    """Return the groups of both revisions' sources. A copy that was found later leaked before."""
    removed = [clip for clip in before.clips.values() if clip.id not in after.clips]
    pairs = {pair.key: pair for snapshot in (before, after) for pair in snapshot.rows(Pair)}
    return before.groups | find_groups([*removed, *after.clips.values()], list(pairs.values()))


def _without_merges(renamed: Mapping[str, str], before: Snapshot) -> dict[str, str]:
    """Return the renamings that change no score, because the class stayed apart from all others."""
    classes_by_name = Counter(renamed.get(name, name) for name in before.taxonomy.classes)
    return {old: new for old, new in renamed.items() if classes_by_name[new] == 1}


def _obstacles(
    old: _SplitAtRevision, new: _SplitAtRevision, groups: Mapping[str, str]
) -> Iterator[str]:
    if not old.is_scored or not new.is_scored:
        yield f"the {'new' if old.is_scored else 'old'} revision has no test set of this name"
        return
    for part in sorted(filter(_is_scored, old.labels.keys() | new.labels.keys())):
        if change := _describe_change(old, new, part):
            yield f"{part}: {change}"
    if old.sequences != new.sequences:
        yield "the held-out satellite sequences, or their dates or labels, differ"
    old_leaked = old.leaked(groups)
    new_leaked = new.leaked(groups)
    if old_leaked != new_leaked:
        yield (
            f"test clips whose video or its copy is also in another part: {len(old_leaked):,} "
            f"in the old revision, {len(new_leaked):,} in the new"
        )


def _remarks(old: _SplitAtRevision, new: _SplitAtRevision) -> Iterator[str]:
    if old.test_id != new.test_id:
        yield "the test id differs only because a class was renamed"
    for part in sorted(old.labels.keys() | new.labels.keys()):
        if change := _describe_change(old, new, part):
            yield f"{part}: {change}"


def _describe_change(old: _SplitAtRevision, new: _SplitAtRevision, part: str) -> str:
    """Return how a part's clips differ, such as `2 clips left`, or "" if they do not.

    A retimed clip has left, and another has joined.
    """
    before = old.labels.get(part, {})
    after = new.labels.get(part, {})
    gone = before.keys() - after.keys()
    counts = {
        "withdrawn": len(gone & new.withdrawn_keys),
        "left": len(gone - new.withdrawn_keys),
        "joined": len(after.keys() - before.keys()),
        "relabelled": sum(before[key] != after[key] for key in before.keys() & after.keys()),
    }
    phrases = (
        f"{count:,} {'clip' if count == 1 else 'clips'} {change}"
        for change, count in counts.items()
        if count
    )
    return ", ".join(phrases)
