"""Carry out a withdrawal, and say what is left for the user to deal with."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.exports import exports_holding
from vidi_tools.corpus.local.settings import local_folders
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Clip
from vidi_tools.records.splits import FrozenClip, split_name
from vidi_tools.records.videos import is_local
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.local import LocalFiles
from vidi_tools.withdraw.annotations import Removal, has_rows_to_remove, remove_rows
from vidi_tools.withdraw.outputs import runs_holding
from vidi_tools.withdraw.traces import delete_traces, find_traces, may_have_traces, total_bytes


@dataclass(frozen=True)
class WithdrawResult:
    """What a withdrawal removed, or would remove, and what still holds the footage.

    Attributes:
        videos: The sources whose rows were removed.
        clips: Their clips.
        record: The file that was added under annotations/, unless all was withdrawn already.
        media: The files that were deleted from clips/.
        derived: The cache entries, pictures and reports that were deleted.
        bytes: The size of both.
        frozen: The number of withdrawn clips in each frozen split that has any.
        copies: The clips of other sources that `dedup` found to be copies. They stay.
        exports: The folders of the exports that hold a withdrawn source. They stay.
        runs: The folders of the runs that were trained or scored on one. They stay.
        originals: The user's own files of the sources. They stay.
        untraced: The files in clips/ that are of no clip and of no known source. They stay.
    """

    videos: list[str]
    clips: list[Clip]
    record: str | None
    media: list[Path]
    derived: list[Path]
    bytes: int
    frozen: dict[str, int]
    copies: list[Clip]
    exports: list[Path]
    runs: list[Path]
    originals: list[Path]
    untraced: list[Path]


def delete_withdrawn(corpus: Corpus, removal: Removal, *, dry_run: bool = False) -> WithdrawResult:
    """Delete what this machine has of all that is withdrawn. The caller keeps fetches out."""
    traces = find_traces(corpus, removal.withdrawals)
    size = total_bytes([*traces.media, *traces.derived])
    if not dry_run:
        delete_traces(corpus, removal.withdrawals, traces)
    named = removal.named
    frozen = [row for row in corpus.rows(FrozenClip) if named.covers(row.video)]
    return WithdrawResult(
        videos=removal.videos,
        clips=removal.clips,
        record=removal.record,
        media=traces.media,
        derived=traces.derived,
        bytes=size,
        frozen=dict(Counter(map(split_name, frozen))),
        copies=removal.copies,
        exports=exports_holding(corpus.root, [row.video for row in named.rows if row.video]),
        runs=runs_holding(corpus.root, named),
        originals=_originals(corpus.root, removal.videos),
        untraced=traces.untraced,
    )


def finish_if_pending(corpus: Corpus, progress: Progress) -> None:
    """Complete the withdrawals that were pulled or interrupted. The caller keeps fetches out."""
    withdrawals = corpus.withdrawals
    if not withdrawals:
        return
    if not may_have_traces(corpus, withdrawals) and not has_rows_to_remove(corpus):
        return
    result = delete_withdrawn(corpus, remove_rows(corpus))
    if result.media or result.clips:
        progress.say(
            f"Withdrawn sources: deleted their files in clips/ ({len(result.media):,}), their "
            f"remaining clips ({len(result.clips):,}), and what was derived from them."
        )
    for folder in [*result.exports, *result.runs]:
        progress.say(f"warning: {folder} was made from a withdrawn source. Delete it if you must.")
    if result.untraced:
        progress.say("warning: clips/ has files of no known source. `vidi prune` shows them.")


def _originals(root: Path, videos: Iterable[str]) -> list[Path]:
    local_files = LocalFiles(local_folders(root))
    paths = set()
    for video in filter(is_local, videos):
        with suppress(SourceError):
            paths.add(local_files.find(video))
    return sorted(paths)
