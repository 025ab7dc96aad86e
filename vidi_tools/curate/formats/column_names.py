"""Tell what a column holds from its name, such as `youtubeId`, `t_start` or `Stop (ms)`."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from vidi_tools.corpus.store.csv_sheets import SYNONYMS
from vidi_tools.curate.formats.entry import TimeUnit
from vidi_tools.records.taxonomy import normalise_name

# The units that a name can give, of which `--times` takes the usual ones.
type NamedUnit = TimeUnit | Literal["minutes", "microseconds"]

# The names that settle a role. If a header has several of them, the earliest here wins.
_NAMES = {
    "video": [
        *("video", *SYNONYMS["video"], "youtube url", "youtube link", "video link", "video name"),
        *("video file", "video path", "video file name", "file path", "media file", "vid"),
        *("image path", "image url", "image file", "image name"),
    ],
    "labels": [
        *("labels", *SYNONYMS["labels"], "class name", "label name", "class label", "categories"),
        *("event label", "action label", "action", "activity", "behavior", "behaviour", "tags"),
    ],
    "fps": ["fps", "frame rate", "video fps"],
    "group": ["event", "group", "group id"],
    "lang": ["lang", *SYNONYMS["lang"]],
    "split": ["split", *SYNONYMS["split"]],
    "status": ["status"],
}
NAMED_ROLES = tuple(_NAMES)
# The names of the columns that credit a source. They do not help to recognise a header.
_CREDIT_NAMES = {
    "author": [
        *("author", "authors", "author name", "creator", "photographer", "artist", "credit"),
        *("attribution", "uploader", "owner", "owner name", "copyright holder", "rights holder"),
    ],
    "link": [
        *("link", "source url", "source link", "page url", "webpage url", "landing url"),
        *("foreign landing url", "original landing url", "original url", "origin url", "permalink"),
        *("url", "source", "origin", "page"),
    ],
    "licence": [
        *("licence", "license", "licence name", "license name", "license short name"),
        *("licence type", "license type", "video licence", "video license", "image licence"),
        *("image license", "licence url", "license url", "rights", "usage terms", "terms of use"),
        *("lizenz", "licencia", "licenza", "lisans"),
    ],
}

_ROLE_OF_WORD = {
    **dict.fromkeys(["start", "begin", "beginning", "from", "onset"], "start"),
    **dict.fromkeys(["end", "stop", "to", "finish", "offset"], "end"),
    **dict.fromkeys(["duration", "dur", "length"], "duration"),
}
_UNIT_OF_WORD: dict[str, NamedUnit] = {
    **dict.fromkeys(["min", "mins", "minutes"], "minutes"),
    **dict.fromkeys(["us", "μs", "usec", "microseconds"], "microseconds"),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], "seconds"),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds"], "ms"),
    **dict.fromkeys(["frame", "frames"], "frames"),
}
_TIME_WORDS = {"t", "time", "times", "timestamp", "timestamps", "stamp", "ts", "timecode", "tc"}
_FILLER_WORDS = {"in", "at", "of", "segment", "seg", "span", "h", "hh", "mm", "ss", "idx", "index"}
# Where a name joins two words with nothing between them: startTime, start2, starttime, tstart.
_WORD_BOUNDARY = re.compile(
    r"(?<=[a-z])(?=[A-Z\d])|(?i:(?<=start)|(?<=begin)|(?<=end)|(?<=stop))(?=time|frame|sec|ms)"
    r"|(?i:(?<=time)|(?<=frame)|(?<=^t))(?=start|end|stop)"
)


class TimeName(NamedTuple):
    """What the name of a column says about the times in it."""

    role: str | None  # start, end or duration
    unit: NamedUnit | None
    says_time: bool  # It has a word such as `time`, so the column does not count frames.
    other_words: tuple[str, ...]  # such as `anomaly` in `anomaly_start`, which settles nothing


@lru_cache(maxsize=4096)
def words_of(name: str) -> tuple[str, ...]:
    """Return the words of a column's name in lower case, without brackets and other marks."""
    return tuple(re.findall(r"[^\W_]+", normalise_name(_WORD_BOUNDARY.sub(" ", name))))


def name_key(name: str) -> str:
    """Return the form in which column names are compared, so that `#youtubeId` is `YouTube ID`."""
    return "".join(words_of(name))


def columns_named_for(role: str, header: Sequence[str]) -> list[int]:
    """Return the indexes of the columns whose names settle a role, the surest first."""
    keys = [name_key(name.replace("(s)", "")) for name in header]  # as in `Label(s)`
    wanted_keys = dict.fromkeys(map(name_key, _NAMES.get(role) or _CREDIT_NAMES[role]))
    return [index for wanted in wanted_keys for index, key in enumerate(keys) if key == wanted]


def read_time_name(name: str) -> TimeName:
    """Return what a column's name says about times. Most names say nothing."""
    words = words_of(name)
    roles = [_ROLE_OF_WORD[word] for word in words if word in _ROLE_OF_WORD]
    units = [_UNIT_OF_WORD[word] for word in words if word in _UNIT_OF_WORD]
    known_words = {*_ROLE_OF_WORD, *_UNIT_OF_WORD, *_TIME_WORDS, *_FILLER_WORDS}
    other_words = tuple(word for word in words if word not in known_words)
    # A name such as `hh:mm:ss.ms` or `min:sec` shows a clock's format, and not a unit.
    if "hh" in words or {"mm", "ss"} <= set(words) or {"minutes", "seconds"} <= set(units):
        units = ["seconds"]
    elif "mm" in words or "h" in words:
        other_words += ("hours or minutes",)
    return TimeName(
        role=roles[0] if len(set(roles)) == 1 else None,
        unit=units[0] if units else None,
        says_time=not _TIME_WORDS.isdisjoint(words),
        other_words=other_words,
    )


def count_known_names(header: Sequence[str]) -> int:
    """Return how many of a line's cells are names that settle a role."""
    named = {index for role in NAMED_ROLES for index in columns_named_for(role, header)}
    times = map(read_time_name, header)
    return len(named) + sum(1 for time in times if time.role and not time.other_words)
