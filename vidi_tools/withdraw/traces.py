"""Find and delete what this machine has of withdrawn sources, going by the record alone."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER
from vidi_tools.corpus.local.derived import forget_media, media_files, stale_cache_entries
from vidi_tools.corpus.local.old_cuts import old_cuts
from vidi_tools.corpus.local.origins import origins
from vidi_tools.corpus.store.text_files import read_if_exists
from vidi_tools.fileio.atomic import write_atomically
from vidi_tools.records.clips import Clip
from vidi_tools.records.tables import TABLES
from vidi_tools.records.videos import IMAGE_SUFFIXES
from vidi_tools.records.withdrawals import Withdrawals
from vidi_tools.withdraw.outputs import pictures_in_runs, reports_showing

_DONE_FILE = ".vidi/withdrawn"  # a hash of the record, as it was when its traces were last deleted


@dataclass(frozen=True)
class Traces:
    """What this machine has of some withdrawn sources."""

    media_keys: set[str]
    media: list[Path]
    derived: list[Path]  # cache entries, pictures and reports
    untraced: list[Path]  # files in clips/ of no clip and of no known source, which are not deleted


def find_traces(corpus: Corpus, withdrawals: Withdrawals) -> Traces:
    """Return the traces of what is withdrawn. `withdrawals` need not have been recorded yet."""
    in_use = {clip.media_key for clip in withdrawals.screen(Clip, corpus.clips())}
    ids = {row.id for row in withdrawals.rows if row.id}
    cuts = {Path(name).stem: clip_id for name, clip_id in old_cuts(corpus.root).items()}
    origin_of = origins(corpus.root)
    keys = _recorded_keys(withdrawals)
    keys |= {key for key, clip_id in cuts.items() if clip_id in ids}
    keys |= {key for key, source in origin_of.items() if source in withdrawals.source_keys}
    keys -= in_use

    media = []
    staying = []
    for file in media_files(corpus):
        if file.media_key in keys or not file.media_key:
            media.append(file.path)
        else:
            staying.append(file)
    traced = in_use | origin_of.keys() | cuts.keys()
    return Traces(
        media_keys=keys,
        media=sorted(media),
        derived=[
            *stale_cache_entries(corpus, staying, withdrawals.source_keys),
            *pictures_in_runs(corpus.root, withdrawals, ids | keys),
            # An earlier report may name a source without showing a clip of it.
            *reports_showing(corpus.root, None if _is_new_here(corpus.root, withdrawals) else ids),
        ],
        untraced=sorted(path for key, path in staying if key not in traced),
    )


def delete_traces(corpus: Corpus, withdrawals: Withdrawals, traces: Traces) -> None:
    """Delete the traces. Until that is complete, `may_have_traces` stays true."""
    done_file = corpus.root / _DONE_FILE
    done_file.unlink(missing_ok=True)
    delete_files([*traces.media, *traces.derived])
    forget_media(corpus, traces.media_keys, withdrawals.covers)
    corpus.update_index(*TABLES)
    corpus.index.erase_deleted()
    write_atomically(done_file, _digest(withdrawals))


def may_have_traces(corpus: Corpus, withdrawals: Withdrawals) -> bool:
    """Return whether a withdrawal is new here, or its files are back, as from another branch."""
    if _is_new_here(corpus.root, withdrawals):
        return True
    if origins(corpus.root, withdrawals.source_keys):
        return True
    return any(map(os.path.lexists, _possible_files(corpus.root, withdrawals)))


def delete_files(paths: Iterable[Path]) -> None:
    """Delete files. Of a link, only the link goes."""
    for path in paths:
        path.unlink(missing_ok=True)


def total_bytes(paths: Iterable[Path]) -> int:
    """Return the size of those files that exist, without following links."""
    return sum(path.lstat().st_size for path in paths if os.path.lexists(path))


def _is_new_here(root: Path, withdrawals: Withdrawals) -> bool:
    return read_if_exists(root / _DONE_FILE) != _digest(withdrawals)


def _recorded_keys(withdrawals: Withdrawals) -> set[str]:
    """Return the clips' last media keys, and their first, which most of them have as their ids."""
    return {key for row in withdrawals.rows for key in (row.media_key, row.id) if key}


def _possible_files(root: Path, withdrawals: Withdrawals) -> Iterator[str]:
    for row in withdrawals.rows:
        for suffix in (".mp4", *IMAGE_SUFFIXES) if row.media_key else ():
            yield f"{root}/{CLIPS_FOLDER}/{row.media_key}{suffix}"


def _digest(withdrawals: Withdrawals) -> bytes:
    keys = sorted(withdrawals.source_keys | _recorded_keys(withdrawals))
    return hashlib.sha256(repr(keys).encode()).hexdigest().encode()
