"""The schemas, the Python version and the settings of the repository agree with the code."""

import subprocess
import sys
import tomllib
import warnings
from pathlib import Path

import pytest

from vidi_tools import extras
from vidi_tools.api.schemas import schemas

ROOT = Path(__file__).parent.parent


def test_schemas_match_the_models():
    stored = {path.name: path.read_text(encoding="utf-8") for path in (ROOT / "schemas").iterdir()}
    assert stored == schemas(), "run `make schemas`"


def test_every_setting_names_the_python_of_the_version_file():
    version = (ROOT / ".python-version").read_text().strip()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    assert project["project"]["requires-python"] == f">={version}"
    assert project["tool"]["ruff"]["target-version"] == "py" + version.replace(".", "")
    assert project["tool"]["mypy"]["python_version"] == version == extras.PYTHON
    assert f"Python {version}" in (ROOT / "README.md").read_text(encoding="utf-8")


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


def test_a_warning_from_our_own_code_fails_a_test():
    with pytest.raises(FutureWarning):
        warnings.warn_explicit("x", FutureWarning, "shots.py", 1, "vidi_tools.media.shots")
