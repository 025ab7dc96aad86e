"""Download the published VIDI annotations.

The *pin*, annotations/published.toml, names one commit of them and the SHA-256 of each file.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.text_files import parse_toml
from vidi_tools.errors import VidiError
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.network import MIB, Client

_MAX_FILE_BYTES = 16 * MIB


class Pin(BaseModel):
    """The content of annotations/published.toml: the published files, and their hashes."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    url: str = Field(pattern="^https://", description="The folder that holds the files.")
    sha256: dict[str, str] = Field(description="By file name.")
    errata: dict[str, str] = Field(default={}, description="Known bad rows, by FILE:LINE.")


def read_pin(root: Path) -> Pin:
    """Return the pin of the corpus at `root`, or the one that vidi ships if it has none."""
    path = root / layout.PIN
    if not path.exists():
        path = layout.SHIPPED / "published.toml"
    return parse_toml(Pin, path.read_bytes(), layout.PIN)


def download_pinned_files(client: Client, pin: Pin) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the content of each pinned file, after checking its hash."""
    for name, expected_hash in pin.sha256.items():
        try:
            data = client.download_bytes(f"{pin.url}/{name}", _MAX_FILE_BYTES)
        except SourceError as error:
            raise VidiError(
                f"{name}: could not download it: {error}\n"
                "Try again, or get the files another way and run `vidi import FOLDER`."
            ) from None
        if hashlib.sha256(data).hexdigest() != expected_hash:
            raise VidiError(
                f"{name}: its SHA-256 is not the one in {layout.PIN}, so nothing was imported. "
                "Check for a proxy that alters files."
            )
        yield name, data
