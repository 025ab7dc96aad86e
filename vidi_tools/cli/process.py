"""The entry point of `vidi`, and the settings that suit a process which runs one command.

These settings affect the whole interpreter, so the API never applies them.
"""

import gc
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from vidi_tools.cli.group import EXIT_INTERRUPTED, cli

# Imports and rows make many objects and few cycles, so frequent collections would find nothing.
_ALLOCATIONS_PER_COLLECTION = 100_000
# An idle OpenBLAS thread spins for 2 to this power of CPU cycles, and then sleeps. The default of
# 28 is a tenth of a second, on every core.
_BLAS_SPIN_EXPONENT = 20


def main() -> None:
    """Run the command in `sys.argv`, and exit with its code."""
    _configure_blas_threads(sys.argv[1:])
    _hide_warnings_unless_asked()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    # Titles come in every script, and the terminal's encoding may lack some of their characters.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        cli(prog_name="vidi")
    except SystemExit as exit_request:
        if exit_request.code == EXIT_INTERRUPTED:
            _exit_without_joining_threads()
        _skip_final_collection()
        raise


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector for a block that makes millions of rows, and so no cycles."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # Together these make the block's objects old, which spares the next collection their walk.
        gc.freeze()
        gc.unfreeze()
        if was_enabled:
            gc.enable()


def _configure_blas_threads(arguments: Sequence[str]) -> None:
    """Let numpy's linear algebra use every core in `vidi bench`, and one thread in other commands.

    OpenBLAS reads these variables once, when numpy is imported. The user's own values win.
    """
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", str(_BLAS_SPIN_EXPONENT))
    # The other commands are quick, or keep the cores busy with threads of their own. If the word
    # is only some option's value, the cost is a few sleeping threads.
    if "bench" not in arguments:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _hide_warnings_unless_asked() -> None:
    """Hide libraries' warnings. They are for developers, who ask with -W or PYTHONWARNINGS."""
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
        os.environ["PYTHONWARNINGS"] = "ignore"  # for worker processes


def _exit_without_joining_threads() -> None:
    """End the process at once, though threads are mid-request: none holds work that counts yet."""
    sys.stdout.flush()
    os._exit(EXIT_INTERRUPTED)


def _skip_final_collection() -> None:
    """Spare the exit the garbage collector's last walk over every object."""
    # torch's extensions need that walk, or they print a notice for each object that they think
    # has leaked.
    if "torch" not in sys.modules:
        gc.freeze()
