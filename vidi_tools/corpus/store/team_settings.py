"""vidi.toml: the settings that a team shares."""

from typing import Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from vidi_tools.records.times import USUAL_LENGTH

# Every other rule is an error, and cannot be turned off.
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
    "media-frozen",
    "media-cut",
]
WARNINGS = frozenset(get_args(WarningRule))


class CheckSettings(BaseModel):
    """The [check] table."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    shortest: float = Field(default=USUAL_LENGTH[0], description="In seconds.")
    longest: float = USUAL_LENGTH[1]
    min_clips: int = Field(default=20, description="A class with fewer is thin.")
    min_videos: int = Field(default=10, description="A class with fewer rests on few.")
    rules: dict[WarningRule, Literal["off", "warning", "error"]] = {}


class Dataset(BaseModel):
    """The [dataset] table, for an export's card."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    name: str = "Incident clips"
    description: str = "Labelled clips of videos, built with vidi."
    license: str = "unknown"
    url: str = "./"
    creator: str = "unknown"
    published: str = Field(default="", description="YYYY-MM-DD. By default, the last change's.")


class Settings(BaseModel):
    """vidi.toml"""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    check: CheckSettings = Field(default_factory=CheckSettings)
    dataset: Dataset = Field(default_factory=Dataset)
