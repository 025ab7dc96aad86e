"""What several benchmarks share."""

import compileall
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).parents[2] / "shared/data"
VIDI = [sys.executable, "-m", "vidi_tools"]
# A child's peak memory starts at its parent's, so a small process stands between.
_METER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, used = os.wait4(child, 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    """Of a process and all its children."""

    cpu: float
    wall: float
    megabytes: float


def run(*command, env=None, codes=(0,)):
    """Run a program to its end, quietly."""
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", _METER, *map(str, command)],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
    )
    if done.returncode not in codes:
        sys.exit(f"{command} failed:\n{done.stderr}")
    cpu, kilobytes = map(float, done.stdout.split())
    return Cost(cpu, time.perf_counter() - began, kilobytes / 1024)


def vidi(corpus, *arguments, **options):
    return run(*VIDI, "-C", corpus, *arguments, **options)


def compile_source():
    """pip does that for the peers, and for vidi unless it is installed editable."""
    compileall.compile_dir(Path(__file__).parents[1] / "vidi_tools", quiet=1)


def need_data():
    if not DATA.is_dir():
        print("../shared/data is absent: skipping")
        sys.exit(0)


def row(*cells):
    """Print a row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
