"""Read a corpus's files as bytes, TOML or JSON, with errors that name the file and the remedy."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from vidi_tools.corpus.store.conflicts import CONFLICT_MARKER, conflict_error
from vidi_tools.corpus.store.decoding import (
    MAX_FILE_BYTES,
    TEXT_SAMPLE_BYTES,
    decode_unicode,
    describe_content,
)
from vidi_tools.corpus.store.toml_keys import line_of
from vidi_tools.errors import InvalidError, VidiError

_MEBIBYTE = 2**20


def read_if_exists(path: Path) -> bytes | None:
    """Return a file's content, or None if there is no such file."""
    return path.read_bytes() if path.exists() else None


def read_annotation_file(path: Path, name: str) -> bytes:
    """Return a file's content. A file over the size limit is an error that calls it `name`."""
    size = path.stat().st_size
    if size <= MAX_FILE_BYTES:
        return path.read_bytes()
    with path.open("rb") as file:
        kind = describe_content(file.read(TEXT_SAMPLE_BYTES))
    message = (
        f"this looks like {kind} of {size / _MEBIBYTE:,.0f} MiB, and the limit is "
        f"{MAX_FILE_BYTES // _MEBIBYTE} MiB a file. Split it into several."
    )
    raise InvalidError("unreadable", message, name)


def parse_toml[Model: BaseModel](model: type[Model], data: bytes, name: str) -> Model:
    """Parse the content of the TOML file `name` into a pydantic model.

    The first fault is raised as an `InvalidError` with its line. Its rule is the model's name.
    """
    text = decode_unicode(data, name)
    if marker := CONFLICT_MARKER.search(text):
        lines_above = text.count("\n", 0, marker.start())
        raise conflict_error(name, lines_above + 1)
    rule = model.__name__.lower()
    try:
        return model.model_validate(tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        message = f"not valid TOML: {error}. Correct it."
        raise InvalidError(rule, message, name, _line_of_syntax_error(error, text)) from None
    except ValidationError as error:
        first_error = error.errors()[0]
        keys = [key for key in first_error["loc"] if isinstance(key, str)]  # no list indexes
        message = f"{'.'.join(keys)}: {first_error['msg']}. Correct it."
        raise InvalidError(rule, message, name, line_of(text, *keys)) from None


def _line_of_syntax_error(error: Exception, text: str) -> int:
    """Return the line that a TOML error names, or the last line if it names none."""
    if match := re.search(r"at line (?P<line>\d+)", str(error)):
        return int(match["line"])
    return text.count("\n") or 1


def read_toml[Model: BaseModel](model: type[Model], root: Path, name: str) -> Model | None:
    """Return the TOML file `name` of the corpus at `root` as a model, or None if it is absent."""
    path = root / name
    if not path.exists():
        return None
    return parse_toml(model, read_annotation_file(path, name), name)


def read_json(path: Path) -> Any:
    """Return the value in a JSON file that vidi wrote, and can write again if it is damaged."""
    try:
        return json.loads(path.read_bytes())
    except ValueError, RecursionError:
        raise VidiError(f"{path} is damaged. Delete it, and run what made it again.") from None
