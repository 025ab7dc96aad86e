"""The models of vidi.toml, which holds the settings that a team shares through git."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from vidi_tools.records.times import USUAL_LENGTH

# The rules of `vidi check` that give warnings. Every other rule gives an error, and cannot be
# turned off.
WarningRule = Literal[
    "length",
    "overlap",
    "past-end",
    "thin-class",
    "few-videos",
    "unsplit",
    "clip-leak",
    "copy-labels",
    "giant-group",
    "shared-term",
    "stray-file",
    "media-black",
    "media-blank",
    "media-dark",
    "media-bright",
    "media-text",
    "media-frozen",
    "media-blurred",
    "media-tiny",
    "media-cut",
    "media-changed",
]
WARNINGS = frozenset(get_args(WarningRule))


class CheckSettings(BaseModel):
    """The [check] table of vidi.toml: the thresholds and the levels of `vidi check`'s warnings."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    shortest: float = Field(
        default=USUAL_LENGTH.shortest,
        description="A clip of fewer seconds gets a `length` warning.",
    )
    longest: float = Field(
        default=USUAL_LENGTH.longest, description="A clip of more seconds gets a `length` warning."
    )
    min_clips: int = Field(
        default=20, description="A class with fewer clips gets a `thin-class` warning."
    )
    min_videos: int = Field(
        default=10, description="A class with fewer videos gets a `few-videos` warning."
    )
    rules: dict[WarningRule, Literal["off", "warning", "error"]] = Field(
        default={}, description="The level of each rule that is not to be a warning."
    )


class Dataset(BaseModel):
    """The [dataset] table of vidi.toml: what the dataset card of an export says."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    name: str = "Labelled clips"
    description: str = "A dataset built with vidi."
    license: str = Field(
        default="unknown",
        description="The licence of the team's own annotations. Each source has its own.",
    )
    url: str = "./"
    creator: str = "unknown"
    published: str = Field(
        default="", description="A day as YYYY-MM-DD. By default, that of the last change."
    )


class Settings(BaseModel):
    """The content of vidi.toml: the settings that a team shares."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    check: CheckSettings = Field(default_factory=CheckSettings)
    dataset: Dataset = Field(default_factory=Dataset)
