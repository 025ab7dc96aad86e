"""What is generated or documented stays true."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from vidi_tools.api.schemas import schemas
from vidi_tools.cli import COMMANDS, cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_schemas_match_the_models():
    stored = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "schemas").iterdir()}
    assert stored == schemas(), "run `make schemas`"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_and_option_has_help_and_is_in_the_docs(name):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    command = cli.get_command(click.Context(cli), name)
    assert command.help and f"vidi {name}" in manual
    for each in [command, *getattr(command, "commands", {}).values()]:
        for option in (p for p in each.params if isinstance(p, click.Option)):
            assert option.help and option.opts[0] in manual, option.opts


def test_links_between_pages_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example_with_options_that_exist(name):
    command = cli.get_command(click.Context(cli), name)
    for each in getattr(command, "commands", {"": command}).values():
        options = {word for option in each.params for word in option.opts}
        assert (
            f"vidi {name}" in each.epilog and set(re.findall(r"--[\w-]+", each.epilog)) <= options
        )


def test_the_shell_completes_and_help_loads_no_command():
    def vidi(*arguments, **environment):
        command = [sys.executable, "-X", "importtime", "-m", "vidi_tools", *arguments]
        return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)

    typed = {"_VIDI_COMPLETE": "bash_complete", "COMP_WORDS": "vidi export web", "COMP_CWORD": "2"}
    assert vidi(**typed).stdout == "plain,webdataset\n"
    helped = vidi("--help")
    assert "satellite" in helped.stdout and "pydantic" not in helped.stderr
