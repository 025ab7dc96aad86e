"""Embed pictures, clips and texts with SigLIP 2, as unit vectors in one space.

The dot product of two embeddings is their cosine similarity. Those of clips and texts are cached.
"""

import hashlib
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from vidi_tools import jobs
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.errors import VidiError
from vidi_tools.media.frames import sample_frames
from vidi_tools.media.novelty import drop_repeats
from vidi_tools.models.caching import KeyedFile, fill_cache
from vidi_tools.models.captions import erase_text
from vidi_tools.models.devices import single_threaded_torch
from vidi_tools.models.frozen import FrozenNetwork, Vectors as Vectors, unit_vectors
from vidi_tools.models.hub import find_weights
from vidi_tools.models.pixels import resize_pictures
from vidi_tools.models.siglip_towers import ImageTower, TextTower, picture_side

VERSION = 1  # of the embeddings of clips and texts; see `corpus.local.cache`
_TEXT_TOKENS = 64  # The model was trained with every text padded to this length.
_TEXTS_PER_SAVE = 32


class Siglip:
    """SigLIP's image and text encoders. Each is loaded only if something is not in the cache."""

    def __init__(
        self, root: Path, weights: str, device: str | None = None, *, erases_text: bool = True
    ) -> None:
        """Find the model `weights`. Its caches are those of the corpus folder `root`.

        With `erases_text`, it does not see the captions in a picture, which it would read.
        """
        self._erases_text = erases_text
        self.weights = find_weights(weights)
        self._root = root
        self._side = picture_side(self.weights)
        self._image_tower = FrozenNetwork(partial(ImageTower, self.weights), device)
        self._text_tower = FrozenNetwork(partial(TextTower, self.weights), device)
        precision = self._image_tower.precision
        self._weights_mark = f"{Path(weights).name} {self.weights.revision[:12]} {precision}"

    def embed_pictures(self, pictures: Sequence[NDArray[Any]]) -> Vectors:
        """Return the embedding of each RGB picture. The pictures may have any size."""
        squares = resize_pictures(pictures, width=self._side, height=self._side)
        if self._erases_text:
            squares = torch.from_numpy(np.stack([erase_text(each) for each in squares.numpy()]))
        pixels = squares.permute(0, 3, 1, 2) / 127.5 - 1  # Channels first, from -1 to 1.
        return unit_vectors(self._image_tower(pixels))

    def frame_cache(self, frames: int) -> Cache:
        """Return the cache of the embeddings of `frames` evenly spaced frames of each file."""
        text = "no text" if self._erases_text else "text"
        return Cache.for_method(self._root, "embeddings", VERSION, self._weights_mark, text, frames)

    def clips(self, files: Sequence[KeyedFile], frames: int, progress: jobs.Progress) -> Vectors:
        """Return the embedding of each file: the mean of those of `frames` evenly spaced frames."""
        cache = self.frame_cache(frames)

        def embed_frames(path: Path) -> Vectors:
            new = drop_repeats(sample_frames(path, lambda _: frames, self._side).pictures)
            return self.embed_pictures(new.pictures)[new.stand_ins]

        with single_threaded_torch():
            fill_cache(cache, files, embed_frames, progress, "embedding")
        means = np.stack([cache.load(file.content).mean(axis=0) for file in files])
        return unit_vectors(means)

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        """Return the embedding of each text."""
        root = self.weights.shared_cache_root or self._root
        cache = Cache.for_method(root, "texts", VERSION, self._weights_mark)
        keys = {text: _text_cache_key(text) for text in texts}
        cached_keys = cache.stored_keys()
        uncached = [text for text, key in keys.items() if key not in cached_keys]
        for batch in batched(uncached, _TEXTS_PER_SAVE, strict=False):
            for text, embedding in zip(batch, self._run_text_model(batch), strict=True):
                cache.save(keys[text], embedding)
        return np.stack([cache.load(keys[text]) for text in texts])

    def _run_text_model(self, texts: Sequence[str]) -> Vectors:
        encodings = self._tokenizer.encode_batch([text.lower() for text in texts])
        token_ids = torch.tensor([encoding.ids for encoding in encodings])
        return unit_vectors(self._text_tower(token_ids))

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        path = self.weights.folder / "tokenizer.json"
        try:
            tokenizer = Tokenizer.from_file(str(path))
        except Exception:  # The library raises no narrower error.
            raise VidiError(f"{path} is missing or damaged. Get the model again.") from None
        tokenizer.enable_truncation(_TEXT_TOKENS)
        tokenizer.enable_padding(length=_TEXT_TOKENS, pad_id=tokenizer.token_to_id("<pad>") or 0)
        return tokenizer


def _text_cache_key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
