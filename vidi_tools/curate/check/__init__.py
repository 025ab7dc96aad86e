"""Find every mistake that can be seen in the annotations, and repair those that are certain."""

from dataclasses import dataclass
from itertools import chain

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.store import journal, layout
from vidi_tools.corpus.store.team_settings import WARNINGS, Settings
from vidi_tools.curate.check.clips import check_clips
from vidi_tools.curate.check.findings import Finding, at_their_levels
from vidi_tools.curate.check.references import check_pairs, check_references, check_splits
from vidi_tools.curate.check.repair import repair
from vidi_tools.curate.check.vocabulary import check_vocabulary
from vidi_tools.jobs import Progress
from vidi_tools.records.ledgers import Known


@dataclass(frozen=True)
class CheckResult:
    """What a check found, errors first, and what it did."""

    findings: list[Finding]
    known: int  # warnings that annotations/known.csv hides
    fixed: list[str]  # the files that were repaired
    clips: int

    def count(self, level: str) -> int:
        """How many findings are errors, or warnings."""
        return sum(finding.level == level for finding in self.findings)


def check(
    corpus: Corpus,
    *,
    media: bool = False,
    fix: bool = False,
    accept: bool = False,
    progress: Progress | None = None,
) -> CheckResult:
    """Check the annotations. Nothing is written but by `fix`, and by `accept` for the warnings."""
    fixed = repair(corpus) if fix else []
    if journal.is_unfinished(corpus.root):
        with corpus.edit():
            pass  # It finishes the write that was killed.
    snapshot = Snapshot.of_folder(corpus.root)
    settings = (snapshot.toml(Settings, layout.SETTINGS) or Settings()).check
    found = [
        *check_vocabulary(snapshot),
        *check_clips(snapshot, settings),
        *check_references(snapshot),
        *check_pairs(snapshot),
        *check_splits(snapshot),
    ]
    if media:
        from vidi_tools.curate.check.media import check_media

        found += check_media(corpus.root, snapshot, progress or Progress())
    everything = at_their_levels(chain(map(Finding.of, snapshot.faults), found), settings)
    known = {row.key for row in snapshot.rows(Known)}
    if accept:
        with corpus.edit() as edit:
            for row in (finding.as_known() for finding in everything if finding.rule in WARNINGS):
                known.add(edit.table(Known).setdefault(row.key, row).key)
    findings = [f for f in everything if f.rule not in WARNINGS or f.as_known().key not in known]
    findings.sort(key=lambda finding: (finding.level, finding.file, finding.line))
    return CheckResult(findings, len(everything) - len(findings), fixed, len(snapshot.clips))
