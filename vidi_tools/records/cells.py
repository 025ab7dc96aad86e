"""Between the text of one cell and its value. Times and videos have their own modules."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import date

from vidi_tools.errors import InvalidError
from vidi_tools.records.taxonomy import Taxonomy, normalise_name
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import parse_video, refuse_spreadsheet_damage

ID_PATTERN = r"^[a-z0-9_][a-z0-9_-]{0,99}$"
LANG_PATTERN = r"^[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}$"
_FORMULA = re.compile(r"'*[=+\-@]")
_PARTS = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validate", "validation", "dev"], "val"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}


def derive_id(video: str, start: float | None, end: float | None) -> str:
    """A name for a span that is safe in a file name, a shell and a spreadsheet."""
    span = f"{video} {format_time(start)} {format_time(end)}"
    return "c" + hashlib.sha256(span.encode()).hexdigest()[:15]


def parse_id(text: str) -> str:
    """A clip id, or "" for one that is still to be derived."""
    typed = text.lower()
    refuse_spreadsheet_damage(text)
    if typed and not re.fullmatch(ID_PATTERN, typed):
        raise InvalidError(
            "id",
            f"{text[:40]!r} is not a clip id. Use letters, digits, _ and -, with no dash first, "
            "or leave it blank to have one derived.",
        )
    return typed


def parse_reference(text: str) -> str:
    """The id of a clip that stands in another file."""
    if not text:
        raise InvalidError("id", "the clip id is missing. Fill it in, or delete the row.")
    return parse_id(text)


def parse_event(text: str) -> str:
    """An event's name, fit to begin a patch's id."""
    plain = unicodedata.normalize("NFKD", normalise_name(text)).encode("ascii", "ignore").decode()
    if (name := "-".join(re.findall("[a-z0-9]+", plain))[:60]) or not text:
        return name
    raise InvalidError(
        "event", f"{text[:40]!r} cannot name an event. Use Latin letters and digits."
    )


def parse_unit(text: str) -> str:
    """What a split places: a source or a clip."""
    return parse_video(text) if ":" in text or "/" in text else parse_reference(text)


def split_labels(taxonomy: Taxonomy, text: str) -> list[str]:
    """The labels in a cell, as typed. A comma divides them too, unless a class has it."""
    text = parse_text(text.replace("\n", ";"))
    if re.fullmatch(r"""\[ *(['"].*['"])? *]""", text):  # a list, as Python or JSON print it
        parts = [match[2] for match in re.finditer(r"""(['"])(.*?)\1""", text)]
    else:
        parts = re.split("[;|]", text)
    labels = (label for p in parts for label in ([p] if taxonomy.find(p) else p.split(",")))
    return [label.strip() for label in labels if normalise_name(label)]


def parse_labels(taxonomy: Taxonomy, text: str) -> tuple[str, ...]:
    """The classes in a cell, sorted."""
    return tuple(sorted({taxonomy.resolve(label) for label in split_labels(taxonomy, text)}))


def parse_lang(text: str) -> str | None:
    """A lower-case language code, or None for no language."""
    code = normalise_name(text).replace(" ", "-")
    if code in ("", "und", "n-a", "nan", "none", "null"):
        return None
    if not re.fullmatch(LANG_PATTERN, code):
        raise InvalidError("lang", f"{text[:40]!r} is not a language. Use a code such as tr.")
    return code


def find_part(text: str) -> str | None:
    """`train`, `val`, `test` or `foldN`, from any of their usual names."""
    name = normalise_name(text).replace(" ", "")
    return name if re.fullmatch(r"fold[1-9]\d{0,2}", name) else _PARTS.get(name)


def parse_part(text: str) -> str:
    """Like `find_part`, but anything else is an error."""
    if part := find_part(text):
        return part
    raise InvalidError("part", f"{text[:40]!r} is not a part. Use train, val, test or fold1.")


def one_of(rule: str, words: Mapping[str, str]) -> Callable[[str], str]:
    """A parser for a cell that holds one of a few words, in any letter case."""

    def parse(text: str) -> str:
        if normalise_name(text) in words:
            return words[normalise_name(text)]
        choices = ", ".join(word for word in dict.fromkeys(words.values()) if word)
        raise InvalidError(rule, f"{text[:40]!r} is not a {rule}. Use one of: {choices}.")

    return parse


def parse_number(text: str) -> float | None:
    """A signed decimal number."""
    if not text:
        return None
    if not re.fullmatch(r"[-+]?(\d{1,9}([.,]\d*)?|[.,]\d+)", text):
        raise InvalidError("number", f"{text[:40]!r} is not a number. Write it like 0.5.")
    return float(text.replace(",", "."))


def parse_day(text: str) -> str:
    """A date as YYYY-MM-DD. A spreadsheet's 31/12/2026 is read where only one day fits."""
    if not text:
        return ""
    readings: list[list[int]] = []
    if match := re.fullmatch(r"(\d{1,4})([-/.])(\d\d?)\2(\d{1,4})([ T][0:]+)?", text):
        a, b, c = int(match[1]), int(match[3]), int(match[4])
        readings = [[a, b, c]] if a > 99 else [[c, b, a]] + [[c, a, b]] * (match[2] != ".")
    days = set()
    for year, month, day in readings:
        try:
            days.add(date(year if year > 99 else 2000 + year, month, day))
        except ValueError:
            continue
    if len(days) != 1:
        fault = "could be either of two days" if days else "is not a date"
        raise InvalidError("date", f"{text[:40]!r} {fault}. Write it as YYYY-MM-DD.")
    return days.pop().isoformat()


def one_line(text: str) -> str:
    """Text from outside, without line breaks or terminal control codes."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", " ", text).split())


def escape_formula(text: str) -> str:
    """Free text that a spreadsheet will not run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def parse_text(text: str) -> str:
    """The inverse of `escape_formula`."""
    return one_line(text.removeprefix("'") if _FORMULA.match(text) else text)
