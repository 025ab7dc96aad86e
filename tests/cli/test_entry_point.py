"""The `vidi` program itself: its help, its shell completion, and its warnings."""

import os
import re
import subprocess
import sys

import pytest

from vidi_tools.cli.commands import COMMANDS
from vidi_tools.cli.group import load_command


def run_python(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example_with_options_that_exist(name):
    command = load_command(name)
    for each in getattr(command, "commands", {"": command}).values():
        options = {word for option in each.params for word in option.opts}
        assert f"vidi {name}" in each.epilog
        assert set(re.findall(r"--[\w-]+", each.epilog)) <= options


def test_the_shell_completes_an_argument():
    typed = {"_VIDI_COMPLETE": "bash_complete", "COMP_WORDS": "vidi export web", "COMP_CWORD": "2"}
    assert run_python("-m", "vidi_tools", **typed).stdout == "plain,webdataset\n"


def test_help_imports_neither_pydantic_nor_any_command():
    program = (
        "import atexit, sys; from vidi_tools.cli import main;"
        "atexit.register(lambda: print(*sys.modules, file=sys.stderr)); main()"
    )
    helped = run_python("-c", program, "--help")
    assert "satellite" in helped.stdout and "pydantic" not in helped.stderr
    cli_modules = set(re.findall(r"vidi_tools\.cli\.(\w+)", helped.stderr))
    assert cli_modules == {"commands", "group", "process"}


@pytest.mark.parametrize(("options", "is_shown"), [([], False), (["-W", "default"], True)])
def test_a_command_prints_a_librarys_warning_only_when_asked(options, is_shown):
    program = (
        "import atexit, warnings; from vidi_tools.cli import main;"
        "atexit.register(warnings.warn, 'of a library', FutureWarning); main()"
    )
    done = subprocess.run([sys.executable, *options, "-c", program, "--help"], capture_output=True)
    assert (b"of a library" in done.stderr) == is_shown
