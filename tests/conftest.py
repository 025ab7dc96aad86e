"""Fixtures that drive the real command line."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from tests import standin
from vidi_tools.cli import cli

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# yt-dlp loads its plugins once, and this one keeps every test on loopback.
if not os.environ.get("VIDI_LIVE"):
    sys.path.append(str(standin.PLUGINS))

SHARED = Path(__file__).parents[2] / "shared/data"


class Vidi:
    """`vidi(...)` runs a command in one corpus, and asserts its exit code."""

    def __init__(self, root):
        self.root = root

    def __call__(self, *args, code=0):
        arguments = ["-C", str(self.root), *map(str, args)]
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def start(self, *args, **options):
        """The same in a process of its own, for tests that kill or limit it."""
        command = [sys.executable, "-m", "vidi_tools", "-C", self.root, *map(str, args)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, text=True, **pipes, **options)

    def json(self, *args, code=0):
        return [json.loads(line) for line in self(*args, code=code).stdout.split("\n") if line]

    def clips(self, *filters):
        return self.json("list", "--json", *filters)

    def load(self, *rows, header="video,start,end,labels,lang", options=(), code=0):
        """Import rows of the plain format."""
        path = self.root.parent / f"{self.root.name}.csv"
        path.write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")
        return self("import", path, *options, code=code)

    def texts(self):
        """Every file under annotations/, by name."""
        files = sorted(path for path in (self.root / "annotations").rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in files}

    def change(self, name, old, new):
        """Edit a file under annotations/ as a person would."""
        path = self.root / "annotations" / name
        text = path.read_text(encoding="utf-8")
        assert old in text
        path.write_text(text.replace(old, new), encoding="utf-8")


def new_corpus(root, *options):
    vidi = Vidi(root)
    vidi("init", *options)
    return vidi


@pytest.fixture
def vidi(tmp_path):
    return new_corpus(tmp_path / "corpus")


@pytest.fixture
def youtube(monkeypatch):
    """The stand-in, which gets all of yt-dlp's requests in this process and its children."""
    with standin.YouTube() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED
