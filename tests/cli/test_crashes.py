"""Kill each writing command, fill its disk, or run several at once: a rerun finishes the job."""

import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import pytest

from tests.conftest import Vidi, new_corpus, rows
from tests.dedup.test_dedup import film
from tests.footage import ffmpeg

KILLS = 20 if os.environ.get("VIDI_THOROUGH") else 2  # of each command
# Half of the kills come at a change to a file, which a kill by the clock would seldom hit. This
# program is `vidi`, but it prints a \1 at each such change, and kills itself at the one that its
# first argument numbers.
_SELF_KILLING_VIDI = """
import os, signal, sys
from vidi_tools.cli import main
left = int(sys.argv.pop(1))
def count(event, arguments):
    global left
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write or event in ("os.rename", "os.remove", "os.link", "os.rmdir"):
        os.write(1, b"\\1")
        if (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.dont_write_bytecode = True
sys.addaudithook(count)
main()
"""
COMMANDS = {
    "import": ["import", "../more.csv", "--add-labels"],
    "add": ["add", "newvideo001", 1, 5, "--label", "fog"],
    "label": ["label", "add", "derecho", "--label", "fog"],
    "merge": ["label", "merge", "fog", "flooded"],
    "split": ["split", "--freeze"],
    "check": ["check", "--fix", "--accept"],
    "fetch": ["fetch", "--lang", "de", "--no-search"],
    "dedup": ["dedup", "--plain"],
    "export": ["export", "webdataset", "out"],
    "report": ["report"],
}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    """A corpus in which each command has work to do, at a path with a space and other scripts."""
    folder = tmp_path_factory.mktemp("crashes") / "veri kümesi 视频 %d"
    vidi, video = new_corpus(folder / "corpus"), film(folder / "sel baskını.mp4", 1)
    ffmpeg("-i", video, "-vf", "hflip", mirrored := folder / "-копия.mp4")
    vidi.load(f"{video},0,4,fog,", f"{mirrored},0,4,fog,")
    vidi("fetch")
    vidi.load(*rows(40), *(f"{video},{n}.2,{n + 2},fog,de" for n in range(4)))
    vidi.change("clips/en.csv", "wildfire", "Wildfire")
    more = ["video,start,end,labels,lang", *rows(20, first=40), "video000001,90,95,locusts,fr"]
    (folder / "more.csv").write_text("\n".join(more))
    return folder


def copy_of(template, folder):
    shutil.rmtree(folder / template.name, ignore_errors=True)
    return Vidi(Path(shutil.copytree(template, folder / template.name)) / "corpus")


def launch(vidi, command, kill_at_change=-1, **options):
    """Start a command in its own process. By default it does not kill itself."""
    arguments = [sys.executable, "-c", _SELF_KILLING_VIDI, *map(str, [kill_at_change, *command])]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(arguments, cwd=vidi.root, text=True, **pipes, **options)


def outputs(vidi):
    """The content of each clip, export and report, by path."""
    paths = [*vidi.root.glob("clips/[!.]*"), *vidi.root.glob("out/*/*"), *vidi.root.glob("*.html")]
    return {path.relative_to(vidi.root): path.read_bytes() for path in paths}


class Trial(NamedTuple):
    """What a command took when nothing disturbed it."""

    command: list
    seconds: float
    file_changes: int
    assert_rerun_recovers: Callable[[], None]


@pytest.fixture
def trial(template, tmp_path, monkeypatch, name):
    """Run a command undisturbed, and return what that took and how to judge a disturbed one."""
    vidi, command = copy_of(template, tmp_path), COMMANDS[name]
    before, began = vidi.texts(), time.monotonic()
    run = launch(vidi, command)
    out, stderr = run.communicate()
    seconds, after, made = time.monotonic() - began, vidi.texts(), outputs(vidi)
    assert run.returncode == 0, stderr

    def assert_rerun_recovers():
        monkeypatch.chdir(vidi.root)
        vidi.clips()
        # `check` is two writes: the repairs, and then the accepted warnings.
        # So is `split`: the pairs that it finds, and then the split.
        pairs = {path: text for path, text in after.items() if path.endswith("duplicates.csv")}
        halfway = before | pairs if name == "split" else before
        assert vidi.texts() in (before, halfway, after) or name == "check"
        assert outputs(vidi).items() <= made.items()
        if name != "merge" or vidi.texts() == before:
            vidi(*command)
        assert (vidi.texts(), outputs(vidi)) == (after, made)
        monkeypatch.chdir(tmp_path)

    return Trial(command, seconds, out.count("\1"), assert_rerun_recovers)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_at_a_random_moment(template, tmp_path, trial, name):
    rng = Random(name)
    for number in range(KILLS):
        vidi = copy_of(template, tmp_path)
        kill_at_change = rng.randint(1, trial.file_changes)
        if number % 2:
            run = launch(vidi, trial.command, kill_at_change)
        else:
            run = launch(vidi, trial.command)
            time.sleep(trial.seconds * rng.uniform(0.4, 0.95))
            run.kill()
        run.communicate()
        trial.assert_rerun_recovers()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_disk_that_fills_up(template, tmp_path, trial, name):
    for size in (0, 500, 5000, 20_000, 50_000, 150_000) if KILLS > 2 else (5000,):
        limit_file_size = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
        run = launch(copy_of(template, tmp_path), trial.command, preexec_fn=limit_file_size)
        stderr = run.communicate()[1]
        assert run.returncode in (0, 1) and "Traceback" not in stderr, stderr
        trial.assert_rerun_recovers()


def test_different_writers_side_by_side_each_land(template, tmp_path):
    vidi, names = (
        copy_of(template, tmp_path),
        ["import", "add", "fetch", "dedup", "label", "report"],
    )
    for run in [launch(vidi, command) for command in [*map(COMMANDS.get, names), ["split"]]]:
        stderr = run.communicate()[1]
        assert run.returncode == 0, stderr
    clips = vidi.clips()
    assert len(clips) == len(rows(60)) + 8 and sum(bool(clip["file"]) for clip in clips) == 6
    assert all("derecho" in clip["labels"] for clip in clips if clip["lang"] == "de")
    assert vidi.json("dedup", "--plain", "--json")
    vidi("split")
    vidi("check")
