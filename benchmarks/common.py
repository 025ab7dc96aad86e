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


@dataclass(frozen=True)
class Cost:
    """Of a process and all its children."""

    cpu: float
    wall: float
    megabytes: float


def run(*command, env=None, codes=(0,)):
    """Run a program to its end, quietly."""
    began = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        env=os.environ | (env or {}),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    said = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in codes:
        sys.exit(f"{command} failed:\n{said.decode()}")
    return Cost(
        usage.ru_utime + usage.ru_stime, time.perf_counter() - began, usage.ru_maxrss / 1024
    )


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
