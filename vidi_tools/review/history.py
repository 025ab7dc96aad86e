"""Store a reviewer's decisions, and take them back.

Every decision, whether on clips, on a pair or in a second pass, is a list of changes to rows. It
*stands* while those rows are as it left them and no later decision has touched them. Only a
decision that stands can be undone.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.records.audits import Audit
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.reviews import Review
from vidi_tools.records.row import Row

# The columns that a decision may set. A change to any other does not concern it.
_DECIDED_COLUMNS: dict[type[Row], tuple[str, ...]] = {
    Clip: ("start", "end", "labels", "status", "reviewer"),
    Pair: ("verdict", "reviewer"),
    Review: Review.columns(),
    Audit: Audit.columns(),
}

# Checks and stores clips as `vidi label` does, each given as it is and as it is to be.
type ClipWriter = Callable[[Corpus, Edit, Sequence[tuple[Clip, Clip]]], object]


class OvertakenError(VidiError):
    """An undo was refused because its decision no longer stands."""

    def __init__(self) -> None:
        super().__init__("Nothing was undone: this has been judged or changed elsewhere since.")


@dataclass(frozen=True)
class RowChange:
    """One row before and after a decision. None means that there is no such row."""

    before: Row | None
    after: Row | None

    @property
    def row(self) -> Row:
        """Either version of the row, for its table and its key."""
        row = self.after or self.before
        assert row is not None
        return row


@dataclass(frozen=True)
class _StoredDecision:
    changes: Sequence[RowChange]
    is_undone: bool = False


class History:
    """The decisions of one session, each under a key that the page chose for it.

    A request that is repeated, because its answer was lost, changes nothing the second time.
    `on_retime` is called with a clip before and after each stored change of its span.
    """

    def __init__(
        self, corpus: Corpus, write_clips: ClipWriter, on_retime: Callable[[str, Clip, Clip], None]
    ) -> None:
        self._corpus = corpus
        self._write_clips = write_clips
        self._on_retime = on_retime
        self._decisions: dict[str, _StoredDecision] = {}
        # For each row, the keys of the decisions on it that are not undone, the latest last.
        self._keys_by_row: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def store(self, key: str, plan: Callable[[], Sequence[RowChange]]) -> None:
        """Store all the changes that `plan` returns, or none. It runs with the corpus locked."""
        if key in self._decisions:
            return
        with self._corpus.edit() as edit:
            changes = plan()
            self._write(edit, changes)
        self._decisions[key] = _StoredDecision(changes)
        for change in changes:
            self._keys_of(change.row).append(key)
        self._report_retimings(key, changes)

    def undo(self, key: str) -> None:
        """Put the rows back as they were before a decision, or raise if it no longer stands."""
        decision = self._decisions.get(key)
        if decision is None:
            raise UsageError("that decision was never stored, so there is nothing to undo.")
        if decision.is_undone:
            return
        with self._corpus.edit() as edit:
            reversals = [self._reversal(key, change) for change in decision.changes]
            self._write(edit, reversals)
        self._decisions[key] = replace(decision, is_undone=True)
        for change in decision.changes:
            self._keys_of(change.row).pop()
        self._report_retimings(key, reversals)

    def _reversal(self, key: str, change: RowChange) -> RowChange:
        row = change.row
        current = next(iter(self._corpus.rows(type(row), [row.key])), None)
        if current is None or _decided(current) != _decided(row) or self._keys_of(row)[-1] != key:
            raise OvertakenError
        restored = current.replace(**_decided(change.before)) if change.before else None
        return RowChange(current, restored)

    def _keys_of(self, row: Row) -> list[str]:
        return self._keys_by_row[row.table, row.key]

    def _write(self, edit: Edit, changes: Sequence[RowChange]) -> None:
        if clips := _clip_versions(changes):
            self._write_clips(self._corpus, edit, clips)
        for change in changes:
            match change:
                case RowChange(Clip(), Clip()):
                    pass
                case RowChange(Pair() as before, Pair() as after):
                    edit.update(before, after)
                case RowChange(after=None):
                    del edit.table(type(change.row))[change.row.key]
                case _:
                    edit.put(change.row)

    def _report_retimings(self, key: str, changes: Sequence[RowChange]) -> None:
        for before, after in _clip_versions(changes):
            if before.span != after.span:
                self._on_retime(key, before, after)


def _decided(row: Row) -> dict[str, Any]:
    return row.values(*_DECIDED_COLUMNS[type(row)])


def _clip_versions(changes: Sequence[RowChange]) -> list[tuple[Clip, Clip]]:
    """Return each changed clip as it was before and as it is after."""
    return [
        (change.before, change.after)
        for change in changes
        if isinstance(change.before, Clip) and isinstance(change.after, Clip)
    ]
