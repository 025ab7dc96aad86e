"""`init --ci`: a GitHub workflow and a pre-commit hook that run `vidi check`."""

import io
import json
import re
import textwrap
import zipfile
from importlib import metadata
from pathlib import Path

from vidi_tools import extras
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.store import git, layout
from vidi_tools.corpus.store.create import create_file
from vidi_tools.errors import UsageError

_WORKFLOW = """\
name: vidi check

on:
  pull_request:
  push:
    branches: [main, master]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      CORPUS: {corpus}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/setup-python@v6
        with:
          python-version: "{python}"
      # The vidi that wrote this file. Run `vidi init --ci` again to upgrade it.
      - run: pip install .github/vidi/*.whl
      - run: vidi -C "$CORPUS" check --format github
      - if: github.event_name == 'pull_request'
        continue-on-error: true  # The base may have had a file that cannot be read.
        run: vidi -C "$CORPUS" diff HEAD~1 --format markdown >> "$GITHUB_STEP_SUMMARY"
"""
_HOOK = """\
- repo: local
  hooks:
    - id: vidi-check
      name: vidi check
      entry: vidi
      args: ["-C", {corpus}, "check"]
      language: system
      files: (^|/)(annotations/|vidi\\.toml$)
      pass_filenames: false
"""


def set_up_ci(corpus: Corpus) -> list[Path]:
    """Write the files at the top of the repository, and return them. An edited one is kept."""
    folder = git.path_in_repository(corpus.root)
    top = corpus.root.parents[folder.count("/") - 1] if folder else corpus.root
    quoted = json.dumps(folder.rstrip("/") or ".", ensure_ascii=False)
    workflow = top / ".github/workflows/vidi.yml"
    create_file(workflow, _WORKFLOW.format(corpus=quoted, python=extras.PYTHON).encode())
    hooks = top / ".pre-commit-config.yaml"
    _add_hook(hooks, _HOOK.format(corpus=quoted))
    return [workflow, _write_wheel(top / ".github/vidi"), hooks]


def _add_hook(path: Path, hook: str) -> None:
    """As the first of the file's `repos`, indented like the others."""
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    if "vidi-check" not in text:
        if re.search(r"(?m)^repos: *\[ *[^\] ]", text):
            raise UsageError(f"{path}: write `repos` with one entry a line, and run this again.")
        head, _, rest = re.sub(r"(?m)^repos:.*\n?", "\0", text, count=1).partition("\0")
        indent = found[1] if (found := re.search(r"(?m)^( *)- ", rest)) else "  "
        head = head.rstrip("\n") + "\n" * bool(head)
        path.write_text(f"{head}repos:\n{textwrap.indent(hook, indent)}{rest}", encoding="utf-8")


def _write_wheel(folder: Path) -> Path:
    """vidi is in no package index, where its name could be a stranger's, so CI gets this copy."""
    installed, package = metadata.distribution("vidi-tools"), Path(__file__).parents[1]
    info = f"vidi_tools-{installed.version}.dist-info"
    files = {
        f"{prefix}/{path.relative_to(base).as_posix()}": path.read_bytes()
        for prefix, base in (("vidi_tools", package), ("vidi_tools/shipped", layout.SHIPPED))
        for path in sorted(base.rglob("*"))
        if path.is_file() and "__pycache__" not in path.parts
    }
    for name in "METADATA", "WHEEL", "entry_points.txt":
        files[f"{info}/{name}"] = (installed.read_text(name) or "").encode()
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"]).encode()
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    for older in folder.glob("vidi_tools-*.whl"):
        older.unlink()
    create_file(
        path := folder / f"vidi_tools-{installed.version}-py3-none-any.whl", wheel.getvalue()
    )
    return path
