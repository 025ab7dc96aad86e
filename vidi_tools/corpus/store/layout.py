"""Where things are in a corpus folder, and how to find or start one."""

import re
from functools import lru_cache
from pathlib import Path

from vidi_tools.corpus.store.text_files import decode_text, parse_toml, read_annotation_file
from vidi_tools.errors import UsageError
from vidi_tools.records.taxonomy import FORMAT, Taxonomy

TAXONOMY = "annotations/taxonomy.toml"
PIN = "annotations/published.toml"
QUERIES = "annotations/queries"
SETTINGS = "vidi.toml"
LOCAL_SETTINGS = "vidi.local.toml"

_PACKAGE = Path(__file__).parents[2]
# A wheel carries the project's annotations inside the package; a checkout has them beside it.
SHIPPED = (
    _PACKAGE / "shipped" if (_PACKAGE / "shipped").exists() else _PACKAGE.parent / "annotations"
)


def find_root(start: Path, upwards: bool = True) -> Path:
    """The corpus folder at or above `start`."""
    start = start.resolve()
    for folder in [start, *start.parents] if upwards else [start]:
        if (folder / TAXONOMY).exists():
            return folder
    raise UsageError(f"no corpus in {start} or above it. Run `vidi init`, or give -C DIR.")


def lexicon_file(lang: str) -> str:
    """The file with the search terms of a language."""
    return f"{QUERIES}/{lang}.toml"


def lexicon_files(root: Path) -> list[str]:
    """Those that a corpus has, sorted."""
    return [lexicon_file(path.stem) for path in sorted((root / QUERIES).glob("[!.]*.toml"))]


def read_taxonomy(root: Path) -> Taxonomy:
    """The taxonomy as it is on disk now."""
    return parse_taxonomy(read_annotation_file(root / TAXONOMY, TAXONOMY))


@lru_cache(maxsize=4)
def parse_taxonomy(data: bytes) -> Taxonomy:
    """A taxonomy, unless its corpus is of a newer format, which may have other keys."""
    stated = re.search(r"^format *= *(\d{1,9})", decode_text(data), re.MULTILINE)
    if stated and int(stated[1]) > FORMAT:
        raise UsageError(
            f"{TAXONOMY}: this corpus has format {stated[1]}, and this vidi reads up to format "
            f"{FORMAT}. Upgrade vidi."
        )
    return parse_toml(Taxonomy, data, TAXONOMY)
