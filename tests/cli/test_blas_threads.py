"""Only the commands that do heavy linear algebra get OpenBLAS's threads."""

import os
import subprocess
import sys

import pytest

PROGRAM = """
import atexit, os
from vidi_tools.cli import main
atexit.register(lambda: print(os.environ.get("OPENBLAS_NUM_THREADS", "all")))
main()
"""


@pytest.mark.parametrize(
    ("command", "own_value", "threads"),
    [("status", None, "1"), ("bench", None, "all"), ("status", "3", "3")],
)
def test_the_limit_on_blas_threads(monkeypatch, command, own_value, threads):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    environment = os.environ | ({"OPENBLAS_NUM_THREADS": own_value} if own_value else {})
    arguments = [sys.executable, "-c", PROGRAM, command, "--help"]
    done = subprocess.run(arguments, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout.splitlines()[-1] == threads
