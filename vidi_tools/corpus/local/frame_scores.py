"""Say how a clip's suggested scores rise and fall along it, without running a model.

`suggest` caches the embeddings of a few evenly spaced frames of each clip, and scores their mean.
Here each score is moved by how much nearer to its class's prototypes one frame is than that mean.
So a clip that never changes has its suggested scores all along.
"""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidi_tools.corpus.local.cache import Cache
from vidi_tools.corpus.local.content import content_keys
from vidi_tools.corpus.local.suggestions import stored_suggestions
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.fileio.atomic import write_atomically

_PROTOTYPES_FILE = "prototypes.npz"
_MIN_SCORE = 5e-5  # A lower one is stored as 0, which no frame could raise.
_SCORE_DECIMALS = 3


def store_prototypes(embeddings: Cache, prototypes: NDArray[Any], classes: Sequence[str]) -> None:
    """Save the prototypes with which the frames in the cache `embeddings` are to be scored.

    `prototypes` is (prototypes, features), scaled so that a dot product with a frame's embedding
    is a logit. `classes` has the class of each.
    """
    buffer = io.BytesIO()
    np.savez(buffer, prototypes=prototypes, classes=classes, cache=embeddings.folder.name)
    write_atomically(embeddings.folder.parent / _PROTOTYPES_FILE, buffer.getvalue())


def score_frames(corpus: Corpus, clip_file: Path) -> dict[str, list[float]]:
    """Return, by suggested class, its score in the middle of each equal stretch of a clip.

    The result is empty if `suggest` has not scored this very file, or if its cache is gone.
    """
    media_key = clip_file.stem
    suggestion = stored_suggestions(corpus, [media_key]).get(media_key)
    if suggestion is None:
        return {}
    if suggestion.content != content_keys(corpus, {media_key: clip_file})[media_key]:
        return {}
    caches = Cache.root_folder(corpus.root)
    try:
        with np.load(caches / _PROTOTYPES_FILE) as stored:
            prototypes = stored["prototypes"]
            # A class may have been renamed or merged since.
            owners = np.array([corpus.taxonomy.find(name) for name in stored["classes"].tolist()])
            frames = Cache(caches / str(stored["cache"])).load(suggestion.content)
    except FileNotFoundError:
        return {}

    mean = frames.mean(axis=0)
    frame_logits = frames @ prototypes.T
    clip_logits = mean / np.linalg.norm(mean) @ prototypes.T
    odds = {}
    for name, score in suggestion.scores.items():
        if (is_own := owners == name).any():
            of_frames = np.logaddexp.reduce(frame_logits[:, is_own], axis=1, dtype=np.float64)
            of_clip = np.logaddexp.reduce(clip_logits[is_own])
            odds[name] = max(score, _MIN_SCORE) * np.exp(of_frames - of_clip)
    unlisted_score = max(1 - sum(suggestion.scores.values()), 0)
    totals = sum(odds.values()) + unlisted_score
    return {name: (each / totals).round(_SCORE_DECIMALS).tolist() for name, each in odds.items()}
