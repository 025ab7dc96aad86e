"""Find timed incidents in a long video, with a finished run."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from vidi_tools.bench.metrics import Array
from vidi_tools.bench.pictures import draw_timeline
from vidi_tools.bench.trained import Trained
from vidi_tools.bench.windows import Span, cut_windows, spans_of
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.settings import remember_folders
from vidi_tools.corpus.store.new_clips import new_clip
from vidi_tools.errors import UsageError
from vidi_tools.jobs import Progress
from vidi_tools.media.probe import probe
from vidi_tools.records.clips import Clip
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.records.times import USUAL_LENGTH, floor_time
from vidi_tools.records.videos import local_hash, local_video
from vidi_tools.sources.local import content_hash

_AT_ONCE = 60  # windows on disk


@dataclass(frozen=True)
class Incident:
    """Windows in a row that pass a class's threshold, and their best score."""

    label: str
    start: float
    end: float
    score: float


@dataclass(frozen=True)
class Detection:
    """What a video shows, in time order."""

    incidents: list[Incident]
    picture: Path
    proposed: int


def detect(
    corpus: Corpus,
    name: Path | str,
    video: Path | str,
    *,
    propose: bool = False,
    picture: Path | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> Detection:
    """Score each window of 5 s. With `propose`, what is found is added for review."""
    model, path, progress = (
        Trained(corpus.root, name, device),
        Path(video).resolve(),
        progress or Progress(),
    )
    if (media := probe(path)).is_image:
        raise UsageError(f"{video} is an image. Use `vidi predict`.")
    source, spans = local_video(content_hash(path), path.name), spans_of(media.duration)
    progress.start("detecting", len(spans), "window")
    found = []
    for first in range(0, len(spans), _AT_ONCE):
        with tempfile.TemporaryDirectory(dir=model.run.folder) as folder:
            windows = cut_windows(path, source, spans[first : first + _AT_ONCE], Path(folder))
            found.append(model.scores(windows, in_the_wild=True))
        progress.advance(len(found[-1]))
    scores, levels = np.vstack(found), np.array(model.thresholds())
    incidents = [
        incident
        for label, column, level in zip(model.classes, scores.T, levels, strict=True)
        if label != NEGATIVE
        for incident in _stretches(label, spans, column, level)
    ]
    incidents.sort(key=lambda incident: (incident.start, incident.label))
    picture = picture or model.run.folder / f"{path.stem}.timeline.png"
    draw_timeline(spans, model.classes, scores, levels, picture)
    return Detection(
        incidents, picture, _propose(corpus, path, source, incidents) if propose else 0
    )


def _stretches(label: str, spans: Sequence[Span], scores: Array, level: float) -> list[Incident]:
    edges = np.flatnonzero(np.diff(np.r_[0, scores >= level, 0])).reshape(-1, 2)
    return [
        Incident(label, spans[a][0], spans[b - 1][1], round(float(scores[a:b].max()), 3))
        for a, b in edges.tolist()
    ]


def _propose(corpus: Corpus, path: Path, source: str, incidents: Sequence[Incident]) -> int:
    """A span that the corpus has, even as rejected, stays as it is."""
    labels: dict[Span, set[str]] = {}
    for each in incidents:
        pieces = int(np.ceil((each.end - each.start) / USUAL_LENGTH[1]))
        for span in pairwise(
            map(floor_time, np.linspace(each.start, each.end, pieces + 1).tolist())
        ):
            labels.setdefault(span, set()).update(filter(None, [corpus.taxonomy.find(each.label)]))
    with corpus.edit() as edit:
        # The file may have had another name.
        same = [c for c in edit.table(Clip).values() if local_hash(c.video) == local_hash(source)]
        source, known = same[0].video if same else source, {(c.start, c.end) for c in same}
        for span in sorted(labels.keys() - known):
            new_clip(
                edit, Clip.of(source, *span, labels=tuple(sorted(labels[span])), status="proposed")
            )
        remember_folders(edit, corpus.root, {path.parent})
    return len(labels.keys() - known)
