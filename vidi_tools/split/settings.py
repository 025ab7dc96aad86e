"""Decide a split's settings, from what is stored and what the user asks for."""

import re
from collections.abc import Iterable, Mapping, Sequence

from pydantic import ValidationError

from vidi_tools.corpus.splits import SplitSettings, parts_of, settings_file
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.records.rows import Clip, FrozenClip, Placement, split_name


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


def infer_settings(
    rows: Sequence[Placement], clips: Sequence[Clip], given: Mapping[str, object]
) -> SplitSettings:
    """Settings for a new split, or for one that was imported or typed, which they must keep."""
    inferred: dict[str, object] = {}
    folds = [int(row.part.removeprefix("fold")) for row in rows if row.part.startswith("fold")]
    if folds and "ratios" not in given:
        inferred["folds"] = max(2, *folds)
    parts = parts_of(clips, {row.unit: row.part for row in rows}, ())
    placed = {(clip.video, parts[clip.id]) for clip in clips if clip.id in parts}
    if len(placed) > len({video for video, _ in placed}):
        inferred["by"] = "clip"
    return SplitSettings.model_validate({**inferred, **given})


def check_parts(settings: SplitSettings, rows: Iterable[Placement | FrozenClip]) -> None:
    """Refuse a stored part that the split does not have."""
    parts = list(settings.shares)
    for row in rows:
        if row.part not in parts:
            message = (
                f"{row.part} is not a part of this split, which has {parts[0]} to {parts[-1]}. "
                "Correct the row, or start again with --reset or --name."
            )
            raise InvalidError("part", message, row.file, row.line)


def _as_option(key: str, value: object) -> str:
    option = "--" + key.replace("_", "-")
    return option if value is True else f"{option} {value}"
