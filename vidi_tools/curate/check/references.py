"""Rules for keys: no key stands twice in a table, and each reference leads to a clip."""

from collections.abc import Iterator

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.store.tables import repeated_row_error
from vidi_tools.curate.check.findings import Finding
from vidi_tools.records.boxes import Box
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.patches import Patch
from vidi_tools.records.row import Row
from vidi_tools.records.splits import Placement
from vidi_tools.records.tables import TABLES
from vidi_tools.records.videos import short_name


def check_references(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield a finding for each repeated key, and for each reference that no clip answers."""
    yield from _check_repeated_keys(snapshot)
    yield from _check_dangling_references(snapshot)


def may_be_in_unreadable_row(snapshot: Snapshot, id_or_source: str) -> bool:
    """Return whether a clip that seems to be missing may be in a row that could not be read.

    That row's fault is reported already, so the clip should not be reported as missing too.
    """
    for file in snapshot.tables[Clip].values():
        if not file.is_complete or id_or_source in file.unread:
            return True
    return False


def _check_repeated_keys(snapshot: Snapshot) -> Iterator[Finding]:
    # The two sides of a merge conflict repeat each other's rows, and the conflict is reported.
    conflicted_files = {fault.file for fault in snapshot.faults if fault.rule == "merge-conflict"}
    for model in TABLES:
        first_rows: dict[str, Row] = {}
        for row in snapshot.rows(model):
            first = first_rows.setdefault(row.key, row)
            if first is not row and row.file not in conflicted_files:
                yield _repeated_key_finding(row, first)


def _repeated_key_finding(row: Row, first: Row) -> Finding:
    """Return the finding for a repeated key. A unit that is placed in two parts is a leak."""
    if isinstance(row, Placement) and isinstance(first, Placement) and row.part != first.part:
        message = f"line {first.line} puts this in {first.part}. Keep one of them."
        return Finding.for_row(row, "leak", message)
    return Finding.from_error(repeated_row_error(row, first))


def _check_dangling_references(snapshot: Snapshot) -> Iterator[Finding]:
    for row, target in _references_to_clips(snapshot):
        # `groups` has a key for each source that has a clip.
        if target in snapshot.clips or target in snapshot.groups:
            continue
        if not may_be_in_unreadable_row(snapshot, target):
            name = short_name(target)
            message = f"no clip has {name}. Delete this row, or restore the clip as rejected."
            yield Finding.for_row(row, "dangling-reference", message)


def _references_to_clips(snapshot: Snapshot) -> Iterator[tuple[Row, str]]:
    """Yield each row that refers to a clip, with the clip id or the source that it names."""
    patch_ids = {patch.id for patch in snapshot.rows(Patch)}
    for file in snapshot.tables[Patch].values():
        patch_ids.update(file.unread)
    for placement in snapshot.rows(Placement):
        if placement.unit not in patch_ids:  # A split also places satellite patches.
            yield placement, placement.unit
    for pair in snapshot.rows(Pair):
        yield pair, pair.a
        yield pair, pair.b
    for box in snapshot.rows(Box):
        yield box, box.id
