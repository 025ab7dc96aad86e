"""The names of the files in an export, which both its writer and its readers must know.

The `kinetics` and `vidi` formats name a media file ID_START_END in whole seconds, as Kinetics'
download scripts do. Where that does not tell which clip the file holds, its media key follows.
"""

import re

MANIFEST_FILE = ".vidi-export"
STAGING_FOLDER = ".vidi-export.part"  # holds an export's files until all are written
MISSING_FILE = "missing.txt"  # lists what an export lacks, and why
# Not a CSV, since readers of the `kinetics` format take each CSV for a part of the split.
CREDITS_FILE = "credits.tsv"
CREDITS_COLUMNS = ("source", "title", "author", "link", "licence")

_MAX_NAME_CHARACTERS = 60
_UNSAFE_CHARACTER = re.compile(r"[^\w ]|^ | $")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
MEDIA_KEY = "c[0-9a-f]{15}"
EXPORTED_STEM = re.compile(rf".+_\d{{6,}}_\d{{6,}}(?:_(?P<media_key>{MEDIA_KEY}))?")


def whole_second_stem(short_id: str, start: float | None, end: float | None) -> str:
    """Return ID_START_END for a span, with its times rounded down."""
    return f"{short_id}_{int(start or 0):06}_{int(end or 0):06}"


def has_fractional_time(start: float | None, end: float | None) -> bool:
    return any(time % 1 for time in (start, end) if time)


def safe_file_name(label: str) -> str:
    """Return a label as a file name that is valid on every system."""
    name = _UNSAFE_CHARACTER.sub("_", label[:_MAX_NAME_CHARACTERS])
    return f"{name}_" if _RESERVED_ON_WINDOWS.fullmatch(name) else name
