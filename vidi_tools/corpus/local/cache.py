"""Cache numpy arrays, such as each clip's embeddings, under .vidi/cache/.

What is derived from a file must outlive neither the file nor the method. So a cache's folder is
named by the method, its version and its settings, and an entry by the file's content key. Raise a
method's version whenever the same file and settings would give another result. An entry that
is of a whole source starts with the source key and a dash. `derived` finds entries by these keys.

Everything here can be computed again, so deleting the folder loses only time.
"""

import io
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from vidi_tools.corpus.store.layout import CACHES
from vidi_tools.fileio.atomic import write_atomically


@dataclass(frozen=True)
class Cache:
    """A folder with one array for each key, as `KEY.npy`. Any thread or process may write to it."""

    folder: Path

    @classmethod
    def for_method(cls, root: Path, method: str, version: int, *settings: object) -> Self:
        """Return the cache of one version of a method, in the corpus at `root`.

        `settings` must hold all else that shapes the arrays, such as the weights, so that no other
        method reuses them.
        """
        name = " ".join([method, f"v{version}", *map(str, settings)])
        return cls(cls.root_folder(root) / re.sub(r"[^\w.-]+", "-", name))

    @staticmethod
    def root_folder(root: Path) -> Path:
        """Return the folder that holds every cache of the corpus at `root`."""
        return root / CACHES

    @classmethod
    def all_for_method(cls, root: Path, method: str) -> list[Self]:
        """Return a method's caches, of every version and setting, the last written first."""
        folders = (root / CACHES).glob(f"{method}-v[0-9]*/")
        newest_first = sorted(folders, key=lambda folder: folder.stat().st_mtime_ns, reverse=True)
        return [cls(folder) for folder in newest_first]

    def stored_keys(self) -> set[str]:
        """Return the keys that have an array."""
        if not self.folder.is_dir():
            return set()
        names = os.listdir(self.folder)  # noqa: PTH208 - quicker than a `Path` for each file
        return {name.removesuffix(".npy") for name in names if name.endswith(".npy")}

    def load(self, key: str, lazily: bool = False) -> NDArray[Any]:
        """Return a key's array. With `lazily` it is memory-mapped, so only used parts are read."""
        mmap_mode: Literal["r"] | None = "r" if lazily else None
        array: NDArray[Any] = np.load(f"{self.folder}/{key}.npy", mmap_mode=mmap_mode)
        return array

    def save(self, key: str, array: NDArray[Any]) -> None:
        """Store a key's array atomically."""
        buffer = io.BytesIO()
        np.save(buffer, array)
        write_atomically(self.folder / f"{key}.npy", buffer.getvalue())
