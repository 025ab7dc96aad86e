"""The rule against data files under annotations/ that vidi does not read, and so would ignore."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.splits.settings import settings_file
from vidi_tools.corpus.store import layout
from vidi_tools.curate.check.findings import Finding
from vidi_tools.curate.check.vocabulary import is_lexicon_file

_DATA_SUFFIXES = (".csv", ".tsv", ".toml", ".xlsx", ".xls", ".ods", ".numbers")
_HIDDEN_PREFIXES = (".", "~$")  # hidden files, and Excel's locks


def check_stray_files(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield a finding for each table or TOML file that is not where vidi would read it."""
    read_files = {layout.TAXONOMY, layout.PIN, layout.SETTINGS}
    for table_files in snapshot.tables.values():
        read_files.update(table_files)
    for name in sorted(snapshot.files.keys() - read_files):
        path = PurePosixPath(name)
        if is_lexicon_file(name) or name == settings_file(path.stem):
            continue
        if path.suffix.lower() in _DATA_SUFFIXES and not path.name.startswith(_HIDDEN_PREFIXES):
            message = "vidi does not read this file. Move or rename it, or `vidi import` it."
            yield Finding(name, 1, "stray-file", message, subject=name)
