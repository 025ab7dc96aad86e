"""Parse the text of one CSV cell into its value.

People edit the files in spreadsheets, so each parser accepts the usual spellings and returns the
canonical one. It raises `InvalidError` for text that it cannot read; the caller adds the file and
line. Times and videos have modules of their own.
"""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date

from vidi_tools.errors import InvalidError
from vidi_tools.records.taxonomy import Taxonomy, normalise_name
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import parse_video, refuse_spreadsheet_damage

ID_PATTERN = r"^[a-z0-9_][a-z0-9_-]{0,99}$"
LANG_PATTERN = r"^[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}$"

_ID_HASH_DIGITS = 15
_MAX_EVENT_CHARACTERS = 60
_NO_LANGUAGE = ("", "und", "n-a", "nan", "none", "null")
_NO_GROUP = ("", "?", "n a", "na", "nan", "none", "null", "unknown")
_PART_OF_SYNONYM = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}

_FOLD = re.compile(r"fold[1-9]\d{0,2}")
_DECIMAL_NUMBER = re.compile(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)")
# Three numbers, and perhaps the time 00:00:00 that a spreadsheet appends.
_DATE = re.compile(
    r"(?P<first>\d{1,4})(?P<separator>[-/.])(?P<middle>\d\d?)(?P=separator)(?P<last>\d{1,4})"
    r"([ T][0:]+)?"
)
# A list as Python or JSON prints it: ['fog', "flooded"].
_PRINTED_LIST = re.compile(r"""\[ *(['"].*['"])? *]""")
_QUOTED_ITEM = re.compile(r"""(?P<quote>['"])(?P<item>.*?)(?P=quote)""")
# Text that already has quotes before the sign matches too, so that escaping can be undone.
_FORMULA_START = re.compile(r"'*[=+\-@]")
# Control codes, and the lone surrogates that UTF-8 cannot encode. It is slow to compile, so `re`
# does that on first use.
_UNPRINTABLE_PATTERN = r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]"


def derive_id(video: str, start: float | None, end: float | None) -> str:
    """Return the id of a span: a hash that is safe in a file name, a shell and a spreadsheet."""
    span = f"{video} {format_time(start)} {format_time(end)}"
    # With a letter first, a spreadsheet cannot take the id for a number.
    return "c" + hashlib.sha256(span.encode()).hexdigest()[:_ID_HASH_DIGITS]


def parse_id(text: str) -> str:
    """Return a clip id in lower case, or "" for a blank one, which is derived later."""
    refuse_spreadsheet_damage(text)
    clip_id = text.lower()
    if clip_id and not re.fullmatch(ID_PATTERN, clip_id):
        raise InvalidError(
            "id",
            f"{text[:40]!r} is not a clip id. Use letters, digits, _ and -, with no dash first, "
            "or leave it blank to have one derived.",
        )
    return clip_id


def parse_reference(text: str) -> str:
    """Return the clip id by which a row refers to a clip in another file. It may not be blank."""
    if not text:
        raise InvalidError("id", "the clip id is missing. Fill it in, or delete the row.")
    return parse_id(text)


def parse_event(text: str) -> str:
    """Return an event's name as an ASCII slug, such as `izmir-2020`, which can start a patch id."""
    ascii_text = _with_accents_apart(text).encode("ascii", "ignore").decode()
    words = re.findall("[a-z0-9]+", ascii_text)
    if text and not words:
        message = f"{text[:40]!r} cannot name an event. Use Latin letters and digits."
        raise InvalidError("event", message)
    return "-".join(words)[:_MAX_EVENT_CHARACTERS]


def event_of_group(text: str) -> str:
    """Return the event for a group's name in any script, or "" for a cell that names no group.

    A name whose slug would lose letters gets a hash, so that two such names stay two events.
    """
    name = normalise_name(text)
    if name in _NO_GROUP:
        return ""
    letters = [letter for letter in _with_accents_apart(text) if letter.isalnum()]
    slug = parse_event(text) if any(map(str.isascii, letters)) else ""
    if slug and len(slug.replace("-", "")) == len(letters):
        return slug.rstrip("-")
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:_ID_HASH_DIGITS]
    kept = slug[: _MAX_EVENT_CHARACTERS - _ID_HASH_DIGITS - 1]
    return parse_event(f"{kept or 'group'}-{digest}")


def _with_accents_apart(text: str) -> str:
    return unicodedata.normalize("NFKD", normalise_name(text))


def parse_unit(text: str) -> str:
    """Return the unit that a split assigns to a part: a source or a clip id."""
    is_source = ":" in text or "/" in text
    return parse_video(text) if is_source else parse_reference(text)


