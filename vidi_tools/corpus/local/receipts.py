"""Remember which files vidi made, and which of them are provisional.

A *receipt* gives the content key of a file that vidi put under clips/. It is saved before the file
is moved there, and a name's earlier receipts stay, so a killed run leaves no file without one. A
file is *changed* if its name has receipts but none is for its content. It is *provisional* if a
better stream was withheld when it was made.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from vidi_tools.corpus.local.clip_database import clip_database, file_stamp
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.local.origins import note_origins
from vidi_tools.corpus.store.database import Condition, keys_or_all, sql_in
from vidi_tools.records.clips import Clip
from vidi_tools.records.stream_quality import StreamQuality

CHANGED_RULE = "media-changed"  # of `vidi check`

_DAY_SECONDS = 24 * 3600
_MAX_DAYS_BETWEEN_ATTEMPTS = 32


class Receipt(NamedTuple):
    """The record of one file that vidi made."""

    name: str  # in clips/
    content: str  # the content key
    stamp: str  # While the file has this `file_stamp`, it is taken to have that content.
    # The rest concern a provisional file: its stream's quality, and the attempts at a better one.
    side: int = 0
    has_sound: bool = False
    attempts: int = 0
    retry_at: float | None = None  # Unix time; None unless the file is provisional

    @classmethod
    def for_file(cls, path: Path) -> Self:
        """Read a file, and return its receipt."""
        return cls(path.name, stamp=file_stamp(path), content=content_key(path))

    @property
    def quality(self) -> StreamQuality:
        """The quality of the stream that a provisional file was made from."""
        return StreamQuality(self.side, bool(self.has_sound))

    def provisional(self, quality: StreamQuality) -> Self:
        """Return the receipt after an attempt that gave only `quality`. Each doubles the wait."""
        days = min(2**self.attempts, _MAX_DAYS_BETWEEN_ATTEMPTS)
        return self._replace(
            side=quality.side,
            has_sound=quality.has_sound,
            attempts=self.attempts + 1,
            retry_at=time.time() + days * _DAY_SECONDS,
        )

    def final(self) -> Self:
        """Return the receipt of the same file, with no better stream to wait for."""
        return self._replace(retry_at=None)


@dataclass
class FileStates:
    """The files that are not as they should finally be, under the caller's keys."""

    changed: dict[str, str] = field(default_factory=dict)  # the content key that each has now
    provisional: dict[str, Receipt] = field(default_factory=dict)


def save_receipts(root: Path, receipts: Sequence[Receipt], made: Iterable[Clip] = ()) -> None:
    """Store receipts, each in place of any for the same name and content.

    `made` has the clips whose files are new, so that their origins are noted too.
    """
    if receipts:
        with clip_database(root) as database:
            database.executemany("REPLACE INTO receipts VALUES (?, ?, ?, ?, ?, ?, ?)", receipts)
            note_origins(database, made)


def load_receipts(root: Path, paths: Iterable[Path]) -> dict[str, list[Receipt]]:
    """Return the receipts of those files that have any, by file name."""
    names = [path.name for path in paths]
    return _select(root, sql_in("name", keys_or_all(names))) if names else {}


def _select(root: Path, condition: Condition) -> dict[str, list[Receipt]]:
    receipts = defaultdict(list)
    with clip_database(root) as database:
        query = f"SELECT * FROM receipts WHERE {condition.sql}"
        for receipt in map(Receipt._make, database.execute(query, condition.parameters)):
            receipts[receipt.name].append(receipt)
    return dict(receipts)


def receipt_for(content: str, receipts: Iterable[Receipt]) -> Receipt | None:
    """Return the one of a name's receipts that is for this content key, if there is one."""
    return next((receipt for receipt in receipts if receipt.content == content), None)


def file_states(root: Path, files: Mapping[str, Path]) -> FileStates:
    """Compare files in clips/ with their receipts. Only a file with a new stamp is read."""
    files = _without_settled(root, files)
    receipts_by_name = load_receipts(root, files.values())
    states = FileStates()
    restamped = []
    for key, path in files.items():
        receipts = receipts_by_name.get(path.name)
        if not receipts:
            continue
        stamp = file_stamp(path)
        receipt = next((each for each in receipts if each.stamp == stamp), None)
        if receipt is None:
            content = content_key(path)
            receipt = receipt_for(content, receipts)
            if receipt is None:
                states.changed[key] = content
                continue
            receipt = receipt._replace(stamp=stamp)
            restamped.append(receipt)
        if receipt.retry_at is not None:
            states.provisional[key] = receipt
    save_receipts(root, restamped)
    return states


def _without_settled(root: Path, files: Mapping[str, Path]) -> dict[str, Path]:
    """Return those `files` that have receipts, less the usual ones: final, and not written to."""
    if not files:
        return {}
    wanted = sql_in("name", keys_or_all([path.name for path in files.values()]))
    query = f"""
        SELECT name, iif(max(retry_at) IS NULL, max(stamp), '') FROM receipts
        WHERE {wanted.sql} GROUP BY name
    """
    with clip_database(root) as database:
        stamps: dict[str, str] = dict(database.execute(query, wanted.parameters))
    return {
        key: path
        for key, path in files.items()
        if path.name in stamps and stamps[path.name] != file_stamp(path)
    }


def provisional_files(root: Path, files: Mapping[str, Path]) -> set[str]:
    """Return the keys of those `files` that are provisional, without a look at the others."""
    names = _select(root, Condition("retry_at IS NOT NULL")) if files else {}
    if not names:
        return set()
    candidates = {key: path for key, path in files.items() if path.name in names}
    return set(file_states(root, candidates).provisional)


def change_subject(media_key: str, content: str) -> str:
    """Return the subject under which annotations/known.csv accepts one content of a clip's file."""
    return f"{media_key} {content}"
