"""The published annotations, at the commit that annotations/published.toml pins."""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.text_files import parse_toml
from vidi_tools.errors import VidiError
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.network import Client

_MAX_BYTES = 16 * 2**20


class Pin(BaseModel):
    """annotations/published.toml"""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    url: str = Field(pattern="^https://", description="The folder that holds the files.")
    sha256: dict[str, str] = Field(description="By file name.")
    errata: dict[str, str] = Field(default={}, description="Known bad rows, by FILE:LINE.")


def read_pin(root: Path) -> Pin:
    """The corpus's pin, or the one that vidi ships."""
    path = root / layout.PIN if (root / layout.PIN).exists() else layout.SHIPPED / "published.toml"
    return parse_toml(Pin, path.read_bytes(), layout.PIN)


def download(client: Client, pin: Pin) -> Iterator[tuple[str, bytes]]:
    """Each pinned file by name, checked against its hash."""
    for name, digest in pin.sha256.items():
        try:
            data = client.get(f"{pin.url}/{name}", _MAX_BYTES)
        except SourceError as error:
            raise VidiError(
                f"{name}: could not download it: {error}\n"
                "Try again, or get the files another way and run `vidi import FOLDER`."
            ) from None
        if hashlib.sha256(data).hexdigest() != digest:
            raise VidiError(
                f"{name}: its SHA-256 is not the one in {layout.PIN}, so nothing was imported. "
                "Check for a proxy that alters files."
            )
        yield name, data
