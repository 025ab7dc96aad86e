"""Find timed incidents in a long video, by scoring it in windows with a finished run."""

import math
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched, groupby, pairwise
from pathlib import Path

import numpy as np

from vidi_tools import extras
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.windows import cut_windows, window_spans
from vidi_tools.bench.evaluation.thresholds import DEFAULT_THRESHOLD, class_thresholds
from vidi_tools.bench.interface import SCORE_CEILINGS_NOTE
from vidi_tools.bench.runs.trained import TrainedRun
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.settings import remember_folders
from vidi_tools.errors import UsageError
from vidi_tools.jobs import Progress
from vidi_tools.media.probe import probe
from vidi_tools.media.timing import TimeSpan
from vidi_tools.records.clips import Clip
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.records.times import USUAL_LENGTH, floor_time
from vidi_tools.records.videos import local_video
from vidi_tools.sources.local import content_hash
from vidi_tools.spans.proposals import KnownFootage, store_proposals

_MAX_WINDOWS_ON_DISK = 60  # at one time


@dataclass(frozen=True)
class DetectedIncident:
    """A stretch of consecutive windows whose scores for one class reach its threshold."""

    label: str
    start: float  # in seconds
    end: float
    score: float  # the highest of its windows, from 0 to 1


@dataclass(frozen=True)
class Detection:
    """What was found in one video."""

    incidents: list[DetectedIncident]  # in the order of their starts
    picture: Path  # the plot of the scores over time
    proposed: int  # the number of clips that were added to the corpus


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
    """Score a video in windows of 5 s with the run `name`, and return the incidents that it shows.

    A timeline is drawn at `picture`, by default in the run's folder. With `propose`, the incidents
    are added to the corpus as proposed clips, for review.
    """
    extras.require("models", "`vidi detect`")
    from vidi_tools.bench.inference.timeline import save_timeline

    trained = TrainedRun(corpus.root, name, device)
    path = Path(video).resolve()
    media = probe(path)
    if media.is_image:
        raise UsageError(f"{video} is an image. Use `vidi predict`.")
    source = local_video(content_hash(path), path.name)
    spans = window_spans(media.duration)
    scores = _score_windows(trained, path, source, spans, progress or Progress())
    thresholds = _detection_thresholds(corpus, trained)

    incidents = []
    for column, label in enumerate(trained.classes):
        if label != NEGATIVE:
            incidents += _merge_windows(label, spans, scores[:, column], thresholds[column])
    incidents.sort(key=lambda incident: (incident.start, incident.label))

    picture = picture or trained.run.folder / f"{path.stem}.timeline.png"
    save_timeline(picture, spans, classes=trained.classes, scores=scores, thresholds=thresholds)
    proposed_count = _propose_clips(corpus, path, source, incidents) if propose else 0
    return Detection(incidents, picture, proposed_count)


def _score_windows(
    trained: TrainedRun, path: Path, source: str, spans: Sequence[TimeSpan], progress: Progress
) -> Array:
    """Return the scores of a video's windows, with the shape (windows, classes)."""
    progress.start("detecting", len(spans), "window")
    scores = []
    for batch in batched(spans, _MAX_WINDOWS_ON_DISK, strict=False):
        with tempfile.TemporaryDirectory(dir=trained.run.folder) as folder:
            windows = cut_windows(path, source, batch, Path(folder))
            scores.append(trained.open_set_scores(windows))
        progress.advance(len(batch))
    return np.vstack(scores)


def _detection_thresholds(corpus: Corpus, trained: TrainedRun) -> Array:
    """Return a threshold for each of the run's classes.

    It is the one with the best F1 on validation. For a class that validation cannot decide, it is
    half of the highest score that the model can be expected to give the class.
    """
    notes = trained.run.read_json("notes")
    ceilings = notes.get(SCORE_CEILINGS_NOTE, [1] * len(trained.record["classes"]))
    [thresholds] = trained.to_current_columns(DEFAULT_THRESHOLD * np.array([ceilings]))
    validation = trained.validation_predictions(corpus)
    for label, threshold in class_thresholds(validation).items():
        thresholds[trained.classes.index(label)] = threshold
    return np.asarray(thresholds)


def _merge_windows(
    label: str, spans: Sequence[TimeSpan], scores: Array, threshold: float
) -> list[DetectedIncident]:
    """Return an incident for each stretch of consecutive windows that reach the threshold."""
    incidents = []
    for is_detected, stretch in groupby(range(len(spans)), lambda row: scores[row] >= threshold):
        if is_detected:
            rows = list(stretch)
            best_score = round(float(scores[rows].max()), 3)
            incidents.append(
                DetectedIncident(label, spans[rows[0]].start, spans[rows[-1]].end, best_score)
            )
    return incidents


def _propose_clips(
    corpus: Corpus, path: Path, source: str, incidents: Sequence[DetectedIncident]
) -> int:
    """Add the incidents to the corpus as proposed clips, and return how many were new.

    Footage that a clip of the corpus covers is left out, even if that clip was rejected.
    """
    labels_of_span: dict[TimeSpan, set[str]] = defaultdict(set)
    for incident in incidents:
        label = corpus.taxonomy.find(incident.label)  # None if the class has since been deleted
        for span in _clip_spans(incident):
            labels_of_span[span].update([label] if label else [])

    known = KnownFootage(corpus.clips())
    video = known.name_of(source)
    proposals = [
        Clip.of(video, span.start, span.end, labels=tuple(sorted(labels)), status="proposed")
        for span, labels in sorted(labels_of_span.items())
    ]
    with corpus.edit() as edit:
        stored = store_proposals(edit, (clip for clip in proposals if not known.objection_to(clip)))
        remember_folders(edit, corpus.root, {path.parent})
    return len(stored)


def _clip_spans(incident: DetectedIncident) -> list[TimeSpan]:
    """Return the incident in the fewest equal pieces that are each short enough for a clip."""
    _, max_clip_seconds = USUAL_LENGTH
    piece_count = math.ceil((incident.end - incident.start) / max_clip_seconds)
    boundaries = np.linspace(incident.start, incident.end, piece_count + 1).tolist()
    return [TimeSpan(floor_time(start), floor_time(end)) for start, end in pairwise(boundaries)]
