"""The versions of a frozen split, each of which is a folder annotations/releases/NAME/vN/.

A version has one text file for each held-out part, their checksums, and a citation file. A part's
file is the text that `test_id` hashes, so `sha256sum test.txt` starts with the `test_id`.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus.splits.identity import LabelledKey, list_labelled_keys
from vidi_tools.corpus.splits.patches import list_held_out_patches
from vidi_tools.corpus.splits.settings import TRAIN
from vidi_tools.corpus.store.decoding import decode_unicode
from vidi_tools.corpus.store.text_files import read_annotation_file
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Span
from vidi_tools.records.patches import Patch
from vidi_tools.records.splits import FrozenClip

CHECKSUMS_FILE = "SHA256SUMS"
CITATION_FILE = "CITATION.cff"
# Beside an export's checksums, this lists the clips that they cover but that were withdrawn.
WITHDRAWN_FILE = "withdrawn.txt"

_SEQUENCES_FILE = "sequences.txt"
_VERSION_FOLDER = re.compile(r"v([1-9][0-9]{0,8})")
_CHECKSUM_LINE = re.compile(r"(?P<sha256>[0-9a-f]{64}) [ *](?P<file>\w+\.txt)")
_WITHDRAWN_LINE = re.compile(r"(?P<part>\w+),(?P<media_key>\w+),(?P<labels>.*)")

type Checksums = dict[str, str]  # the SHA-256 of each of a version's lists, by file name


class ListedClip(NamedTuple):
    """All that a version keeps of a clip. It names no source."""

    media_key: str
    labels: Sequence[str]


def version_folder(name: str, version: int) -> str:
    """Return the path, within the corpus, of one version of the split called `name`."""
    return f"{_releases_folder(name)}/v{version}"


def _releases_folder(name: str) -> str:
    return f"annotations/releases/{name}"


def held_out_lists(
    placed: Iterable[tuple[Span | ListedClip, str]],
    patches: Sequence[Patch],
    units: Mapping[str, str],
) -> dict[str, str]:
    """Return the text of each list of a version, by file name. `placed` has clips with parts."""
    keys_by_part: dict[str, list[LabelledKey]] = defaultdict(list)
    for clip, part in placed:
        if part != TRAIN:
            keys_by_part[part].append((clip.media_key, clip.labels))
    lists = {f"{part}.txt": list_labelled_keys(keys) for part, keys in keys_by_part.items()}
    if sequences := list_held_out_patches(patches, units):
        lists[_SEQUENCES_FILE] = sequences
    return lists


def checksums_of(lists: Mapping[str, str]) -> Checksums:
    return {file: hashlib.sha256(text.encode()).hexdigest() for file, text in lists.items()}


def format_checksums(checksums: Checksums) -> str:
    """Return checksums as `sha256sum` writes and reads them."""
    return "".join(f"{checksums[file]}  {file}\n" for file in sorted(checksums))


def read_checksums(path: Path) -> Checksums:
    """Return the checksums in a version's SHA256SUMS. Any other file is an error."""
    name = str(path)
    lines = decode_unicode(read_annotation_file(path, name), name).strip().splitlines()
    checksums = {}
    for number, line in enumerate(lines or [""], 1):
        match = _CHECKSUM_LINE.fullmatch(line.strip())
        if not match:
            message = (
                f"this is not a {CHECKSUMS_FILE} that `vidi split --freeze` wrote. Restore it."
            )
            raise InvalidError("frozen", message, name, number)
        checksums[match["file"]] = match["sha256"]
    return checksums


def format_withdrawn(clips: Iterable[FrozenClip]) -> str:
    """Return a line for each withdrawn clip: its part, its media key and its labels."""
    return "".join(sorted(f"{c.part},{c.media_key},{';'.join(c.labels)}\n" for c in clips))


def read_withdrawn(path: Path) -> list[tuple[ListedClip, str]]:
    """Return the clips in an export's list of withdrawn ones, with their parts, if it has one."""
    if not path.is_file():
        return []
    name = str(path)
    lines = decode_unicode(read_annotation_file(path, name), name).strip().splitlines()
    placed = []
    for number, line in enumerate(lines, 1):
        match = _WITHDRAWN_LINE.fullmatch(line.strip())
        if not match:
            message = "this is not a line that `vidi export` wrote. Restore the file."
            raise InvalidError("frozen", message, name, number)
        placed.append((ListedClip(match["media_key"], match["labels"].split(";")), match["part"]))
    return placed


def stored_versions(root: Path, name: str) -> list[int]:
    """Return the numbers of a split's versions, in rising order."""
    folders = (root / _releases_folder(name)).glob("v*/")
    matches = (_VERSION_FOLDER.fullmatch(folder.name) for folder in folders)
    return sorted(int(match[1]) for match in matches if match)


def find_version(root: Path, name: str, lists: Mapping[str, str]) -> int | None:
    """Return the version of a split that holds out exactly these lists, or None if none does."""
    checksums = checksums_of(lists)
    for version in stored_versions(root, name):
        path = root / version_folder(name, version) / CHECKSUMS_FILE
        if path.is_file() and read_checksums(path) == checksums:
            return version
    return None
