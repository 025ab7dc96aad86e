"""The rule against rows of a withdrawn source, which a merge can bring back."""

from collections.abc import Iterator

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.curate.check.findings import Finding
from vidi_tools.records.withdrawals import SCREENED, WITHDRAWN

_MESSAGE = "this row is of a withdrawn source, and is ignored. Run `vidi withdraw --finish`."


def check_withdrawn(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield a finding for each row that still names a withdrawn source."""
    for model in SCREENED if snapshot.withdrawals else ():
        unchanged = set(map(id, snapshot.rows(model)))
        for row in snapshot.stored_rows(model):
            if id(row) not in unchanged:
                yield Finding.for_row(row, WITHDRAWN, _MESSAGE)
