"""Helpers that the benchmarks share: measure a program, find the real data, print a table row."""

import compileall
import os
import subprocess
import sys
import time
from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared/data"  # real footage and annotations; not in git
VIDI = [sys.executable, "-m", "vidi_tools"]

# A child's peak memory starts at its parent's, and a benchmark's own process may be large. So this
# small program starts the one that is measured, and prints its CPU seconds and its peak KiB.
_MEASURING_PROGRAM = """
import os, sys
command = sys.argv[1:]
discard_stdout = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(command[0], command, os.environ, file_actions=discard_stdout)
_, status, usage = os.wait4(child, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    """The time and memory that a process and its children used."""

    cpu: float  # seconds, user plus system
    wall: float  # seconds
    megabytes: float  # peak resident memory of the largest process


def run(
    *command: object, env: Mapping[str, str] | None = None, codes: Container[int] = (0,)
) -> Cost:
    """Run a program with its output hidden, and return what it cost.

    `env` is added to the environment. An exit code that is not in `codes` ends the benchmark.
    """
    started_at = time.perf_counter()
    finished = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURING_PROGRAM, *map(str, command)],
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
    )
    wall_seconds = time.perf_counter() - started_at
    if finished.returncode not in codes:
        sys.exit(f"{command} failed:\n{finished.stderr}")
    cpu_seconds, peak_kilobytes = map(float, finished.stdout.split())
    return Cost(cpu=cpu_seconds, wall=wall_seconds, megabytes=peak_kilobytes / 1024)


def measure_vidi(
    corpus: Path,
    *arguments: object,
    env: Mapping[str, str] | None = None,
    codes: Container[int] = (0,),
) -> Cost:
    """Run one vidi command in a corpus, and return what it cost. The options are those of `run`."""
    return run(*VIDI, "-C", corpus, *arguments, env=env, codes=codes)


def compile_source() -> None:
    """Compile vidi to bytecode, so that no timing includes that.

    pip does so for the peers when it installs them, but not for an editable install of vidi.
    """
    compileall.compile_dir(Path(__file__).parents[1] / "vidi_tools", quiet=1)


def skip_without_data() -> None:
    """End the benchmark, with exit code 0, if the real data is not on this machine."""
    if not DATA.is_dir():
        print("../shared/data is absent: skipping")
        sys.exit(0)


def print_row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
