"""The top-level click group, which loads commands on demand and prints their errors."""

import importlib
import sqlite3
from pathlib import Path
from typing import Any, NoReturn, override

import click

from vidi_tools.cli.commands import COMMANDS, format_examples
from vidi_tools.errors import VidiError

EXIT_INTERRUPTED = 130  # as a shell reports Ctrl-C: 128 plus the number of SIGINT
# The module and the function of these commands end in an underscore, since Python has the name.
_RESERVED_NAMES = {"import", "list"}


class _LazyGroup(click.Group):
    """A click group that imports a command's module only when that command is used.

    No command waits for the imports of another, and `vidi --help` imports none of them.
    """

    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    @override
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # click's own method would import each command to read its summary.
        with formatter.section("Commands"):
            formatter.write_dl([(name, entry.summary) for name, entry in COMMANDS.items()])

    @override
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return load_command(cmd_name) if cmd_name in COMMANDS else None

    @override
    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, and turn a failure that the user can act on into a short message."""
        try:
            return super().invoke(ctx)
        except VidiError as error:
            _exit_with_error(str(error), error.exit_code)
        except KeyboardInterrupt:
            message = "interrupted. Progress is saved: run it again to go on."
            _exit_with_error(message, EXIT_INTERRUPTED)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough.
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            cause = error.strerror or error
            _exit_with_error(f"{place}{cause}. Put that right and run it again.")
        except sqlite3.Error as error:
            _exit_with_error(f"vidi.db: {error}. Free some space or delete it; it is rebuilt.")


def load_command(name: str) -> click.Command:
    """Import one of `COMMANDS`, and return it with its examples at the end of its help."""
    python_name = f"{name}_" if name in _RESERVED_NAMES else name
    module = importlib.import_module(f"vidi_tools.cli.{python_name}")
    command: click.Command = getattr(module, python_name)
    command.epilog = format_examples(name)
    if isinstance(command, click.Group):
        for subcommand_name, subcommand in command.commands.items():
            subcommand.epilog = format_examples(name, subcommand_name)
    return command


def _exit_with_error(message: str, exit_code: int = 1) -> NoReturn:
    click.echo(f"error: {message}", err=True)
    raise click.exceptions.Exit(exit_code)


@click.group(
    cls=_LazyGroup,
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
    ctx.obj = folder  # Commands read it with `click.pass_obj` or `common.open_corpus`.
