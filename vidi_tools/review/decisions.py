"""Work out how each kind of first-pass decision changes the rows, or refuse it.

A decision names the version of what the reviewer saw, and is refused if that has changed since.
"""

from collections.abc import Sequence

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.errors import StaleError, UsageError
from vidi_tools.records.cells import parse_labels
from vidi_tools.records.clips import Clip, check_labels
from vidi_tools.records.pairs import Pair, Verdict
from vidi_tools.records.reviewers import reviewer_key
from vidi_tools.records.reviews import Review
from vidi_tools.records.times import check_span, parse_time
from vidi_tools.review.audits import audit_changes
from vidi_tools.review.history import RowChange
from vidi_tools.review.messages import ClipVerdict, Retiming


def clip_version(clip: Clip) -> str:
    """Return a text that changes whenever a clip is changed, or is judged by someone else."""
    return f"{clip.version} {reviewer_key(clip.reviewer)}"


def verdict_changes(corpus: Corpus, reviewer: str, verdict: ClipVerdict) -> list[RowChange]:
    """Return the changes that judge a clip, and that settle the disputes shown beside it."""
    clip = _clip_as_seen(corpus, verdict)
    labels = clip.labels  # Those of a rejected clip are not the reviewer's to vouch for.
    judged = _with_span(clip, verdict.start, verdict.end)
    if verdict.status == "accepted":
        _require_file(corpus, clip)
        labels = accepted_labels(corpus, verdict)
        if _reaches_outside(judged, clip):
            raise UsageError("widen the clip first, and look at what that adds.")
    judged = judged.replace(status=verdict.status, labels=labels, reviewer=reviewer)
    reviews = corpus.rows(Review, [clip.id], "id") if verdict.settles else []
    settlements = [
        RowChange(review, review.replace(settled_by=reviewer))
        for review in reviews
        if review.reviewer in verdict.settles and review.is_disputed(clip)
    ]
    return [RowChange(clip, judged), *settlements, *audit_changes(corpus, clip, judged)]


def retiming_changes(corpus: Corpus, retiming: Retiming) -> list[RowChange]:
    """Return the change that gives a clip other times, which stop at the end of its video."""
    clip = _clip_as_seen(corpus, retiming)
    _require_file(corpus, clip)
    end = retiming.end
    source = corpus.sources([clip.video]).get(clip.video)
    if source and source.duration and clip.end and end:
        end = min(end, max(source.duration, clip.end))
    retimed = _with_span(clip, retiming.start, end)
    if retimed.span == clip.span:
        raise UsageError("The video goes no further.")
    return [RowChange(clip, retimed)]


def pair_changes(
    corpus: Corpus, reviewer: str, ids: Sequence[str], seen: Verdict, verdict: Verdict
) -> list[RowChange]:
    """Return the change that judges a pair, unless its verdict is no longer the one `seen`."""
    pair = find_pair(corpus, ids)
    if pair is None or pair.verdict != seen:
        raise StaleError("This pair")
    return [RowChange(pair, pair.replace(verdict=verdict, reviewer=reviewer))]


def find_pair(corpus: Corpus, ids: Sequence[str]) -> Pair | None:
    key = " ".join(sorted(ids))  # as `Pair.key` spells it
    return next(iter(corpus.rows(Pair, [key])), None)


def accepted_labels(corpus: Corpus, verdict: ClipVerdict) -> tuple[str, ...]:
    """Return the classes that a verdict names. Raise if a clip cannot be accepted with them."""
    labels = parse_labels(corpus.taxonomy, ";".join(verdict.labels))
    check_labels(labels)
    if not labels:
        raise UsageError("an accepted clip needs a label.")
    return tuple(sorted(labels))


def _clip_as_seen(corpus: Corpus, seen: Retiming) -> Clip:
    clip = next(iter(corpus.rows(Clip, [seen.id])), None)
    if clip is None or clip_version(clip) != seen.version:
        raise StaleError(f"Clip {seen.id}")
    return clip


def _require_file(corpus: Corpus, clip: Clip) -> None:
    if not files_on_disk(corpus, [clip]):
        raise UsageError(f"clip {clip.id} has no file to look at. `vidi fetch` gets it.")


def _with_span(clip: Clip, start: float | None, end: float | None) -> Clip:
    """Return a clip with other times, rounded as they are stored."""
    if start is None or end is None:
        return clip
    stored_start = parse_time(f"{start:f}")
    stored_end = parse_time(f"{end:f}")
    check_span(stored_start, stored_end)
    return clip.replace(start=stored_start, end=stored_end)


def _reaches_outside(inner: Clip, outer: Clip) -> bool:
    return (inner.start or 0) < (outer.start or 0) or (inner.end or 0) > (outer.end or 0)
