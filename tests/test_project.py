"""What is generated or documented stays true."""

import os
import re
import subprocess
import sys
import tomllib
import warnings
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

from vidi_tools import extras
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


def test_every_setting_names_the_python_of_the_version_file():
    version = (ROOT / ".python-version").read_text().strip()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert project["project"]["requires-python"] == f">={version}"
    assert project["tool"]["ruff"]["target-version"] == "py" + version.replace(".", "")
    assert project["tool"]["mypy"]["python_version"] == version == extras.PYTHON
    assert f"Python {version}" in PAGES[0].read_text(encoding="utf-8")


def test_make_finds_its_python_under_any_name_or_says_how_to_get_it(tmp_path):
    def find(version):
        command = ["/bin/sh", ROOT / "scripts/find-python", version]
        path = f"{tmp_path}:/usr/bin:/bin"
        return subprocess.run(command, env={"PATH": path}, capture_output=True, text=True)

    (tmp_path / "python3").symlink_to(sys.executable)
    found = find("{}.{}".format(*sys.version_info))
    assert Path(found.stdout.strip()).name.startswith("python3") and found.returncode == 0
    missing = find("3.99")
    assert "uv python install 3.99" in missing.stderr and missing.returncode == 2


def test_on_a_newer_python_doctor_says_which_extras_need_the_older(vidi, monkeypatch):
    monkeypatch.setattr("vidi_tools.extras.find_spec", lambda name: None)
    monkeypatch.setattr("vidi_tools.extras.sys", SimpleNamespace(version_info=(3, 15, 0)))
    advice = re.findall(r"needs Python 3\.14.*'\.\[(\w+)\]'", vidi("doctor").stdout)
    assert advice == ["models", "satellite", "ray"]


def test_a_warning_from_our_own_code_fails_a_test():
    with pytest.raises(FutureWarning):
        warnings.warn_explicit("x", FutureWarning, "shots.py", 1, "vidi_tools.media.shots")


@pytest.mark.parametrize(("options", "is_shown"), [([], False), (["-W", "default"], True)])
def test_a_command_prints_a_librarys_warning_only_when_asked(options, is_shown):
    program = (
        "import atexit, warnings; from vidi_tools.cli import main;"
        "atexit.register(warnings.warn, 'of a library', FutureWarning); main()"
    )
    done = subprocess.run([sys.executable, *options, "-c", program, "--help"], capture_output=True)
    assert (b"of a library" in done.stderr) == is_shown
