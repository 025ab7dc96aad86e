"""Arrays computed once for each clip, under .vidi/cache/. Deleting them loses only time."""

import io
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from vidi_tools.fileio.atomic import write_atomically


@dataclass(frozen=True)
class Cache:
    """One array for each key. Any thread or process may write."""

    folder: Path

    @classmethod
    def named(cls, root: Path, name: str) -> Self:
        """The cache whose name says how its arrays were made."""
        return cls(root / ".vidi/cache" / re.sub(r"[^\w.-]+", "-", name))

    def stored(self) -> set[str]:
        """The keys that have an array."""
        names = os.listdir(self.folder) if self.folder.is_dir() else []  # noqa: PTH208 - quicker
        return {name.removesuffix(".npy") for name in names if name.endswith(".npy")}

    def load(self, key: str, lazily: bool = False) -> NDArray[Any]:
        """A stored array. `lazily` reads only the parts that are used."""
        array: NDArray[Any] = np.load(f"{self.folder}/{key}.npy", "r" if lazily else None)
        return array

    def save(self, key: str, array: NDArray[Any]) -> None:
        """Store an array, whole or not at all."""
        np.save(packed := io.BytesIO(), array)
        write_atomically(self.folder / f"{key}.npy", packed.getvalue())
