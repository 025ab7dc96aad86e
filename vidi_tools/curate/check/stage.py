"""Run every rule on a corpus, and hide the warnings that the team has accepted.

The rules work on a snapshot of the text files and not on the database, so they can report every
bad row at once, and can run in CI with no local state.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.store import journal, layout
from vidi_tools.corpus.store.team_settings import CheckSettings, Settings
from vidi_tools.curate.check.class_sizes import check_class_sizes
from vidi_tools.curate.check.clips import check_clips
from vidi_tools.curate.check.findings import Finding, assign_levels, cap_errors
from vidi_tools.curate.check.pairs import check_pairs
from vidi_tools.curate.check.references import check_references
from vidi_tools.curate.check.repair import repair
from vidi_tools.curate.check.splits import check_splits
from vidi_tools.curate.check.stray_files import check_stray_files
from vidi_tools.curate.check.vocabulary import check_vocabulary
from vidi_tools.curate.check.withdrawn import check_withdrawn
from vidi_tools.jobs import Progress
from vidi_tools.records.ledgers import Known
from vidi_tools.sources.published import Pin


@dataclass(frozen=True)
class CheckResult:
    """What a check found, and which files it repaired."""

    findings: list[Finding]  # errors first, and then by file and line
    known: int  # how many warnings annotations/known.csv hides
    fixed: list[str]  # the files that were repaired
    clips: int  # how many clips could be read

    def count(self, level: str) -> int:
        """Return the number of findings at a level, which is `error` or `warning`."""
        return sum(finding.level == level for finding in self.findings)


def check(
    corpus: Corpus,
    *,
    media: bool = False,
    fix: bool = False,
    accept: bool = False,
    progress: Progress | None = None,
) -> CheckResult:
    """Check a corpus's annotations, and return the findings. By default this changes no file.

    `media` also decodes the clips on disk. `fix` first makes the repairs that cannot be wrong.
    `accept` records the present warnings in annotations/known.csv, which hides them from now on.
    """
    fixed_files = repair(corpus) if fix else []
    if journal.is_unfinished(corpus.root):
        with corpus.edit():
            pass  # Opening an edit finishes the write that was killed.
    snapshot = Snapshot.of_folder(corpus.root)
    team_settings = snapshot.toml(Settings, layout.SETTINGS) or Settings()
    snapshot.toml(Pin, layout.PIN)  # read only so that its fault, if any, is noted

    rule_findings = list(cap_errors(_check_annotations(snapshot, team_settings.check)))
    if media:
        from vidi_tools.curate.check.media import check_media

        rule_findings += check_media(corpus.root, snapshot, progress or Progress())
    # Only now is the list of faults complete: the rules parse the lexicons, which may add to it.
    read_faults = [Finding.from_error(error) for error in snapshot.faults]
    findings = assign_levels(read_faults + rule_findings, team_settings.check)

    known_keys = {row.key for row in snapshot.rows(Known)}
    if accept:
        known_keys |= _accept_warnings(corpus, findings)
    shown = [finding for finding in findings if not finding.is_hidden_by(known_keys)]
    shown.sort(key=lambda finding: (finding.level, finding.file, finding.line))
    return CheckResult(
        findings=shown,
        known=len(findings) - len(shown),
        fixed=fixed_files,
        clips=len(snapshot.clips),
    )


def _check_annotations(snapshot: Snapshot, settings: CheckSettings) -> Iterator[Finding]:
    """Yield the findings of every rule that needs no media."""
    yield from check_vocabulary(snapshot)
    yield from check_stray_files(snapshot)
    yield from check_clips(snapshot, settings)
    yield from check_class_sizes(snapshot, settings)
    yield from check_references(snapshot)
    yield from check_pairs(snapshot)
    yield from check_splits(snapshot)
    yield from check_withdrawn(snapshot)


def _accept_warnings(corpus: Corpus, findings: Iterable[Finding]) -> set[str]:
    """Record the warnings among `findings` in annotations/known.csv, and return their keys."""
    rows = [finding.as_known() for finding in findings if finding.can_be_accepted]
    with corpus.edit() as edit:
        for row in rows:
            edit.table(Known).setdefault(row.key, row)
    return {row.key for row in rows}
