"""The names of the media files and class folders in the `kinetics` and `vidi` exports.

A file is named ID_START_END in whole seconds, as by Kinetics' download scripts. Where that does not
tell which clip the file holds, the clip's media key follows.
"""

import re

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
