"""The docs stay true: references are current, links resolve, and the examples and tutorial run."""

import csv
import json
import os
import re
import runpy
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import click
import numpy as np
import pytest
from playwright.sync_api import expect

from scripts.reference.markdown import anchor
from scripts.reference.pages import GENERATED_PAGES, render_pages
from tests import scenes
from tests.bench.test_sequences import add_events, paint
from tests.conftest import Vidi
from tests.review.driving import wait_until_open
from vidi_tools.cli.commands import COMMANDS
from vidi_tools.cli.group import load_command

ROOT = Path(__file__).parent.parent
README = ROOT / "README.md"
DOCS = sorted((ROOT / "docs").glob("*.md"))
WRITTEN_PAGES = [README, *(page for page in DOCS if page.name not in GENERATED_PAGES)]
CODE_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return CODE_BLOCK.sub("", read(page))


def python_examples(page):
    return "".join(code for kind, code in CODE_BLOCK.findall(read(page)) if kind == "python")


def test_the_generated_references_are_current():
    for name, text in render_pages().items():
        assert read(ROOT / "docs" / name) == text, "run `make docs`"


def test_the_references_show_options_signatures_and_field_comments():
    pages = render_pages()
    assert "### vidi bench probe" in pages["commands.md"]
    assert "| `--ratios" in pages["commands.md"]
    assert "doctor(folder: Path | str = '.') -> Iterator[Diagnosis]" in pages["api.md"]
    assert "| `fix` | `str` | `''` | what the user should do;" in pages["api.md"]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_and_option_has_help_and_is_in_the_written_docs(name):
    manual = "".join(map(read, WRITTEN_PAGES))
    command = load_command(name)
    assert command.help and f"vidi {name}" in manual
    for each in [command, *getattr(command, "commands", {}).values()]:
        for option in (p for p in each.params if isinstance(p, click.Option)):
            assert option.help and option.opts[0] in manual, option.opts


@pytest.mark.parametrize("page", [README, *DOCS], ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, fragment in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if fragment:
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            assert fragment in map(anchor, headings), f"{path}#{fragment}"


def test_the_readme_lists_every_page():
    assert [page.name for page in DOCS if f"docs/{page.name}" not in read(README)] == []


@pytest.fixture(scope="module")
def full_corpus(tmp_path_factory):
    """A corpus with clips on disk, sequences and a split."""
    vidi = scenes.build(tmp_path_factory.mktemp("full"), scenes.coloured, scenes.COLOURS, 6)
    for patch in add_events(vidi, "a", "b", across=2, down=1):
        paint(vidi.root, patch, np.random.default_rng(0))
    vidi("split")
    return vidi


@pytest.mark.parametrize(
    "page", list(filter(python_examples, WRITTEN_PAGES)), ids=lambda page: page.name
)
def test_the_python_examples_run(full_corpus, page, tmp_path, monkeypatch):
    monkeypatch.chdir(full_corpus.root.parent)
    (tmp_path / "examples.py").write_text(python_examples(page))
    names = runpy.run_path(str(tmp_path / "examples.py"))
    assert names["pixels"].shape == (4, 8, 3, 224, 224) and names["labels"].sum() == 4
    assert names["bands"].shape == (4, 12, 512, 512) and len(names["table"]) == 19


@dataclass
class Step:
    """A shell block of the tutorial, and the output that the page shows after it."""

    commands: str
    shown_output: str = ""


def tutorial_steps():
    steps = []
    for kind, code in CODE_BLOCK.findall(read(ROOT / "docs/tutorial.md")):
        if kind == "sh":
            steps.append(Step(code))
        else:
            steps[-1].shown_output = code
    return steps


class Terminal:
    """Runs shell blocks with this `vidi` on PATH, each in the folder where the last one ended."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONUNBUFFERED": "1",  # so that stdout and stderr stay in order, as on a terminal
            "BROWSER": "true",  # a program that opens nothing
        }

    def start(self, commands):
        return subprocess.Popen(
            ["bash", "-ec", commands],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, commands):
        shell = self.start(commands + "pwd")
        output, _ = shell.communicate()
        assert shell.returncode == 0, output
        *lines, folder = output.splitlines()
        self.folder = Path(folder)
        return lines


def assert_prints(printed_lines, shown_output):
    """Each shown line was printed, in order. `...` is any text, and spacing does not count."""
    unread_lines = (" ".join(line.split()) for line in printed_lines)
    for shown_line in shown_output.splitlines():
        pieces = " ".join(shown_line.split()).split("...")
        pattern = re.compile(".*".join(map(re.escape, pieces)))
        assert any(map(pattern.fullmatch, unread_lines)), "\n".join([shown_line, *printed_lines])


def review_as_the_tutorial_says(page):
    for place in "1 of 2", "2 of 2":
        expect(page.locator("#place")).to_have_text(place)
        wait_until_open(page)
        if page.locator("h2").inner_text() == "new-blue.mp4":
            page.keyboard.type("flooded")
            page.keyboard.press("Enter")
            page.keyboard.press("Enter")
        else:
            expect(page.locator("h2")).to_have_text("new-green.mp4")
            page.keyboard.press("-")
    expect(page.locator("body")).to_contain_text("That was the last one")
    page.get_by_role("button", name="Duplicates").click()
    expect(page.locator("body")).to_contain_text("The same footage?")
    wait_until_open(page)
    page.keyboard.press("Enter")
    expect(page.locator("body")).to_contain_text("That was the last one")


def run_review_step(terminal, commands, browser):
    server = terminal.start(f"exec {commands}")
    try:
        address = server.stdout.readline().strip()
        assert address.startswith("http://127.0.0.1:")
        with browser.new_page() as page:
            page.goto(address)
            review_as_the_tutorial_says(page)
    finally:
        server.send_signal(signal.SIGINT)
        output, _ = server.communicate()
    assert server.returncode == 0, output


@pytest.mark.plots
def test_the_tutorial_gives_a_reviewed_split_and_scored_dataset(tmp_path, browser):
    terminal = Terminal(tmp_path)
    for step in tutorial_steps():
        if step.commands.startswith("vidi review"):
            run_review_step(terminal, step.commands, browser)
        else:
            assert_prints(terminal.run(step.commands), step.shown_output)

    corpus = tmp_path / "corpus"
    clips = {clip["video"]: clip for clip in Vidi(corpus).clips()}
    blue, green = clips["new-blue.mp4"], clips["new-green.mp4"]
    assert (blue["status"], blue["labels"]) == ("accepted", ["flooded"])
    assert (green["status"], green["split"]) == ("rejected", None)
    [pair] = csv.DictReader(read(corpus / "annotations/duplicates.csv").splitlines())
    assert (pair["verdict"], pair["reviewer"]) == ("confirmed", "Ada")
    assert clips["reupload.mp4"]["split"] == clips["wildfire-1.mp4"]["split"] == "train"
    [run] = corpus.glob("runs/fusion-*")
    assert json.loads(read(run / "result.json"))["top1"] > 80
    assert (run / "confusion.png").is_file()
    exported = {part.name: len(list(part.glob("*.mp4"))) for part in tmp_path.glob("dataset/*/")}
    assert exported == {"train": 8, "validation": 6, "test": 6}
    assert run.name in read(corpus / "report.html")
