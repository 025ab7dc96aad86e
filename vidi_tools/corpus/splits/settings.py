"""The options that a split was made with, and the names of its files."""

import re
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from vidi_tools.corpus.store.corpus import Corpus, Edit
from vidi_tools.corpus.store.text_files import parse_toml, read_toml

TRAIN = "train"

MAX_FOLDS = 100

_MARKS = {
    "imported",
    "frozen",
    "frozen_sequences",
}  # what vidi notes of a split, beside its options


class SplitSettings(BaseModel):
    """annotations/splits/NAME.toml: only what two branches that extend a split write alike."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    ratios: str = Field(
        default="80/10/10", description="Training, validation and test, in percent."
    )
    folds: int | None = Field(default=None, ge=2, le=MAX_FOLDS, description="Replaces the ratios.")
    seed: int = Field(default=0, ge=0, lt=2**63)
    by: Literal["group", "clip"] = "group"
    only_fetched: bool = False
    imported: bool = Field(default=False, description="Whether imports may add to the split.")
    frozen: str = Field(default="", description="The seal of its list of frozen clips.")
    frozen_sequences: str = Field(default="", description="The seal of its held-out patches.")

    @field_validator("ratios")
    @classmethod
    def _as_percent(cls, text: str) -> str:
        numbers = re.split(r"\s*[/:,]\s*", text.strip())
        if len(numbers) != 3 or not all(
            re.fullmatch(r"\d{1,3}|\d{0,3}\.\d{1,4}", n) for n in numbers
        ):
            raise ValueError("give train/val/test, such as 80/10/10 or 80/0/20")
        ratios = [Decimal(number) for number in numbers]
        if sum(ratios) not in (1, 10, 100):
            raise ValueError(f"they add up to {sum(ratios)}, and must add up to 100")
        if not ratios[0]:
            raise ValueError("training must have a share")
        return "/".join(f"{(100 * ratio / sum(ratios)).normalize():f}" for ratio in ratios)

    @property
    def shares(self) -> dict[str, int]:
        """Each part's share, as a whole number."""
        if self.folds:
            return {f"fold{number + 1}": 1 for number in range(self.folds)}
        millionths = (int(Decimal(ratio) * 10_000) for ratio in self.ratios.split("/"))
        return dict(zip((TRAIN, "val", "test"), millionths, strict=True))

    @property
    def deals_clips(self) -> bool:
        """Whether new clips are placed one by one. A leak that was imported is not added to."""
        return self.by == "clip" and not self.imported

    def in_use(self) -> dict[str, object]:
        """The settings that count: the ratios or the folds, and the rest."""
        return self.model_dump(exclude={"ratios" if self.folds else "folds", *_MARKS})

    def as_toml(self) -> str:
        """The text of its file."""
        import tomlkit

        marks = self.model_dump(include=_MARKS, exclude_defaults=True)
        return tomlkit.dumps(self.in_use() | marks)


def placements_file(name: str) -> str:
    """The file with the part of each unit."""
    return f"annotations/splits/{name}.csv"


def settings_file(name: str) -> str:
    """The file with the options that a split was made with."""
    return f"annotations/splits/{name}.toml"


def frozen_file(name: str) -> str:
    """The file with a split's held-out clips. The split is frozen while that has rows."""
    return f"annotations/frozen/{name}.csv"


def read_settings(corpus: Corpus, name: str) -> SplitSettings:
    """The settings of a split, or the default ones."""
    return read_toml(SplitSettings, corpus.root, settings_file(name)) or SplitSettings()


def stored_settings(edit: Edit, name: str) -> SplitSettings | None:
    """The settings of a split, if it has a file of them."""
    text = edit.read(settings_file(name))
    return None if text is None else parse_toml(SplitSettings, text.encode(), settings_file(name))
