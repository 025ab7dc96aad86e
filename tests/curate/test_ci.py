"""`vidi init --ci`."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from tests.conftest import new_corpus
from vidi_tools import api, extras


def test_init_ci_writes_a_workflow_a_hook_and_a_vidi_that_installs(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    hooks = tmp_path / ".pre-commit-config.yaml"
    hooks.write_text("fail_fast: true\nrepos:\n-   repo: meta\n    hooks: [{id: identity}]\n")
    vidi = new_corpus(tmp_path / "my data", "--ci")
    vidi("init", "--ci")
    ours, theirs = yaml.safe_load(hooks.read_text())["repos"]
    assert (ours["hooks"][0]["args"], theirs["repo"]) == (["-C", "my data", "check"], "meta")
    workflow = tmp_path / ".github/workflows/vidi.yml"
    job = yaml.safe_load(workflow.read_text())["jobs"]["check"]
    assert job["env"] == {"CORPUS": "my data"}
    assert job["steps"][1]["with"] == {"python-version": extras.PYTHON}
    [wheel], site = (tmp_path / ".github/vidi").iterdir(), tmp_path / "site"
    assert "vidi_tools/shipped/taxonomy.toml" in zipfile.ZipFile(wheel).namelist()
    install = ["pip", "install", "-q", "--no-index", "--no-deps", "--no-compile", "-t", site, wheel]
    subprocess.run([sys.executable, "-m", *install], check=True)
    subprocess.run(
        [sys.executable, "-m", "vidi_tools", "-C", vidi.root, "check"], cwd=site, check=True
    )
    linter = shutil.which("actionlint") or Path(sys.prefix, "actionlint/bin/actionlint")
    if not Path(linter).exists():
        pytest.skip("actionlint is absent")
    subprocess.run([linter, workflow], cwd=tmp_path, check=True)


def test_a_failed_write_leaves_the_pre_commit_config_as_it_was(vidi, monkeypatch):
    config = vidi.root / ".pre-commit-config.yaml"
    config.write_text("fail_fast: true\n")

    def fail_on_the_config(staged):
        if b"vidi-check" in staged.read_bytes():
            raise OSError("No space left on device")

    monkeypatch.setattr("vidi_tools.fileio.atomic.flush_to_disk", fail_on_the_config)
    with pytest.raises(OSError, match="No space"):
        api.set_up_ci(api.Corpus.open(vidi.root))
    assert config.read_text() == "fail_fast: true\n"