def split_labels(taxonomy: Taxonomy, text: str) -> list[str]:
    """Return the labels in a cell as they were typed, known to the taxonomy or not.

    Labels are separated by `;`, `|` or a line break, or are written as a Python or JSON list.
    A comma separates them only where each part is a class, so `rain, heavy` is one label.
    """
    text = parse_text(text.replace("\n", ";"))
    if _PRINTED_LIST.fullmatch(text):
        items = [match["item"] for match in _QUOTED_ITEM.finditer(text)]
    else:
        items = re.split("[;|]", text)
    labels: list[str] = []
    for item in items:
        parts = [part for part in item.split(",") if normalise_name(part)]
        is_list = "," in item and not taxonomy.find(item) and all(map(taxonomy.find, parts))
        labels += parts if is_list else [item]
    return [label.strip() for label in labels if normalise_name(label)]


def parse_labels(taxonomy: Taxonomy, text: str) -> tuple[str, ...]:
    """Return the sorted classes that a cell's labels name. An unknown label is an error."""
    classes = {taxonomy.resolve(label) for label in split_labels(taxonomy, text)}
    return tuple(sorted(classes))


def parse_lang(text: str) -> str | None:
    """Return a language code in lower case, such as `pt-br`, or None for no language."""
    code = normalise_name(text).replace(" ", "-")
    if code in _NO_LANGUAGE:
        return None
    if not re.fullmatch(LANG_PATTERN, code):
        raise InvalidError("lang", f"{text[:40]!r} is not a language. Use a code such as tr.")
    return code


def find_part(text: str) -> str | None:
    """Return the part of a split that `text` names (train, val, test or foldN), or None."""
    name = normalise_name(text).replace(" ", "")
    return name if _FOLD.fullmatch(name) else _PART_OF_SYNONYM.get(name)


def parse_part(text: str) -> str:
    """Return the part of a split that `text` names. Any other text is an error."""
    if part := find_part(text):
        return part
    raise InvalidError("part", f"{text[:40]!r} is not a part. Use train, val, test or fold1.")


def choice_parser(
    rule: str, choices: Sequence[str], default: str | None = None
) -> Callable[[str], str]:
    """Return a parser for a cell that holds one of `choices`, in any letter case.

    An empty cell gives `default`, or is an error if there is none. `rule` names the error.
    """

    def parse(text: str) -> str:
        word = normalise_name(text)
        if word in choices:
            return word
        if not word and default is not None:
            return default
        message = f"{text[:40]!r} is not a {rule}. Use one of: {', '.join(choices)}."
        raise InvalidError(rule, message)

    return parse


def parse_number(text: str) -> float | None:
    """Return a signed number that has a decimal point or comma, or None for an empty cell."""
    if not text:
        return None
    if not _DECIMAL_NUMBER.fullmatch(text):
        raise InvalidError("number", f"{text[:40]!r} is not a number. Write it like 0.5.")
    return float(text.replace(",", "."))


def parse_day(text: str) -> str:
    """Return a date as YYYY-MM-DD, or "" for an empty cell.

    A spreadsheet's 31/12/2026 is accepted, since only one day fits it. 01/02/2026 is refused.
    """
    if not text:
        return ""
    days = _possible_days(text)
    if len(days) != 1:
        problem = "could be either of two days" if days else "is not a date"
        raise InvalidError("date", f"{text[:40]!r} {problem}. Write it as YYYY-MM-DD.")
    return days.pop().isoformat()


def _possible_days(text: str) -> set[date]:
    """Return each day that `text` may mean, read with the year, the day or the month first."""
    match = _DATE.fullmatch(text)
    if not match:
        return set()
    first, middle, last = map(int, match.group("first", "middle", "last"))
    if first > 99:
        readings = [(first, middle, last)]
    else:
        full_year = last if last > 99 else 2000 + last
        readings = [(full_year, middle, first)]
        if match["separator"] != ".":  # Dates with dots do not put the month first.
            readings.append((full_year, first, middle))
    days = set()
    for year, month, day in readings:
        with suppress(ValueError):
            days.add(date(year, month, day))
    return days


def one_line(text: str) -> str:
    """Return `text` with each run of spaces, line breaks and control codes as one space."""
    return " ".join(re.sub(_UNPRINTABLE_PATTERN, " ", text).split())


def escape_formula(text: str) -> str:
    """Return `text` with a `'` before it if a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA_START.match(text) else text


def parse_text(text: str) -> str:
    """Return a free-text cell on one line, without the `'` that `escape_formula` added."""
    if _FORMULA_START.match(text):
        text = text.removeprefix("'")
    return one_line(text)
