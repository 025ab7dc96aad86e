"""Read and extend vidi.local.toml, which holds this machine's settings and stays out of git."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from vidi_tools.corpus.store.edit import Edit
from vidi_tools.corpus.store.layout import LOCAL_SETTINGS
from vidi_tools.corpus.store.text_files import read_toml


class LocalSettings(BaseModel):
    """The content of vidi.local.toml: the settings of one machine."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    folders: list[str] = Field(
        default=[], description="The folders in which local sources are looked for."
    )
    cookies: str | None = Field(default=None, description="The path of a cookies.txt file.")
    cookies_from_browser: str | None = Field(
        default=None, description="The browser whose cookies are used, as BROWSER[:PROFILE]."
    )
    proxy: str | None = Field(default=None, description="The URL of an HTTP or SOCKS proxy.")
    translator: str = Field(
        default="google", description="The service that translates missing search terms."
    )
    translators: dict[str, dict[str, str | bool]] = Field(
        default={}, description="The settings of each such service, such as its `api_key`."
    )


def local_settings(root: Path) -> LocalSettings:
    """Return the local settings of the corpus at `root`, or the defaults if it has none."""
    return read_toml(LocalSettings, root, LOCAL_SETTINGS) or LocalSettings()


def local_folders(root: Path) -> list[Path]:
    """Return the folders in which to look for local sources. A relative one starts at `root`."""
    return [root / Path(folder).expanduser() for folder in local_settings(root).folders]


def remember_folders(edit: Edit, root: Path, folders: set[Path]) -> None:
    """Add to vidi.local.toml those of `folders` that it does not list yet, as part of `edit`."""
    known_folders = local_settings(root).folders
    new_folders = {str(folder) for folder in folders} - set(known_folders)
    if not new_folders:
        return
    import tomlkit  # It keeps the user's comments. Imported late, since few commands need it.

    document = tomlkit.parse(edit.read(LOCAL_SETTINGS) or "")
    all_folders = [*known_folders, *sorted(new_folders)]
    document["folders"] = tomlkit.item(all_folders).multiline(True)
    edit.write(LOCAL_SETTINGS, document.as_string())
