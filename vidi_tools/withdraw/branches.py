"""Find the clips that a corpus has on its other git branches, which share its clips/ folder."""

from collections import defaultdict
from collections.abc import Set
from pathlib import Path

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.git import annotations_at, git
from vidi_tools.corpus.store.tables import is_table_file
from vidi_tools.records.clips import Clip


def branches_needing(root: Path, media_keys: Set[str]) -> dict[str, list[str]]:
    """Return the other branches, tags and stash that use each of some files, by media key."""
    needed_by: dict[str, list[str]] = defaultdict(list)
    snapshot = None
    for names in _other_refs(root) if media_keys else ():
        files = {
            name: content
            for name, content in annotations_at(root, names[0]).items()
            if name == layout.TAXONOMY or is_table_file(Clip, name)
        }
        snapshot = Snapshot(files, like=snapshot)
        used = {clip.media_key for clip in snapshot.rows(Clip) if clip.status != "rejected"}
        for key in used & media_keys:
            needed_by[key] += [name.split("/", 2)[-1] for name in names]
    return needed_by


def _other_refs(root: Path) -> list[list[str]]:
    """Return the refs other than this branch and its upstream, grouped by their clips."""
    own = {
        name
        for revision in ("HEAD", "@{upstream}")
        for name in _lines(git(root, "rev-parse", "--symbolic-full-name", revision))
    }
    by_tree = defaultdict(list)
    direct_refs = "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)"
    for name in _lines(git(root, "for-each-ref", direct_refs)):
        if name not in own and (tree := git(root, "rev-parse", f"{name}:./annotations/clips")):
            by_tree[tree].append(name)
    return list(by_tree.values())


def _lines(output: bytes | None) -> list[str]:
    return (output or b"").decode(errors="replace").split()
