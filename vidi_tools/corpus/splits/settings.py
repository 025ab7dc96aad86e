"""The options that a split was made with, and the names of the split's files."""

import re
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.corpus.store.edit import Edit
from vidi_tools.corpus.store.text_files import parse_toml, read_toml

DEFAULT_SPLIT = "default"

TRAIN = "train"
VAL = "val"
TEST = "test"
FOLD_PREFIX = "fold"

MIN_FOLDS = 2
MAX_FOLDS = 100

_HOLD_OUT_PARTS = (TRAIN, VAL, TEST)
_RATIO_SEPARATOR = re.compile(r"\s*[/:,]\s*")
_RATIO = re.compile(r"\d{1,3}|\d{0,3}\.\d{1,4}")
_RATIO_TOTALS = (1, 10, 100)  # 0.8/0.1/0.1, 8/1/1 and 80/10/10 mean the same.
_MILLIONTHS_PER_PERCENT = 10_000

# These fields are not options of `vidi split`. They record what has happened to the split.
_STATE_FIELDS = {"imported", "frozen", "frozen_sequences"}


class SplitSettings(BaseModel):
    """The contents of annotations/splits/NAME.toml: a split's options, and whether it is frozen.

    Placing new clips changes nothing here, so two git branches that extend a split merge cleanly.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    ratios: str = Field(
        default="80/10/10", description="The percentages of training, validation and test."
    )
    folds: int | None = Field(
        default=None,
        ge=MIN_FOLDS,
        le=MAX_FOLDS,
        description="The number of equal folds, which replace the ratios.",
    )
    seed: int = Field(default=0, ge=0, lt=2**63)
    by: Literal["group", "clip"] = "group"
    only_fetched: bool = False
    imported: bool = Field(default=False, description="Whether imports may add to the split.")
    frozen: str = Field(default="", description="The checksum of the list of frozen clips.")
    frozen_sequences: str = Field(
        default="", description="The checksum of the frozen satellite patches."
    )

    @field_validator("ratios")
    @classmethod
    def _normalise_ratios(cls, text: str) -> str:
        """Return the ratios as percentages with slashes, so that `8:1:1` becomes `80/10/10`."""
        numbers = _RATIO_SEPARATOR.split(text.strip())
        if len(numbers) != len(_HOLD_OUT_PARTS) or not all(map(_RATIO.fullmatch, numbers)):
            raise ValueError("give train/val/test, such as 80/10/10 or 80/0/20")
        train, val, test = map(Decimal, numbers)
        total = train + val + test
        if total not in _RATIO_TOTALS:
            raise ValueError(f"they add up to {total}, and must add up to 100")
        if not train:
            raise ValueError("training must have a share")
        percentages = (100 * ratio / total for ratio in (train, val, test))
        return "/".join(f"{percentage.normalize():f}" for percentage in percentages)

    @property
    def shares(self) -> dict[str, int]:
        """The integer weight of each part, in order: 1 for a fold, or else in millionths."""
        if self.folds:
            return {f"{FOLD_PREFIX}{number}": 1 for number in range(1, self.folds + 1)}
        percentages = map(Decimal, self.ratios.split("/"))
        millionths = (int(percentage * _MILLIONTHS_PER_PERCENT) for percentage in percentages)
        return dict(zip(_HOLD_OUT_PARTS, millionths, strict=True))

    @property
    def places_single_clips(self) -> bool:
        """Whether each new clip is placed on its own, and not with its group.

        An imported split may be marked `by = "clip"` because it came with leaks. Its new clips
        are still placed by group, so that they add no more leaks.
        """
        return self.by == "clip" and not self.imported

    def options(self) -> dict[str, object]:
        """Return the options of `vidi split` by name, with either `ratios` or `folds`."""
        unused = "ratios" if self.folds else "folds"
        return self.model_dump(exclude={unused, *_STATE_FIELDS})

    def as_toml(self) -> str:
        """Return the text of the split's settings file."""
        import tomlkit

        state = self.model_dump(include=_STATE_FIELDS, exclude_defaults=True)
        return tomlkit.dumps(self.options() | state)


def placements_file(name: str) -> str:
    """Return the path, within the corpus, of the file that gives each unit of a split its part."""
    return f"annotations/splits/{name}.csv"


def settings_file(name: str) -> str:
    """Return the path, within the corpus, of the file that holds a split's settings."""
    return f"annotations/splits/{name}.toml"


def frozen_file(name: str) -> str:
    """Return the path of a split's list of frozen clips. The split is frozen while it has rows."""
    return f"annotations/frozen/{name}.csv"


def has_split(corpus: Corpus, name: str) -> bool:
    """Return whether the split called `name` has any file. This reads none of them."""
    files = (placements_file(name), settings_file(name), frozen_file(name))
    return any((corpus.root / file).exists() for file in files)


def read_settings(corpus: Corpus, name: str) -> SplitSettings:
    """Return the settings of a split, or the defaults if it has no settings file."""
    return read_toml(SplitSettings, corpus.root, settings_file(name)) or SplitSettings()


def stored_settings(edit: Edit, name: str) -> SplitSettings | None:
    """Return the settings of a split as an open edit sees them, or None if it has no such file."""
    file = settings_file(name)
    text = edit.read(file)
    if text is None:
        return None
    return parse_toml(SplitSettings, text.encode(), file)
