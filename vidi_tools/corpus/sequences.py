"""The folder of each patch, under sequences/: a GeoTIFF and a STAC item for each scene."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from vidi_tools.corpus.splits import TRAIN, rows_of
from vidi_tools.corpus.store import Corpus
from vidi_tools.errors import VidiError
from vidi_tools.records.patches import Patch
from vidi_tools.records.rows import Placement

SEQUENCES = "sequences"
MASK = "flood.tif"  # 1 is flood, 0 is dry, and 255 was not mapped
STAMP = "%Y%m%dT%H%M"


@dataclass(frozen=True)
class Scene:
    """One acquisition of a patch. The shares run from 0 to 1."""

    path: Path
    time: datetime
    cloud: float  # of the pixels that have data
    black: float


def folder_of(root: Path, patch: Patch) -> Path:
    """Where a patch's files are."""
    return root / SEQUENCES / patch.id


def scenes_of(root: Path, patch: Patch) -> list[Scene]:
    """The scenes that are on disk and whole, in time order."""
    scenes = []
    for item in sorted(folder_of(root, patch).glob("[0-9]*.json")):
        facts, path = json.loads(item.read_bytes())["properties"], item.with_suffix(".tif")
        if path.exists() and path.stat().st_size == facts["vidi:bytes"]:
            time = datetime.fromisoformat(facts["datetime"])
            scenes.append(Scene(path, time, facts["vidi:cloud"], facts["vidi:black"]))
    return scenes


def placed_patches(corpus: Corpus, split: str) -> dict[str, str]:
    """The part of each labelled patch that has one, unless the split leaks."""
    units = {row.unit: row.part for row in rows_of(split, corpus.rows(Placement))}
    if leaking_patches(patches := corpus.rows(Patch), units):
        raise VidiError(f"the sequences of the split {split!r} leak. Run `vidi split` to mend it.")
    return {patch.id: units[patch.id] for patch in patches if patch.labels and patch.id in units}


def leaking_patches(patches: Sequence[Patch], parts: Mapping[str, str]) -> list[Patch]:
    """The held-out patches whose event is in another part; or, of a lone event, that touch one."""
    by_event = defaultdict(list)
    for patch in patches:
        if patch.labels:
            by_event[patch.event].append(patch)
    return [
        patch
        for members in by_event.values()
        for patch in members
        if parts.get(patch.id, TRAIN) != TRAIN
        and _meets(
            patch,
            (p for p in members if parts.get(p.id, parts[patch.id]) != parts[patch.id]),
            len(by_event),
        )
    ]


def _meets(patch: Patch, others: Iterable[Patch], events: int) -> bool:
    return any(events > 1 or patch.touches(other) for other in others)
