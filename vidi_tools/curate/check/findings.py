"""A finding, which is one breach of one rule, and its level: error or warning."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from vidi_tools.corpus.store.tables import MAX_FAULTS
from vidi_tools.corpus.store.team_settings import WARNINGS, CheckSettings
from vidi_tools.errors import InvalidError
from vidi_tools.records.ledgers import Known
from vidi_tools.records.row import Row


@dataclass(frozen=True)
class Finding:
    """One mistake that `check` found, with its place and the rule that it breaks."""

    file: str
    line: int
    rule: str
    message: str
    # What a warning is about, such as a class. Unlike the line it outlasts edits to the file, so
    # annotations/known.csv identifies an accepted warning by rule and subject.
    subject: str = ""
    level: str = "error"  # or "warning"

    @classmethod
    def from_error(cls, error: InvalidError) -> Self:
        """Return the finding for an error that already has its rule, file and line."""
        return cls(error.file, error.line, error.rule, error.message)

    @classmethod
    def for_row(cls, row: Row, rule: str, message: str, subject: str = "") -> Self:
        """Return a finding at the file and line of a row."""
        return cls(row.file, row.line, rule, message, subject)

    @property
    def can_be_accepted(self) -> bool:
        """Whether the rule is one of the warnings, even if vidi.toml makes an error of it."""
        return self.rule in WARNINGS

    def as_known(self) -> Known:
        """Return the row of annotations/known.csv that would hide this finding."""
        return Known(rule=self.rule, subject=self.subject)

    def is_hidden_by(self, known_keys: Container[str]) -> bool:
        """Return whether this is an accepted warning, given the keys of annotations/known.csv."""
        return self.can_be_accepted and self.as_known().key in known_keys


def cap_errors(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Yield the findings, but only the first 1,000 breaches in a file of each rule for errors.

    One more finding counts the rest. Warnings are all kept, since each may be an accepted one.
    """
    counts: Counter[tuple[str, str]] = Counter()
    first_left_out = []
    for finding in findings:
        counts[finding.file, finding.rule] += 1
        count = counts[finding.file, finding.rule]
        if count <= MAX_FAULTS or finding.can_be_accepted:
            yield finding
        elif count == MAX_FAULTS + 1:
            first_left_out.append(finding)
    for finding in first_left_out:
        more = counts[finding.file, finding.rule] - MAX_FAULTS - 1
        others = f" This file has {more:,} more like this, which are not listed." if more else ""
        yield replace(finding, message=finding.message + others)


def assign_levels(findings: Iterable[Finding], settings: CheckSettings) -> list[Finding]:
    """Return the findings with the level of their rule, except those whose rule is turned off."""
    level_of_rule: dict[str, str] = dict.fromkeys(WARNINGS, "warning")
    level_of_rule.update(settings.rules.items())
    kept = []
    for finding in findings:
        level = level_of_rule.get(finding.rule, "error")
        if level != "off":
            kept.append(replace(finding, level=level))
    return kept
