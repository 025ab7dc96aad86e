"""Tell whether the bare words in a table's video column are YouTube ids or the names of files.

`harbour_cam` has the 11 characters of an id. It is a name because it reads as words, and because a
real id, which encodes 64 bits, can end in only 16 of the characters.
"""

import re
from collections.abc import Collection, Container

from vidi_tools.curate.formats.column_names import name_key
from vidi_tools.curate.formats.table import is_most
from vidi_tools.records.videos import MEDIA_SUFFIXES, YOUTUBE_ID

_LAST_CHARACTERS_OF_IDS = "AEIMQUYcgkosw048"
_WORD = r"(?:[A-Z]?[a-z]+\d*|[A-Z]+\d*|\d+[a-z]*)"
_WORDS = re.compile(rf"{_WORD}(?:[-_ ]{_WORD})+|(?:[A-Z][a-z]{{2,}})+\d*")
# Not a link, a path, a source, or what a spreadsheet leaves of an id.
_BARE_WORD = re.compile(r"(?![#='])[^./\\:]+")
# What stands in the row of a spreadsheet's sums, and in a cell with no value.
_NO_NAME = re.compile(r"(grand |sub)?totals?|sum|average|mean|nan|null|none|na|[-?`]+", re.I)
_YOUTUBE_COLUMN = re.compile(r"youtube.*|yt.*|segmentid")


def is_link_or_media_file(cell: str) -> bool:
    """Return whether a cell is plainly a link, or the path of a video or an image."""
    text = cell.lower()
    return text.startswith(("http://", "https://", "www.")) or text.endswith(MEDIA_SUFFIXES)


def _is_likely_id(cell: str) -> bool:
    """Return whether a cell could be a real YouTube id, and is as random as one."""
    return could_be_id(cell) and _has_capitals(cell) and not cell.isupper()


def _has_capitals(cell: str) -> bool:
    """Return whether a cell has capital letters, other than those that begin its words."""
    return cell != cell.lower() and not _WORDS.fullmatch(cell)


def could_be_id(cell: str) -> bool:
    """Return whether a cell has the length, the characters and the ending of a YouTube id."""
    return bool(YOUTUBE_ID.fullmatch(cell)) and cell[-1] in _LAST_CHARACTERS_OF_IDS


def find_file_names(cells: Collection[str], column: str, stems: Container[str]) -> set[str]:
    """Return the cells of a video column that are names of files with no extension.

    `stems` are those of the media files at hand. A short word among YouTube ids is a damaged id,
    and is left to be refused.
    """
    if _YOUTUBE_COLUMN.fullmatch(name_key(column)):
        return set()
    words = [cell for cell in cells if _BARE_WORD.fullmatch(cell) and not _NO_NAME.fullmatch(cell)]
    unlike_ids = [word for word in words if not could_be_id(word)]
    worded = {word for word in unlike_ids if _WORDS.fullmatch(word)}
    at_hand = {word for word in words if word in stems}
    names = worded | {word for word in unlike_ids if not YOUTUBE_ID.fullmatch(word)}
    if not names and not at_hand:
        return set()
    # Among YouTube ids, a file at hand that has an id for its name is a download of that video.
    if is_most(could_be_id(word) and _has_capitals(word) for word in words):
        return worded | at_hand.intersection(unlike_ids)
    likely_ids = set(filter(_is_likely_id, words))
    has_links = any("youtu" in cell for cell in cells)
    if len(names | at_hand) * 2 > len(words) and not has_links:
        return set(words) - likely_ids
    return (worded | at_hand) - likely_ids
