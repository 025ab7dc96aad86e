"""Start a corpus."""

from pathlib import Path

from vidi_tools.corpus.store import git, journal, layout
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.fileio.atomic import write_atomically
from vidi_tools.records.taxonomy import FORMAT

_GIT_FILES = {
    # A name with no final slash also covers a link to another disk.
    ".gitignore": [
        "/clips/",
        "/clips",
        "/sequences",
        "/runs",
        "/report.html",
        "/.vidi",
        "/vidi.db*",
        "/vidi.local.toml",
    ],
    ".gitattributes": ["/annotations/** text=auto eol=lf"],
}


def init(folder: Path | str = ".", empty: bool = False) -> Corpus:
    """Make `folder` a corpus with VIDI's classes, or with none. What is there stays as it is."""
    root = Path(folder).resolve()
    git.refuse_planted(root)
    (root / "annotations/clips").mkdir(parents=True, exist_ok=True)
    for name, lines in _GIT_FILES.items():
        add_lines(root / name, lines)
    if (root / layout.TAXONOMY).exists():
        layout.read_taxonomy(root)
    elif empty:
        create_file(root / layout.TAXONOMY, f"format = {FORMAT}\n".encode())
    else:
        for lexicon in (layout.SHIPPED / "queries").glob("*.toml"):
            create_file(root / layout.QUERIES / lexicon.name, lexicon.read_bytes())
        create_file(root / layout.PIN, (layout.SHIPPED / "published.toml").read_bytes())
        # Last, because it is what makes the folder a corpus.
        create_file(root / layout.TAXONOMY, (layout.SHIPPED / "taxonomy.toml").read_bytes())
    return Corpus(root)


def create_file(path: Path, data: bytes) -> None:
    """Write a file, whole or not at all, unless there is one."""
    if not path.exists():
        write_atomically(path, data)


def add_lines(path: Path, lines: list[str]) -> None:
    """Append the lines that a file lacks."""
    present = journal.content(path) or b""
    missing = [line for line in map(str.encode, lines) if line not in present.splitlines()]
    if missing:
        with path.open("ab") as file:
            file.write(b"\n" * (present[-1:] not in (b"", b"\n")) + b"\n".join(missing) + b"\n")
