"""Create a corpus, as `vidi init` does."""

from pathlib import Path

from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.clone_safety import refuse_unsafe_clone
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.corpus.store.text_files import read_if_exists
from vidi_tools.fileio.atomic import write_atomically
from vidi_tools.records.taxonomy import FORMAT

# The leading slash keeps `/clips` from also ignoring annotations/clips/.
_GITIGNORE_LINES = [
    # Both forms are wanted. `/clips/` is the documented one, which people and scripts look for,
    # but it matches only a real folder. `/clips` also matches a symbolic link to another disk,
    # which is why the folders below have no final slash either.
    "/clips/",
    "/clips",
    "/sequences",
    "/runs",
    "/report.html",
    "/.vidi",
    "/vidi.db*",
    "/vidi.local.toml",
]
_GITATTRIBUTES_LINES = ["/annotations/** text=auto eol=lf"]


def init(folder: Path | str = ".", empty: bool = False) -> Corpus:
    """Make `folder` a corpus, and return it. Files that are already there are kept.

    The corpus starts with VIDI's classes and search terms, or with none if `empty` is set.
    """
    root = Path(folder).resolve()
    refuse_unsafe_clone(root)
    (root / "annotations/clips").mkdir(parents=True, exist_ok=True)
    _append_missing_lines(root / ".gitignore", _GITIGNORE_LINES)
    _append_missing_lines(root / ".gitattributes", _GITATTRIBUTES_LINES)
    if (root / layout.TAXONOMY).exists():
        layout.read_taxonomy(root)  # This raises an error if it is broken or of a newer format.
    elif empty:
        create_file(root / layout.TAXONOMY, f"format = {FORMAT}\n".encode())
    else:
        _copy_shipped_annotations(root)
    return Corpus(root)


def _copy_shipped_annotations(root: Path) -> None:
    """Give a new corpus the lexicons, the pin and the taxonomy that come with vidi."""
    for lexicon in (layout.SHIPPED / "queries").glob("*.toml"):
        create_file(root / layout.QUERIES / lexicon.name, lexicon.read_bytes())
    create_file(root / layout.PIN, (layout.SHIPPED / "published.toml").read_bytes())
    # The taxonomy comes last, because it is what makes the folder a corpus.
    create_file(root / layout.TAXONOMY, (layout.SHIPPED / "taxonomy.toml").read_bytes())


def create_file(path: Path, data: bytes) -> None:
    """Write a file atomically, unless it already exists."""
    if not path.exists():
        write_atomically(path, data)


def _append_missing_lines(path: Path, lines: list[str]) -> None:
    """Append to a file those of `lines` that it lacks. The file is created if need be."""
    content = read_if_exists(path) or b""
    existing_lines = content.splitlines()
    addition = "".join(f"{line}\n" for line in lines if line.encode() not in existing_lines)
    if not addition:
        return
    if content and not content.endswith(b"\n"):
        addition = "\n" + addition
    # The file is the user's, and appending keeps its permissions and any link to it.
    with path.open("ab") as file:
        file.write(addition.encode())
