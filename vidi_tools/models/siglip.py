"""Embed pictures, clips and texts with SigLIP 2, as unit vectors in one space.

The dot product of two embeddings is their cosine similarity. Those of clips and texts are cached.
"""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import normalize

from vidi_tools import jobs
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.media.frames import sample_frames
from vidi_tools.models.caching import KeyedFile, fill_cache
from vidi_tools.models.captions import erase_text
from vidi_tools.models.devices import autocast, single_threaded_torch
from vidi_tools.models.hub import find_weights
from vidi_tools.models.pixels import resize_pictures

type Vectors = NDArray[np.float32]  # One row for each item.

VERSION = 2  # of the embeddings of clips and texts; see `corpus.local.cache`
_TEXT_TOKENS = 64  # The model was trained with every text padded to this length.
_TEXT_BATCH_SIZE = 32


class Siglip:
    """SigLIP's image and text encoders. Each is loaded only if something is not in the cache."""

    def __init__(self, root: Path, weights: str, device: str | None = None) -> None:
        """Find the model `weights`. Its caches are those of the corpus folder `root`."""
        self.weights = find_weights(weights)
        self._root = root
        self._weights_mark = f"{Path(weights).name} {self.weights.revision[:12]}"
        self._vision_model = self.weights.load_lazily("SiglipVisionModel", device)
        self._text_model = self.weights.load_lazily("SiglipTextModel", device)

    def embed_pictures(self, pictures: Sequence[NDArray[Any]]) -> Vectors:
        """Return the embedding of each RGB picture, of any size, with its text erased."""
        model = self._vision_model()
        side = model.config.image_size
        resized = resize_pictures(pictures, width=side, height=side).numpy()
        erased = np.stack([erase_text(square) for square in resized])
        squares = torch.from_numpy(erased).to(model.device)
        pixels = squares.permute(0, 3, 1, 2) / 127.5 - 1  # Channels first, from -1 to 1.
        with torch.inference_mode(), autocast(model.device):
            embeddings = model(pixels).pooler_output.float()
            return normalize(embeddings).cpu().numpy()

    def clips(self, files: Sequence[KeyedFile], frames: int, progress: jobs.Progress) -> Vectors:
        """Return the embedding of each file: the mean of those of `frames` evenly spaced frames."""
        cache = Cache.for_method(self._root, "embeddings", VERSION, self._weights_mark, frames)

        def embed_frames(path: Path) -> Vectors:
            side = self._vision_model().config.image_size
            return self.embed_pictures(sample_frames(path, lambda _: frames, side).pictures)

        with single_threaded_torch():
            fill_cache(cache, files, embed_frames, progress, "embedding")
        means = np.stack([cache.load(file.content).mean(axis=0) for file in files])
        lengths = np.linalg.norm(means, axis=1, keepdims=True)
        return np.asarray(means / lengths)

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        """Return the embedding of each text."""
        cache = Cache.for_method(self._root, "texts", VERSION, self._weights_mark)
        keys = {text: _text_cache_key(text) for text in texts}
        cached_keys = cache.stored_keys()
        uncached = [text for text, key in keys.items() if key not in cached_keys]
        for batch in batched(uncached, _TEXT_BATCH_SIZE, strict=False):
            for text, embedding in zip(batch, self._run_text_model(batch), strict=True):
                cache.save(keys[text], embedding)
        return np.stack([cache.load(keys[text]) for text in texts])

    def _run_text_model(self, texts: Sequence[str]) -> Vectors:
        model = self._text_model()
        encodings = self._tokenizer.encode_batch([text.lower() for text in texts])
        token_ids = torch.tensor([encoding.ids for encoding in encodings], device=model.device)
        with torch.inference_mode():
            embeddings = model(token_ids).pooler_output
        return normalize(embeddings).cpu().numpy()

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.weights.folder / "tokenizer.json"))
        tokenizer.enable_truncation(_TEXT_TOKENS)
        tokenizer.enable_padding(length=_TEXT_TOKENS, pad_id=tokenizer.token_to_id("<pad>") or 0)
        return tokenizer


def _text_cache_key(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
