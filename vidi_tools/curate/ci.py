"""Set up a GitHub workflow and a pre-commit hook that run `vidi check`, for `vidi init --ci`."""

import json
import re
import textwrap
from pathlib import Path

from vidi_tools import extras
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.store import git
from vidi_tools.corpus.store.create import create_file
from vidi_tools.curate.wheel import write_wheel
from vidi_tools.errors import UsageError
from vidi_tools.fileio.atomic import write_atomically

_WORKFLOW_TEMPLATE = """\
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
_HOOK_TEMPLATE = """\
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
# Lines of .pre-commit-config.yaml, which is edited as text so that its comments and layout stay.
_REPOS_LINE = re.compile(r"^repos:.*\n?", re.MULTILINE)
_INLINE_REPOS = re.compile(r"^repos: *\[ *[^\] ]", re.MULTILINE)  # a non-empty list in brackets
_LIST_ITEM = re.compile(r"^(?P<indent> *)- ", re.MULTILINE)


def set_up_ci(corpus: Corpus) -> list[Path]:
    """Write a workflow, a wheel of vidi and a pre-commit hook, and return their three paths.

    They go to the top of the corpus's git repository. A workflow or hook that is there is kept.
    """
    corpus_folder = git.path_in_repository(corpus.root)  # such as "data/corpus/", or "" at the top
    depth = corpus_folder.count("/")
    repository = corpus.root.parents[depth - 1] if depth else corpus.root
    # A JSON string is also a valid YAML string.
    quoted_folder = json.dumps(corpus_folder.rstrip("/") or ".", ensure_ascii=False)

    workflow_path = repository / ".github/workflows/vidi.yml"
    workflow = _WORKFLOW_TEMPLATE.format(corpus=quoted_folder, python=extras.PYTHON)
    create_file(workflow_path, workflow.encode())

    config_path = repository / ".pre-commit-config.yaml"
    _add_hook(config_path, _HOOK_TEMPLATE.format(corpus=quoted_folder))

    wheel_path = write_wheel(repository / ".github/vidi")
    return [workflow_path, wheel_path, config_path]


def _add_hook(config_path: Path, hook: str) -> None:
    """Make `hook` the first of a pre-commit config's `repos`, unless the config has it already."""
    config = config_path.read_text(encoding="utf-8") if config_path.exists() else ""
    if "vidi-check" in config:
        return
    if _INLINE_REPOS.search(config):
        raise UsageError(f"{config_path}: write `repos` with one entry a line, and run this again.")
    # Resolved, so that a config that is a symbolic link stays one.
    write_atomically(config_path.resolve(), _with_first_repo(config, hook).encode())


def _with_first_repo(config: str, repo: str) -> str:
    """Return a config's text with `repo` at the head of `repos`, indented like the others."""
    repos_line = _REPOS_LINE.search(config)
    above = config[: repos_line.start()] if repos_line else config
    below = config[repos_line.end() :] if repos_line else ""
    if above:
        above = above.rstrip("\n") + "\n"
    first_item = _LIST_ITEM.search(below)
    indent = first_item["indent"] if first_item else "  "
    return f"{above}repos:\n{textwrap.indent(repo, indent)}{below}"
