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
from vidi_tools.review.media import media_address
from vidi_tools.review.messages import BlindClipView, ClipView, PairView, SecondVerdictView

_SUGGESTIONS_SHOWN = 5


def blind_clip_views(corpus: Corpus, clips: Sequence[Clip]) -> dict[str, BlindClipView]:
    """Return each clip's media and suggestions, but none of its labels, by clip id."""
    folder = corpus.root / CLIPS_FOLDER
    addresses = {clip.id: media_address(folder / clip_file_name(clip)) for clip in clips}
    missing = {clip.id: clip for clip in clips if addresses[clip.id] is None}
    failures = fetch_failures(corpus, missing.values()) if missing else {}
    stored = stored_suggestions(corpus, [clip.media_key for clip in clips])
    suggestions = current_suggestions(corpus, clips, stored)
    views = {}
    for clip in clips:
        suggestion = suggestions.get(clip.id)
        ranked_classes = list(suggestion.scores.items()) if suggestion else []
        views[clip.id] = BlindClipView(
            id=clip.id,
            start=clip.start,
            end=clip.end,
            version=clip.version,
            media=addresses[clip.id],
            failure=failures.get(clip.id),
            suggestions=ranked_classes[:_SUGGESTIONS_SHOWN],
            labels=[],
        )
    return views


def clip_views(corpus: Corpus, clips: Sequence[Clip]) -> dict[str, ClipView]:
    """Return everything that the page shows of each clip in a first pass, by clip id."""
    sources = corpus.sources([clip.video for clip in clips])
    blind_views = blind_clip_views(corpus, clips)
    return {
        clip.id: _unblind(blind_views[clip.id], clip, sources.get(clip.video)) for clip in clips
    }


def _unblind(view: BlindClipView, clip: Clip, source: Source | None) -> ClipView:
    """Return the blind view of a clip with its verdict and its origin added."""
    title = source.title if source else ""
    return {
        **view,
        "labels": list(clip.labels),
        "status": clip.status,
        "query": clip.query,
        "lang": clip.lang,
        "reviewer": clip.reviewer,
        "title": title or short_name(clip.video),
        "channel": source.channel if source else None,
        "link": link_to(clip.video, clip.start),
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
