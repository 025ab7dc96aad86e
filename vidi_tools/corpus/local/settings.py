"""vidi.local.toml: what only this machine needs to know. It stays out of git."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from vidi_tools.corpus.store.corpus import Edit
from vidi_tools.corpus.store.layout import LOCAL_SETTINGS
from vidi_tools.corpus.store.text_files import read_toml


class LocalSettings(BaseModel):
    """vidi.local.toml"""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    folders: list[str] = Field(default=[], description="Where local sources are looked for.")
    cookies: str | None = Field(default=None, description="A cookies.txt file.")
    cookies_from_browser: str | None = None
    proxy: str | None = None


def local_settings(root: Path) -> LocalSettings:
    """The settings, or their defaults."""
    return read_toml(LocalSettings, root, LOCAL_SETTINGS) or LocalSettings()


def local_folders(root: Path) -> list[Path]:
    """Where local sources are looked for."""
    return [root / Path(folder).expanduser() for folder in local_settings(root).folders]


def remember_folders(edit: Edit, root: Path, folders: set[Path]) -> None:
    """Note where local sources were found."""
    known = local_settings(root).folders
    if new := sorted({str(folder) for folder in folders}.difference(known)):
        import tomlkit

        document = tomlkit.parse(edit.read(LOCAL_SETTINGS) or "")
        document["folders"] = tomlkit.item([*known, *new]).multiline(True)
        edit.write(LOCAL_SETTINGS, document.as_string())
