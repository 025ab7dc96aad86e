"""Score every clip on disk, or rank them by a text."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from vidi_tools import extras, models
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.local.suggestions import Suggestion, store_suggestions
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.taxonomy import NEGATIVE

if TYPE_CHECKING:
    from vidi_tools.models.siglip import Siglip, Vectors


@dataclass(frozen=True)
class Suggested:
    """A clip with its suggestion."""

    clip: Clip
    suggestion: Suggestion


def suggest(
    corpus: Corpus,
    weights: str | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> list[Suggested]:
    """Rank the classes for each clip, and store that. No accepted clip has seen its own group."""
    encoder, clips, vectors = _embed(corpus, weights, device, progress)
    import numpy as np

    from vidi_tools.models.head import ClassifierHead

    classes, groups = (
        [*corpus.taxonomy.classes, NEGATIVE],
        find_groups(corpus.clips(), corpus.rows(Pair)),
    )
    truth = np.array(
        [[c.status == "accepted" and name in c.labels for name in classes] for c in clips]
    )
    head = ClassifierHead.from_words(encoder, corpus.taxonomy, classes)
    scores = head.held_out_scores(vectors, truth, [groups[clip.video] for clip in clips])
    model = f"{Path(encoder.weights.name).name}, {truth.any(1).sum()} labelled clips"
    found = [
        Suggested(
            clip, Suggestion(model, {classes[n]: round(float(row[n]), 4) for n in np.argsort(-row)})
        )
        for clip, row in zip(clips, scores, strict=True)
    ]
    store_suggestions(corpus, {each.clip.media_key: each.suggestion for each in found})
    return found


def find(
    corpus: Corpus,
    text: str,
    weights: str | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> list[tuple[Clip, float]]:
    """The clips on disk, each with its likeness to `text`, the best first."""
    encoder, clips, vectors = _embed(corpus, weights, device, progress)
    likeness = (vectors @ encoder.texts([text])[0]).tolist()
    return sorted(zip(clips, likeness, strict=True), key=lambda entry: -entry[1])


def _embed(
    corpus: Corpus, weights: str | None, device: str | None, progress: Progress | None
) -> tuple[Siglip, list[Clip], Vectors]:
    extras.require("models", "SigLIP 2")
    clips = sorted((c for c in corpus.clips() if c.status != "rejected"), key=lambda c: c.order)
    if not (files := files_on_disk(corpus, clips)):
        raise VidiError("no clip is on disk. Run `vidi fetch` first.")
    from vidi_tools.models.siglip import Siglip

    encoder = Siglip(corpus.root, weights or models.SIGLIP, device)
    present = {clip.media_key: clip for clip in clips if clip.id in files}
    paths = {key: files[clip.id] for key, clip in present.items()}
    return (
        encoder,
        list(present.values()),
        encoder.clips(paths, models.SIGLIP_FRAMES, progress or Progress()),
    )
