"""Suggest labels for the clips on disk, or rank those clips by their similarity to a text.

numpy and the models are imported late, so that a missing `models` extra gives a clear error.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from vidi_tools import extras, models
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.local.content import content_keys
from vidi_tools.corpus.local.suggestions import Suggestion, store_suggestions
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.taxonomy import NEGATIVE

if TYPE_CHECKING:
    from vidi_tools.models.siglip import Siglip, Vectors

_SCORE_DECIMALS = 4


@dataclass(frozen=True)
class Suggested:
    """A clip, and the classes that the model suggests for it."""

    clip: Clip
    suggestion: Suggestion


@dataclass(frozen=True)
class DoubtedClip:
    """An accepted clip whose labels disagree with the model's suggestion."""

    suggested: Suggested
    kind: str  # `wrong` or `incomplete`
    strength: float  # From 0 to 1.


class TextMatch(NamedTuple):
    """A clip, and the cosine similarity of its embedding to that of a text."""

    clip: Clip
    score: float


class _EmbeddedClips(NamedTuple):
    """Clips with their content keys and embeddings in the same order, and the encoder."""

    encoder: Siglip
    clips: list[Clip]
    contents: list[str]
    embeddings: Vectors


def suggest(
    corpus: Corpus,
    weights: str | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> list[Suggested]:
    """Rank the classes for each accepted or proposed clip on disk, and store those suggestions.

    The model learns from the labels of accepted clips, but scores each of those clips without the
    labels of its own group. No label is changed. `weights` is a SigLIP model's name on the Hugging
    Face Hub, or its folder. Raise VidiError without the `models` extra, or if no clip is on disk.
    """
    encoder, clips, contents, embeddings = _embed_clips_on_disk(corpus, weights, device, progress)
    import numpy as np

    from vidi_tools.corpus.local.frame_scores import store_prototypes
    from vidi_tools.models.head import ClassifierHead

    classes = [*corpus.taxonomy.classes, NEGATIVE]
    targets = np.array([_target_row(clip, classes) for clip in clips])
    group_of_video = find_groups(corpus.clips(), corpus.rows(Pair))
    groups = [group_of_video[clip.video] for clip in clips]
    head = ClassifierHead.zero_shot(encoder, corpus.taxonomy, classes)
    scores = head.cross_validated_scores(embeddings, targets, groups)

    labelled_count = targets.any(axis=1).sum()
    model_name = f"{Path(encoder.weights.name).name}, {labelled_count} labelled clips"
    results = [
        Suggested(clip, Suggestion(model_name, _rank_classes(classes, clip_scores), content))
        for clip, content, clip_scores in zip(clips, contents, scores, strict=True)
    ]
    store_prototypes(
        encoder.frame_cache(models.SIGLIP_FRAMES),
        head.scaled_prototypes.numpy(),
        [classes[number] for number in head.owners.tolist()],
    )
    store_suggestions(corpus, {result.clip.media_key: result.suggestion for result in results})
    return results


def _target_row(clip: Clip, classes: Sequence[str]) -> list[bool]:
    """Return whether the clip has each class. Only an accepted clip's labels count."""
    labels = clip.labels if clip.status == "accepted" else ()
    return [name in labels for name in classes]


def _rank_classes(classes: Sequence[str], scores: Vectors) -> dict[str, float]:
    """Return each class's rounded score, the highest first."""
    ranking: list[int] = (-scores).argsort().tolist()
    return {classes[number]: round(float(scores[number]), _SCORE_DECIMALS) for number in ranking}


def audit_labels(results: Iterable[Suggested]) -> list[DoubtedClip]:
    """Return the accepted clips whose labels the model doubts, the strongest doubt first.

    `results` is what `suggest` returned.
    """
    doubted = []
    for result in results:
        if result.clip.status != "accepted":
            continue
        if doubt := result.suggestion.doubt(result.clip.labels):
            doubted.append(DoubtedClip(result, doubt.kind, doubt.score))
    return sorted(doubted, key=lambda doubted_clip: doubted_clip.strength, reverse=True)


def find(
    corpus: Corpus,
    text: str,
    weights: str | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> list[TextMatch]:
    """Return every accepted or proposed clip on disk with its similarity to `text`, the best first.

    Raise VidiError without the `models` extra, or if no clip is on disk.
    """
    embedded = _embed_clips_on_disk(corpus, weights, device, progress)
    (text_embedding,) = embedded.encoder.embed_texts([text])
    similarities = (embedded.embeddings @ text_embedding).tolist()
    matches = [
        TextMatch(clip, score) for clip, score in zip(embedded.clips, similarities, strict=True)
    ]
    return sorted(matches, key=lambda match: match.score, reverse=True)


def _embed_clips_on_disk(
    corpus: Corpus, weights: str | None, device: str | None, progress: Progress | None
) -> _EmbeddedClips:
    """Embed the clips that are on disk and not rejected, one for each distinct source and span."""
    extras.require("models", "SigLIP 2")
    clips = [clip for clip in corpus.clips() if clip.status != "rejected"]
    clips.sort(key=lambda clip: clip.sort_key)
    files = files_on_disk(corpus, clips)
    if not files:
        raise VidiError("no clip is on disk. Run `vidi fetch` first.")
    from vidi_tools.models.caching import KeyedFile
    from vidi_tools.models.siglip import Siglip

    encoder = Siglip(corpus.root, weights or models.SIGLIP, device)
    clips_by_key = {clip.media_key: clip for clip in clips if clip.id in files}
    clips = list(clips_by_key.values())
    contents = content_keys(corpus, files)
    keyed_files = [KeyedFile(contents[clip.id], files[clip.id]) for clip in clips]
    embeddings = encoder.clips(keyed_files, models.SIGLIP_FRAMES, progress or Progress())
    return _EmbeddedClips(encoder, clips, [file.content for file in keyed_files], embeddings)
