"""Check the options of `vidi split`, and reconcile them with the split's stored settings."""

import re
from collections.abc import Iterable, Mapping

from pydantic import ValidationError

from vidi_tools.corpus.splits.parts import split_names_by_file
from vidi_tools.corpus.splits.settings import SplitSettings, settings_file
from vidi_tools.errors import UsageError
from vidi_tools.records.splits import Placement

_MAX_NAME_LENGTH = 60
_SPLIT_NAME = re.compile(r"\w[\w.-]*")


def check_split_name(name: str, placements: Iterable[Placement]) -> None:
    """Refuse a name that is unsafe as a file name, or differs from another split's only in case."""
    if len(name) > _MAX_NAME_LENGTH or not _SPLIT_NAME.fullmatch(name):
        raise UsageError(
            f"{name[:_MAX_NAME_LENGTH]!r} cannot name a split. "
            f"Use up to {_MAX_NAME_LENGTH} letters, digits, _ . -"
        )
    for other in split_names_by_file(placements).values():
        # The two would share their files on a disk that ignores case.
        if other != name and other.casefold() == name.casefold():
            raise UsageError(f"there is a split {other!r}. Give that name, or a different one.")


def parse_options(**options: object) -> dict[str, object]:
    """Return the options that are not None, validated and spelled as the settings store them."""
    given = {key: value for key, value in options.items() if value is not None}
    if "ratios" in given and "folds" in given:
        raise UsageError("--folds makes equal parts, so it takes no --ratios. Give one of them.")
    try:
        settings = SplitSettings.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        key = str(fault["loc"][0])
        cause = fault["msg"].removeprefix("Value error, ")
        raise UsageError(f"{_as_typed(key, given[key])}: {cause}.") from None
    return settings.model_dump(include=set(given))


def refuse_changed_options(name: str, stored: SplitSettings, given: Mapping[str, object]) -> None:
    """Refuse options that differ from the stored ones, because only --reset may move videos."""
    stored_options = stored.options()
    for key, value in given.items():
        if stored_options.get(key) != value:
            raise UsageError(
                f"{settings_file(name)}: this split was made with "
                f"{_as_command_line(stored_options)}, not {_as_typed(key, value)}.\n"
                "Add --reset to make it anew, or --name to keep both."
            )


def _as_command_line(options: Mapping[str, object]) -> str:
    """Return the options as they would be typed, without the flags that are off."""
    return " ".join(_as_typed(key, value) for key, value in options.items() if value is not False)


def _as_typed(key: str, value: object) -> str:
    """Return one option as it would be typed, such as `--seed 1` or `--only-fetched`."""
    option = "--" + key.replace("_", "-")
    return option if value is True else f"{option} {value}"
