"""Decide a split's settings, from what is stored and what the user asks for."""

import re
from collections.abc import Iterable, Mapping

from pydantic import ValidationError

from vidi_tools.corpus.splits.settings import SplitSettings, settings_file
from vidi_tools.errors import UsageError
from vidi_tools.records.splits import Placement, split_name


def check_name(name: str, rows: Iterable[Placement]) -> None:
    """Refuse a name that is not a file name of its own on every disk."""
    if not re.fullmatch(r"\w[\w.-]{0,59}", name):
        raise UsageError(f"{name[:60]!r} cannot name a split. Use up to 60 letters, digits, _ . -")
    for other in map(split_name, {row.file: row for row in rows}.values()):
        if other != name and other.casefold() == name.casefold():
            raise UsageError(f"there is a split {other!r}. Give that name, or a different one.")


def parse_options(**options: object) -> dict[str, object]:
    """The options that were given, checked, and spelled as they are stored."""
    given = {key: value for key, value in options.items() if value is not None}
    if {"ratios", "folds"} <= given.keys():
        raise UsageError("--folds makes equal parts, so it takes no --ratios. Give one of them.")
    try:
        return SplitSettings.model_validate(given).model_dump(include=set(given))
    except ValidationError as error:
        fault = error.errors()[0]
        key, cause = str(fault["loc"][0]), fault["msg"].removeprefix("Value error, ")
        raise UsageError(f"{_as_option(key, given[key])}: {cause}.") from None


def refuse_contradiction(name: str, stored: SplitSettings, given: Mapping[str, object]) -> None:
    """Other options would move videos, which only --reset may do."""
    in_use = stored.in_use()
    for key, value in given.items():
        if in_use.get(key) != value:
            made_with = " ".join(
                _as_option(*option) for option in in_use.items() if option[1] is not False
            )
            raise UsageError(
                f"{settings_file(name)}: this split was made with {made_with}, not "
                f"{_as_option(key, value)}.\nAdd --reset to make it anew, or --name to keep both."
            )


def _as_option(key: str, value: object) -> str:
    option = "--" + key.replace("_", "-")
    return option if value is True else f"{option} {value}"
