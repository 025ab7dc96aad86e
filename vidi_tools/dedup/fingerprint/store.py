"""Keep fingerprints in the corpus's cache, under the content key of each clip's file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from vidi_tools.corpus.local.cache import Cache
from vidi_tools.dedup.arrays import Array
from vidi_tools.dedup.fingerprint.extract import Embeddings, Segment
from vidi_tools.dedup.fingerprint.keypoints import View

_VERSION = 2  # Raise it when the same file would give another fingerprint.


@dataclass(frozen=True)
class SearchKeys:
    """What retrieval needs of a whole clip. A place is a row of (segment, frame within it)."""

    vectors: Array  # int8, as (vectors, dimensions); each is scaled to fill the range
    vector_places: Array
    codes: Array  # uint64: those of each view in turn, the strongest keypoint first
    view_places: Array
    view_sizes: Array  # the number of codes of each view

    @property
    def segment_count(self) -> int:
        return int(self.view_places[-1, 0]) + 1

    def codes_by_view(self) -> list[Array]:
        return np.split(self.codes, np.cumsum(self.view_sizes)[:-1])


@dataclass(frozen=True)
class FingerprintStore:
    """The fingerprints of one embedding method. Any thread or process may use it."""

    _segments: Cache
    _search_keys: Cache

    @classmethod
    def open(cls, root: Path, method: str) -> Self:
        segments = Cache.for_method(root, "segments", _VERSION)
        return cls(segments, Cache.for_method(root, "search keys", _VERSION, method))

    def missing(self, contents: Iterable[str]) -> set[str]:
        """Return those content keys that have no fingerprint."""
        with_segments = {name[:-2] for name in self._segments.stored_keys() if name.endswith("-0")}
        return set(contents) - (with_segments & self._search_keys.stored_keys())

    def save(self, content: str, fingerprint: Iterable[tuple[Segment, Embeddings]]) -> None:
        """Store a clip's segments as they come, and last its search keys, which mark it as done."""
        vectors, vector_places, codes, view_places = [], [], [], []
        for number, (segment, embeddings) in enumerate(fingerprint):
            self._segments.save(f"{content}-{number}", _pack_segment(segment))
            vectors.append(_quantise(embeddings.vectors))
            vector_places += [(number, frame) for frame in embeddings.frames.tolist()]
            codes += [view.codes() for view in segment.views.values()]
            view_places += [(number, frame) for frame in segment.views]
        keys = SearchKeys(
            vectors=np.concatenate(vectors),
            vector_places=np.array(vector_places, np.int16),
            codes=np.concatenate(codes),
            view_places=np.array(view_places, np.int16),
            view_sizes=np.array([len(each) for each in codes], np.int16),
        )
        self._search_keys.save(content, _as_record(vars(keys)))

    def search_keys(self, content: str) -> SearchKeys:
        record = self._search_keys.load(content)
        return SearchKeys(*(record[name] for name in record.dtype.names or ()))

    def segment(self, content: str, number: int) -> Segment:
        record = self._segments.load(f"{content}-{number}")
        bounds = np.cumsum(record["view_sizes"])[:-1]
        points = np.split(record["points"].astype(np.float32), bounds)
        descriptors = np.split(record["descriptors"], bounds)
        views = map(View, record["pictures"], record["boxes"], points, descriptors, strict=True)
        frames = record["view_frames"].tolist()
        return Segment(record["thumbnails"], record["box"], dict(zip(frames, views, strict=True)))


def _pack_segment(segment: Segment) -> Array:
    views = list(segment.views.values())
    fields = {
        "thumbnails": segment.thumbnails,
        "box": segment.box,
        "view_frames": np.array(list(segment.views)),
        "view_sizes": np.array([len(view.points) for view in views]),
        "pictures": np.stack([view.picture for view in views]),
        "boxes": np.stack([view.box for view in views]),
        "points": np.concatenate([view.points for view in views]).astype(np.float16),
        "descriptors": np.concatenate([view.descriptors for view in views]),
    }
    return _as_record(fields)


def _as_record(fields: Mapping[str, Array]) -> Array:
    """Return named arrays as one structured array, which the cache can keep in one file."""
    record = np.zeros((), [(name, array.dtype, array.shape) for name, array in fields.items()])
    for name, array in fields.items():
        record[name] = array
    return record


def _quantise(vectors: Array) -> Array:
    largest: Array = np.abs(vectors).max(1, keepdims=True)
    scaled: Array = vectors * (127 / (largest + 1e-3))
    return scaled.round().astype(np.int8)
