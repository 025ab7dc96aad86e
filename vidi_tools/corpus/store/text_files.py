"""Read a user's file as text, however it was saved."""

import json
import re
import tomllib
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import chardet
from pydantic import BaseModel, ValidationError

from vidi_tools.errors import InvalidError, VidiError

MAX_FILE_BYTES = 256 * 2**20
CONFLICT_MARKER = re.compile(r"^(?:<{7}|={7}|>{7}|\|{7})(?=[\s,;]|$)", re.MULTILINE)
_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Windows-1254 (Turkish) reads Western European text too.
_ENCODINGS = [*_UNICODE, "ascii", "cp1254", "cp1251", "cp1256", "gb18030"]
_KEY = r"""("[^"]*"|'[^']*'|[\w-]+)"""
_KEYS = re.compile(rf"[ \t]*(?:\[ *)?{_KEY} *(?:\. *{_KEY} *)?[=.\]]")


def read_annotation_file(path: Path, name: str) -> bytes:
    """The content of an annotation file, which errors call `name`."""
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        with path.open("rb") as file:
            kind = looks_like(file.read(4096))
        raise InvalidError(
            "unreadable",
            f"this looks like {kind} of {size / 2**20:,.0f} MiB, and the limit is "
            f"{MAX_FILE_BYTES // 2**20} MiB a file. Split it into several.",
            name,
        )
    return path.read_bytes()


def decode_text(data: bytes) -> str:
    """Text with plain newlines."""
    found = chardet.detect(
        data, max_bytes=MAX_FILE_BYTES, include_encodings=_ENCODINGS, no_match_encoding="cp1254"
    )
    text = data.decode(found["encoding"] or "utf-8", errors="replace")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def looks_like(data: bytes) -> str:
    """What a file that vidi cannot use seems to be."""
    import filetype

    if kind := filetype.guess(data[:8192]):
        return f"a {kind.extension.upper()} file ({kind.mime})"
    text = decode_text(data[:4096]).strip()
    if not data.strip():
        return "an empty file"
    if not text or re.search(r"[\x00-\x08\x0e-\x1f]", text):
        return "binary data"
    if text.startswith("<"):
        return "a web page (HTML)" if "html" in text.lower() else "XML"
    if text.startswith("version https://git-lfs"):
        return "a Git LFS pointer"
    return f"text that starts with {text.splitlines()[0][:50]!r}"


def conflict_error(name: str, line: int) -> InvalidError:
    """The error for a merge that git left unfinished."""
    message = (
        "merge-conflict marker. `vidi check --fix` merges tables, once the taxonomy is sound. "
        "Of what it leaves, keep one side and delete the markers."
    )
    return InvalidError("merge-conflict", message, name, line)


def parse_toml[Model: BaseModel](model: type[Model], data: bytes, name: str) -> Model:
    """A TOML file as `model`. The error names the line."""
    text = decode_text(data)
    if marker := CONFLICT_MARKER.search(text):
        raise conflict_error(name, text.count("\n", 0, marker.start()) + 1)
    rule = model.__name__.lower()
    try:
        return model.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = int(place[1]) if place else text.count("\n") or 1
        raise InvalidError(rule, f"not valid TOML: {error}. Correct it.", name, line) from None
    except ValidationError as error:
        fault = error.errors()[0]
        keys = [key for key in fault["loc"] if isinstance(key, str)]
        message = f"{'.'.join(keys)}: {fault['msg']}. Correct it."
        raise InvalidError(rule, message, name, line_of(text, *keys)) from None


def read_toml[Model: BaseModel](model: type[Model], root: Path, name: str) -> Model | None:
    """The file `name` of a corpus, if there is one."""
    path = root / name
    return parse_toml(model, read_annotation_file(path, name), name) if path.exists() else None


def read_json(path: Path) -> Any:
    """A JSON file that vidi wrote."""
    try:
        return json.loads(path.read_bytes())
    except ValueError, RecursionError:
        raise VidiError(f"{path} is damaged. Delete it, and run what made it again.") from None


class Key(NamedTuple):
    """Where a key stands in a TOML file."""

    start: int
    end: int
    line: int


def find_key(text: str, *keys: str) -> Key | None:
    """Where the last that can be found of some nested TOML keys stands."""
    found = None
    for key in keys:
        later = (place for place in _keys(text).get(key, ()) if not found or place > found)
        found = next(later, found)
    return found


def line_of(text: str, *keys: str) -> int:
    """The line of a TOML file on which the last of some nested keys stands."""
    return found.line if (found := find_key(text, *keys)) else 1


@lru_cache(1)  # `check` may ask for each of thousands of classes.
def _keys(text: str) -> dict[str, list[Key]]:
    places, offset = defaultdict(list), 0
    for number, line in enumerate(text.split("\n"), 1):
        if match := _KEYS.match(line):
            for group in filter(match.group, (1, 2)):
                place = Key(offset + match.start(group), offset + match.end(group), number)
                places[match[group].strip("\"'")].append(place)
        offset += len(line) + 1
    return places
