"""Turn the corpus's records into the messages that the review page shows."""

from collections.abc import Sequence

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name, fetch_failures
from vidi_tools.corpus.local.suggestions import current_suggestions, stored_suggestions
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.reviews import Review
from vidi_tools.records.sources import Source
from vidi_tools.records.videos import link_to, short_name
from vidi_tools.review.decisions import clip_version
from vidi_tools.review.media import media_address
from vidi_tools.review.messages import BlindClipView, ClipView, PairView, SecondVerdictView
from vidi_tools.review.second_pass import blind_version, own_reviews

_SUGGESTIONS_SHOWN = 5
_NOT_FETCHED = "it is not on disk until you run vidi fetch"


def blind_clip_views(
    corpus: Corpus, clips: Sequence[Clip], reviewer: str
) -> dict[str, BlindClipView]:
    """Return each clip's media with the reviewer's own second verdict, and no other, by clip id."""
    reviews = own_reviews(corpus, reviewer, [clip.id for clip in clips])
    views = _media_views(corpus, clips)
    for clip in clips:
        view = views[clip.id]
        review = reviews.get(clip.id)
        view["version"] = blind_version(clip, review)
        if review:
            view["status"] = review.status
            view["labels"] = list(review.labels)
            view["reviewer"] = review.reviewer
    return views


def clip_views(corpus: Corpus, clips: Sequence[Clip]) -> dict[str, ClipView]:
    """Return everything that the page shows of each clip in a first pass, by clip id."""
    sources = corpus.sources([clip.video for clip in clips])
    stored = stored_suggestions(corpus, [clip.media_key for clip in clips])
    suggestions = current_suggestions(corpus, clips, stored)
    views = _media_views(corpus, clips)
    for clip_id, suggestion in suggestions.items():
        views[clip_id]["suggestions"] = list(suggestion.scores.items())[:_SUGGESTIONS_SHOWN]
    return {clip.id: _unblind(views[clip.id], clip, sources.get(clip.video)) for clip in clips}


def _media_views(corpus: Corpus, clips: Sequence[Clip]) -> dict[str, BlindClipView]:
    """Return views that hold only each clip's times and file, by clip id."""
    folder = corpus.root / CLIPS_FOLDER
    addresses = {clip.id: media_address(folder / clip_file_name(clip)) for clip in clips}
    missing = [clip for clip in clips if addresses[clip.id] is None]
    failures = fetch_failures(corpus, missing) if missing else {}
    return {
        clip.id: BlindClipView(
            id=clip.id,
            start=clip.start,
            end=clip.end,
            version="",
            media=addresses[clip.id],
            failure=None if addresses[clip.id] else failures.get(clip.id, _NOT_FETCHED),
            notice="",
            suggestions=[],
            status=None,
            labels=[],
            reviewer="",
        )
        for clip in clips
    }


def _unblind(view: BlindClipView, clip: Clip, source: Source | None) -> ClipView:
    """Return the blind view of a clip with its verdict and its origin added."""
    title = source.title if source else ""
    return {
        **view,
        "version": clip_version(clip),
        "labels": list(clip.labels),
        "status": clip.status,
        "query": clip.query,
        "lang": clip.lang,
        "reviewer": clip.reviewer,
        "title": title or short_name(clip.video),
        "channel": source.channel if source else None,
        "link": link_to(clip.video, clip.start),
        "prediction": None,
    }


def pair_view(pair: Pair) -> PairView:
    return PairView(
        a=pair.a,
        b=pair.b,
        score=pair.score,
        offset=pair.offset,
        kind=pair.kind,
        verdict=pair.verdict,
        reviewer=pair.reviewer,
    )


def second_verdict_view(review: Review) -> SecondVerdictView:
    return SecondVerdictView(
        id=review.id,
        reviewer=review.reviewer,
        status=review.status,
        labels=list(review.labels),
        first_reviewer=review.first_reviewer,
        first_status=review.first_status,
        first_labels=list(review.first_labels),
    )
