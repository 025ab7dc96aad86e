"""Turn the scan of a video into the spans that are worth proposing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from statistics import fmean

from vidi_tools.media.timing import TimeSpan
from vidi_tools.records.times import USUAL_LENGTH
from vidi_tools.spans.looks import MIN_RELEVANCE, Look
from vidi_tools.spans.scan import TOO_SHORT, Scan, ScannedShot
from vidi_tools.spans.shots import is_long_enough, promise, span_within

NO_INCIDENT = "no incident"
_MAX_GAP_SECONDS = 6  # An incident that is out of sight for no longer is still the same one.


@dataclass(frozen=True)
class Candidate:
    """A span that could become a clip."""

    span: TimeSpan
    merit: float  # Among the candidates of one video, a higher one is better.
    scores: list[float] = field(default_factory=list)  # of each class, if a model has judged it


@dataclass(frozen=True)
class Choice:
    """The candidates of a video, the best first, and the count of its other shots by reason."""

    candidates: list[Candidate]
    dropped: Counter[str]


def choose_usable_shots(scan: Scan) -> Choice:
    """Return a candidate for each usable shot, ranked by length, motion and detail."""
    usable, dropped = _sort_out(scan)
    candidates = [Candidate(span_within(each.shot), promise(each.shot)) for each in usable]
    return Choice(_best_first(candidates), dropped)


def choose_incidents(scan: Scan, min_relevance: float = MIN_RELEVANCE) -> Choice:
    """Return a candidate for each stretch of a shot in which the model saw what is sought."""
    usable, dropped = _sort_out(scan)
    candidates = []
    for each in usable:
        stretches = _relevant_stretches(each, min_relevance)
        candidates += [_candidate(each, stretch) for stretch in stretches]
        if not stretches:
            dropped[NO_INCIDENT] += 1
    return Choice(_best_first(candidates), dropped)


def _sort_out(scan: Scan) -> tuple[list[ScannedShot], Counter[str]]:
    """Return the usable shots, and the count of the others by reason."""
    usable = []
    dropped = Counter[str]()
    for each in scan.shots:
        if not is_long_enough(each.shot):
            dropped[TOO_SHORT] += 1
        elif each.defect:
            dropped[each.defect] += 1
        else:
            usable.append(each)
    return usable, dropped


def _best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: candidate.merit, reverse=True)


def _relevant_stretches(scanned: ScannedShot, min_relevance: float) -> list[TimeSpan]:
    """Return the stretches of a shot whose looks are relevant, joined across short gaps."""
    looks = scanned.looks
    # Each look stands for the time that is nearer to it than to any other.
    midpoints = [(before.time + after.time) / 2 for before, after in pairwise(looks)]
    bounds = [scanned.shot.start, *midpoints, scanned.shot.end]
    stretches: list[TimeSpan] = []
    for is_relevant, run in groupby(
        range(len(looks)), key=lambda number: looks[number].relevance >= min_relevance
    ):
        if not is_relevant:
            continue
        numbers = list(run)
        start = bounds[numbers[0]]
        if stretches and start - stretches[-1].end <= _MAX_GAP_SECONDS:
            start = stretches.pop().start
        stretches.append(TimeSpan(start, bounds[numbers[-1] + 1]))
    return stretches


def _candidate(scanned: ScannedShot, stretch: TimeSpan) -> Candidate:
    """Return the candidate for a stretch. One that is too long gives its most relevant minute."""
    looks = _looks_within(stretch, scanned.looks)
    if stretch.end - stretch.start > USUAL_LENGTH.longest:
        stretch = _best_minute(stretch, looks)
        looks = _looks_within(stretch, looks) or looks
    scores = [fmean(column) for column in zip(*(look.scores for look in looks), strict=True)]
    return Candidate(span_within(scanned.shot, stretch), _mean_relevance(looks), scores)


def _best_minute(stretch: TimeSpan, looks: Sequence[Look]) -> TimeSpan:
    """Return the most relevant minute of a stretch: the first, unless a later one is better."""
    length = USUAL_LENGTH.longest
    starts = range(int(stretch.end - stretch.start - length) + 1)[:: int(length) // 4]
    minutes = [TimeSpan(stretch.start + start, stretch.start + start + length) for start in starts]
    return max(minutes, key=lambda minute: round(_mean_relevance(_looks_within(minute, looks)), 1))


def _looks_within(span: TimeSpan, looks: Sequence[Look]) -> list[Look]:
    return [look for look in looks if span.start <= look.time <= span.end]


def _mean_relevance(looks: Sequence[Look]) -> float:
    return fmean(look.relevance for look in looks) if looks else 0.0
