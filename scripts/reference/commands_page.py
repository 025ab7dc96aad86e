"""Build docs/commands.md from the click commands, so that it says what `--help` says."""

import inspect
from collections.abc import Iterator

import click

from scripts.reference import markdown
from vidi_tools.cli.commands import COMMANDS, example_lines
from vidi_tools.cli.group import cli, load_command

_INTRODUCTION = """\
This page lists every command and option, as `vidi COMMAND --help` does. The
[other pages](../README.md#documentation) explain them by topic, and the
[corpus page](corpus.md#exit-codes) lists the exit codes."""


def page_blocks() -> Iterator[str]:
    """Yield the page's Markdown blocks: an index, and then a section for each command."""
    root = click.Context(cli, info_name="vidi")
    yield "# Command reference"
    yield _INTRODUCTION
    yield _index_table()
    yield from _command_blocks(root, heading_mark="##", examples=[])
    for name in COMMANDS:
        command = load_command(name)
        context = click.Context(command, root, info_name=name)
        if isinstance(command, click.Group):
            yield from _group_blocks(name, command, context)
        else:
            yield from _command_blocks(context, "##", example_lines(name))


def _index_table() -> str:
    rows = []
    for name, command_help in COMMANDS.items():
        link = markdown.link_to_heading(markdown.code(name), f"vidi {name}")
        rows.append([link, command_help.summary])
    return markdown.table(["Command", "Purpose"], rows)


def _group_blocks(name: str, group: click.Group, context: click.Context) -> Iterator[str]:
    """Yield the section of a command that has subcommands, with a subsection for each."""
    yield from _command_blocks(context, "##", examples=[])
    for subcommand_name, subcommand in sorted(group.commands.items()):
        subcontext = click.Context(subcommand, context, info_name=subcommand_name)
        yield from _command_blocks(subcontext, "###", example_lines(name, subcommand_name))


def _command_blocks(
    context: click.Context, heading_mark: str, examples: list[str]
) -> Iterator[str]:
    """Yield the heading, usage line, help text, options and examples of the context's command."""
    command = context.command
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    help_text = inspect.cleandoc(command.help or "")
    yield f"{heading_mark} {context.command_path}"
    yield markdown.code(usage)
    yield help_text.replace("\b\n", "")  # click's mark for a paragraph that it must not rewrap
    yield _options_table(context)
    yield markdown.code_block("sh", [example.rstrip() for example in examples])


def _options_table(context: click.Context) -> str:
    rows = []
    for parameter in context.command.params:
        help_record = parameter.get_help_record(context)
        if isinstance(parameter, click.Option) and help_record:  # A hidden option has none.
            spelling, description = help_record
            rows.append([markdown.code(spelling), description])
    return markdown.table(["Option", "Meaning"], rows)
