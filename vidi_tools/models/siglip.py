"""SigLIP 2: pictures and words as vectors in one space, each computed once and cached."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import normalize

from vidi_tools import jobs
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.media.frames import sample_frames
from vidi_tools.models.hub import autocast, find_weights, single_threaded_torch

type Vectors = NDArray[np.float32]
_WORDS = 64  # tokens; it was trained with every text padded to this
_TEXT_BATCH = 32


class Siglip:
    """Each half is loaded when something that is not in the cache needs it."""

    def __init__(self, root: Path, weights: str, device: str | None = None) -> None:
        self.weights = find_weights(weights)
        self._root, self._name = root, f"{Path(weights).name} {self.weights.revision[:12]}"
        self._vision = self.weights.lazily("SiglipVisionModel", device)
        self._language = self.weights.lazily("SiglipTextModel", device)

    def pictures(self, pictures: Sequence[NDArray[Any]]) -> Vectors:
        """A unit vector for each RGB picture."""
        model = self._vision()
        size = (model.config.image_size,) * 2
        squares = np.stack([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in pictures])
        pixels = torch.from_numpy(squares).to(model.device).permute(0, 3, 1, 2) / 127.5 - 1
        with torch.inference_mode(), autocast(model.device):
            return normalize(model(pixels).pooler_output.float()).cpu().numpy()

    def clips(self, files: Mapping[str, Path], frames: int, progress: jobs.Progress) -> Vectors:
        """A unit vector for each file, from frames spread over it. Its key names it in a cache."""
        cache = Cache.named(self._root, f"embeddings {self._name} {frames}")
        stored = cache.stored()

        def embed(file: tuple[str, Path]) -> None:
            side = self._vision().config.image_size
            cache.save(file[0], self.pictures(sample_frames(file[1], lambda _: frames, side)[1]))

        with single_threaded_torch():
            jobs.map_on_engine(
                embed, [f for f in files.items() if f[0] not in stored], progress, "embedding"
            )
        means = np.stack([cache.load(key).mean(0) for key in files])
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True))

    def texts(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text."""
        cache = Cache.named(self._root, f"texts {self._name}")
        keys = {
            text: hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24] for text in texts
        }
        stored = cache.stored()
        lacking = [text for text in keys if keys[text] not in stored]
        for first in range(0, len(lacking), _TEXT_BATCH):
            batch = lacking[first : first + _TEXT_BATCH]
            for text, vector in zip(batch, self._read(batch), strict=True):
                cache.save(keys[text], vector)
        return np.stack([cache.load(keys[text]) for text in texts])

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.weights.folder / "tokenizer.json"))
        tokenizer.enable_truncation(_WORDS)
        tokenizer.enable_padding(length=_WORDS, pad_id=tokenizer.token_to_id("<pad>") or 0)
        return tokenizer

    def _read(self, texts: Sequence[str]) -> Vectors:
        model, tokenizer = self._language(), self._tokenizer
        tokens = [each.ids for each in tokenizer.encode_batch([text.lower() for text in texts])]
        with torch.inference_mode():
            vectors = model(torch.tensor(tokens, device=model.device)).pooler_output
        return normalize(vectors).cpu().numpy()
