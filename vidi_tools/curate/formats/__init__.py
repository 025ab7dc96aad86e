"""Recognise what a file or folder holds, and read it."""

from pathlib import Path

from vidi_tools.corpus.text import read_bytes
from vidi_tools.curate.formats.entry import Entries
from vidi_tools.curate.formats.tabular import read_csv
from vidi_tools.errors import InvalidError


def read_path(path: Path) -> Entries:
    """The annotations in a file, or in the files of a folder."""
    for file in sorted(path.rglob("*.csv")) if path.is_dir() else [path]:
        try:
            yield from read_csv(read_bytes(file, str(file)), str(file))
        except InvalidError as fault:
            yield fault
