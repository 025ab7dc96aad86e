"""What a check finds."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from vidi_tools.corpus.store.team_settings import WARNINGS, CheckSettings
from vidi_tools.errors import InvalidError
from vidi_tools.records.ledgers import Known
from vidi_tools.records.row import Row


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


def at_their_levels(findings: Iterable[Finding], settings: CheckSettings) -> list[Finding]:
    """The findings as errors and warnings, without those that are off."""
    levels: dict[str, str] = dict.fromkeys(WARNINGS, "warning")
    levels.update(settings.rules.items())
    levelled = (replace(f, level=levels.get(f.rule, "error")) for f in findings)
    return [finding for finding in levelled if finding.level != "off"]
