"""What a check finds, and how vidi.toml configures it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field

from vidi_tools.errors import InvalidError
from vidi_tools.records.row import Row
from vidi_tools.records.rows import Known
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


@dataclass(frozen=True)
class Finding:
    """One mistake. `subject` names it in a way that outlasts a change of line."""

    file: str
    line: int
    rule: str
    message: str
    subject: str = ""
    level: str = "error"

    @classmethod
    def of(cls, fault: InvalidError) -> Self:
        """A fault that reading found."""
        return cls(fault.file, fault.line, fault.rule, fault.message)

    @classmethod
    def at(cls, row: Row, rule: str, message: str, subject: str = "") -> Self:
        """A finding about a row."""
        return cls(row.file, row.line, rule, message, subject)

    def as_known(self) -> Known:
        """The row that hides this finding."""
        return Known(rule=self.rule, subject=self.subject)


class CheckSettings(BaseModel):
    """The [check] table."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    shortest: float = Field(default=USUAL_LENGTH[0], description="In seconds.")
    longest: float = USUAL_LENGTH[1]
    min_clips: int = Field(default=20, description="A class with fewer is thin.")
    min_videos: int = Field(default=10, description="A class with fewer rests on few.")
    rules: dict[WarningRule, Literal["off", "warning", "error"]] = {}

    def apply(self, findings: Iterable[Finding]) -> list[Finding]:
        """The findings at their levels, without those that are off."""
        levels: dict[str, str] = dict.fromkeys(WARNINGS, "warning")
        levels.update(self.rules.items())
        levelled = (replace(f, level=levels.get(f.rule, "error")) for f in findings)
        return [finding for finding in levelled if finding.level != "off"]


class Settings(BaseModel):
    """vidi.toml"""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    check: CheckSettings = Field(default_factory=CheckSettings)
