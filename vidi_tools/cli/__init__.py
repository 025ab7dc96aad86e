"""The `vidi` command. Each subcommand is a module that parses, calls the API and prints."""

import gc
import importlib
import os
import sqlite3
import sys
import warnings
from pathlib import Path
from typing import Any

import click

from vidi_tools.cli.commands import COMMANDS, examples
from vidi_tools.errors import VidiError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (summary, _) in COMMANDS.items()])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # Loaded on demand, so that no command waits for another's imports.
        name = cmd_name + "_" * (cmd_name in ("import", "list"))
        command: click.Command = getattr(importlib.import_module(f"{__name__}.{name}"), name)
        command.epilog = examples(cmd_name)
        for subcommand in getattr(command, "commands", {}).values():
            subcommand.epilog = examples(cmd_name, subcommand.name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except VidiError as error:
            message, code = str(error), error.exit_code
        except KeyboardInterrupt:
            message, code = "interrupted. Progress is saved: run it again to go on.", 130
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message, code = f"{place}{error.strerror or error}. Put that right and run it again.", 1
        except sqlite3.Error as error:
            message, code = f"vidi.db: {error}. Free some space or delete it; it is rebuilt.", 1
        click.echo(f"error: {message}", err=True)
        raise click.exceptions.Exit(code)


@click.group(
    cls=_Commands,
    epilog="Example: vidi -C corpus fetch --lang tr",
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "-C",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    metavar="DIR",
    help="The corpus. By default, the one at or above the current folder.",
)
@click.version_option(package_name="vidi-tools")
@click.pass_context
def cli(ctx: click.Context, folder: Path) -> None:
    """Build, curate and benchmark VIDI, a video dataset of incidents."""
    ctx.obj = folder


def main() -> None:
    """Run the command line."""
    # numpy's idle BLAS threads would spin for longer than most commands work.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if not sys.warnoptions:  # A library's warning is for developers, who ask for it with -W.
        warnings.simplefilter("ignore")
        os.environ["PYTHONWARNINGS"] = "ignore"  # for worker processes
    # Imports and rows make many objects and few cycles, so frequent collections find nothing.
    gc.set_threshold(100_000)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        cli(prog_name="vidi")
    except SystemExit as end:
        if end.code == 130:
            # Do not wait for threads that are mid-request: nothing that they hold counts yet.
            sys.stdout.flush()
            os._exit(130)
        # Spare the exit a last walk over every object. torch's extensions need that walk, or they
        # print a notice for each object that they think has leaked.
        if "torch" not in sys.modules:
            gc.freeze()
        raise
