"""Find the cuts and dissolves in a clip without holding up the review page.

That takes decoding every frame. So it runs in a process of the lowest priority, which is this
module as a program, and the page asks again until the answer is there.
"""

import json
import os
import subprocess
import sys
import threading
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from vidi_tools.review.media import file_stamp

_LOWEST_PRIORITY = 19


class ShotChange(NamedTuple):
    """The seconds of a clip at which a shot ends and the next starts, equal for a cut."""

    start: float
    end: float


class _FileVersion(NamedTuple):
    path: Path
    stamp: str


class _Search(NamedTuple):
    file: _FileVersion
    process: subprocess.Popen[bytes]


class ShotChangeFinder:
    """Searches one file at a time, and remembers what it found. Threads may share it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._found: dict[_FileVersion, list[ShotChange]] = {}
        self._search: _Search | None = None

    def poll(self, path: Path) -> list[ShotChange] | None:
        """Return a file's changes of shot, or None if they are not known yet. It never waits.

        A file that cannot be decoded has none.
        """
        file = _FileVersion(path, file_stamp(path))
        with self._lock:
            self._collect_finished_search()
            if file not in self._found and self._search is None:
                self._search = _Search(file, _start_process(path))
            return self._found.get(file)

    def close(self) -> None:
        """Stop any search that is under way."""
        with self._lock:
            if self._search:
                self._search.process.kill()
                self._search.process.communicate()
                self._search = None

    def _collect_finished_search(self) -> None:
        if self._search is None or self._search.process.poll() is None:
            return
        file, process = self._search
        output, _ = process.communicate()
        changes = json.loads(output) if process.returncode == 0 else []
        self._found[file] = [ShotChange(*change) for change in changes]
        self._search = None


def _start_process(path: Path) -> subprocess.Popen[bytes]:
    # -P keeps Python from importing modules from the current folder, which may be the corpus.
    command = [sys.executable, "-P", "-m", __name__, str(path)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    if sys.platform != "win32":
        os.setpriority(os.PRIO_PROCESS, process.pid, _LOWEST_PRIORITY)
    return process


def _find_changes(path: Path) -> list[ShotChange]:
    from vidi_tools.media.shots import find_shots

    return [ShotChange(before.end, after.start) for before, after in pairwise(find_shots(path))]


if __name__ == "__main__":
    json.dump(_find_changes(Path(sys.argv[1])), sys.stdout)
