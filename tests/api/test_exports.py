"""What `vidi_tools.api` exports, with and without the extras."""

import ast
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.api.without_extras import CALLS
from tests.conftest import new_corpus, rows
from vidi_tools import api


def test_type_checkers_see_exactly_the_names_that_are_exported():
    source = ast.parse(Path(api.__file__).read_text(encoding="utf-8"))
    [type_checking_block] = [
        statement
        for statement in source.body
        if isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING"
    ]
    # Only `from module import name as name` tells a type checker that the name is exported.
    imported = [
        f"{statement.module}.{alias.name} as {alias.asname}"
        for statement in type_checking_block.body
        for alias in statement.names
    ]
    exported = [
        f"vidi_tools.{module}.{name} as {name}"
        for module, names in api._EXPORTS.items()
        for name in names
    ]
    assert sorted(imported) == sorted(exported)


@pytest.fixture(scope="module")
def without_extras(tmp_path_factory):
    """The report of a process that used the API while no extra could be imported."""
    vidi = new_corpus(tmp_path_factory.mktemp("core") / "corpus")
    vidi.load(*rows(12))
    vidi("split")
    command = [sys.executable, "-m", "tests.api.without_extras", vidi.root]
    repository = Path(__file__).parents[2]
    finished = subprocess.run(command, cwd=repository, capture_output=True, text=True, timeout=120)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def test_every_name_can_be_looked_up_without_the_extras(without_extras):
    assert without_extras["lookups"] == dict.fromkeys(api.__all__, "no error")


@pytest.mark.parametrize("name", CALLS)
def test_a_call_that_needs_a_missing_extra_says_how_to_install_it(without_extras, name):
    outcome = without_extras["calls"][name]
    assert outcome.startswith("VidiError: ")
    assert f"pip install '.[{CALLS[name].extra}]'" in outcome
