"""Find the runs, pictures and reports that were made from withdrawn clips."""

import re
from collections.abc import Iterator, Set
from pathlib import Path

from vidi_tools.corpus.store.layout import RUNS
from vidi_tools.corpus.store.text_files import read_if_exists
from vidi_tools.records.source_keys import KEY_DIGITS
from vidi_tools.records.videos import YOUTUBE_ID, YOUTUBE_PREFIX, is_local, local_video
from vidi_tools.records.withdrawals import Withdrawals

_PICTURE_OF_ONE_FILE = re.compile(r"(?P<stem>.+)\.(evidence|timeline)\.png")
_PICTURE_OF_TEST_CLIPS = "mistakes.png"
_WINDOWS_OPTION = b'"windows": true'
_REPORT_TITLE = b": vidi report</title>"
_REPORT_HEAD_BYTES = 4096
_WORD = re.compile(r"[\w-]+")
_SOURCE_NAME = re.compile(r'(?:local:|https?://)[^"\n]+')


def runs_holding(root: Path, withdrawals: Withdrawals) -> list[Path]:
    """Return the folders of the runs that were trained or scored on a withdrawn source."""
    ids = {row.id for row in withdrawals.rows if row.id}

    def names_one(path: Path) -> bool:
        sources = _SOURCE_NAME.findall(path.read_text("utf-8", errors="replace"))
        return _mentions(path, ids) or any(map(withdrawals.covers, sources))

    return [
        run
        for run in sorted((root / RUNS).glob("*/"))
        if any(map(names_one, [*run.rglob("run.json"), *run.rglob("*.csv")]))
    ]


def pictures_in_runs(root: Path, withdrawals: Withdrawals, clip_names: Set[str]) -> Iterator[Path]:
    """Yield the files in runs that show withdrawn footage. `clip_names` are ids and media keys."""
    for run in (root / RUNS).glob("*/"):
        for path in run.rglob("*"):
            if path.name == _PICTURE_OF_TEST_CLIPS:
                if _may_have_tested(run, path.with_name("test.csv"), withdrawals, clip_names):
                    yield path
            elif match := _PICTURE_OF_ONE_FILE.fullmatch(path.name):
                stem = match["stem"]
                if stem in clip_names or any(map(withdrawals.covers, _sources_named(stem))):
                    yield path
            elif path.suffix == ".mp4" and path.name[:KEY_DIGITS] in withdrawals.source_keys:
                yield path  # A killed `vidi detect` has left this window behind.


def reports_showing(root: Path, clip_ids: Set[str] | None) -> Iterator[Path]:
    """Yield the reports at the top of the corpus that show one of these clips, or else all."""
    for path in filter(Path.is_file, sorted(root.glob("*.htm*"))):
        with path.open("rb") as file:
            is_report = _REPORT_TITLE in file.read(_REPORT_HEAD_BYTES)
        if is_report and (clip_ids is None or _mentions(path, clip_ids)):
            yield path


def _may_have_tested(
    run: Path, predictions: Path, withdrawals: Withdrawals, clip_names: Set[str]
) -> bool:
    if not predictions.exists() or _mentions(predictions, clip_names):
        return True
    # The windows of a local video are listed under ids of their own, which no record has.
    has_windows = _WINDOWS_OPTION in (read_if_exists(run / "run.json") or b"")
    return has_windows and any(is_local(row.video) for row in withdrawals.rows)


def _mentions(path: Path, words: Set[str]) -> bool:
    return not words.isdisjoint(_WORD.findall(path.read_text("utf-8", errors="replace")))


def _sources_named(stem: str) -> Iterator[str]:
    """Yield the sources that a file with this stem may have been."""
    yield local_video(None, stem)
    yield local_video(None, f"{stem}.mp4")
    for match in YOUTUBE_ID.finditer(stem):
        yield YOUTUBE_PREFIX + match[0]
