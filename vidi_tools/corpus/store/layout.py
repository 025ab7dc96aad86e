"""The paths of a corpus's files, and how to find a corpus and read its taxonomy."""

import re
from functools import lru_cache
from pathlib import Path

from vidi_tools.corpus.store.decoding import decode_text
from vidi_tools.corpus.store.text_files import parse_toml, read_annotation_file
from vidi_tools.errors import UsageError
from vidi_tools.records.taxonomy import FORMAT, Taxonomy

# These paths are relative to the corpus folder.
TAXONOMY = "annotations/taxonomy.toml"  # A folder that has this file is a corpus.
PIN = "annotations/published.toml"  # the commit and hashes of the published VIDI annotations
QUERIES = "annotations/queries"  # the folder of lexicons, one for each language
SETTINGS = "vidi.toml"
LOCAL_SETTINGS = "vidi.local.toml"
DATABASE = "vidi.db"
CACHES = ".vidi/cache"
RUNS = "runs"  # the folder with one folder for each run of a baseline
RESCORED = "eval"  # the subfolder of a run that holds the result of scoring it again

# The folder of the annotations that `vidi init` copies. A wheel has it inside the package, and a
# checkout beside it.
_PACKAGE = Path(__file__).parents[2]
_SHIPPED_IN_WHEEL = _PACKAGE / "shipped"
SHIPPED = _SHIPPED_IN_WHEEL if _SHIPPED_IN_WHEEL.exists() else _PACKAGE.parent / "annotations"


def find_root(start: Path) -> Path:
    """Return `start` if it is a corpus folder, or else the nearest one above it."""
    start = start.resolve()
    for folder in [start, *start.parents]:
        if (folder / TAXONOMY).exists():
            return folder
    raise UsageError(f"no corpus in {start} or above it. Run `vidi init`, or give -C DIR.")


def lexicon_file(lang: str) -> str:
    """Return the name of the file that holds a language's search terms."""
    return f"{QUERIES}/{lang}.toml"


def lexicon_files(root: Path) -> list[str]:
    """Return the sorted names of the corpus's files of search terms, without hidden ones."""
    paths = sorted((root / QUERIES).glob("[!.]*.toml"))
    return [lexicon_file(path.stem) for path in paths]


def read_taxonomy(root: Path) -> Taxonomy:
    """Return the taxonomy as it is on disk now."""
    return parse_taxonomy(read_annotation_file(root / TAXONOMY, TAXONOMY))


@lru_cache(maxsize=4)  # The taxonomy is read before every query.
def parse_taxonomy(data: bytes) -> Taxonomy:
    """Parse the content of taxonomy.toml. A corpus of a newer format is a `UsageError`."""
    # The version is read first, and by itself, since a newer format may have unknown keys.
    match = re.search(r"^format *= *(?P<version>\d{1,9})", decode_text(data), re.MULTILINE)
    if match and int(match["version"]) > FORMAT:
        raise UsageError(
            f"{TAXONOMY}: this corpus has format {match['version']}, and this vidi reads up to "
            f"format {FORMAT}. Upgrade vidi."
        )
    return parse_toml(Taxonomy, data, TAXONOMY)
