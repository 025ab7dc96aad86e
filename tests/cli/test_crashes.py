"""Kill each writing command, fill its disk, or run several at once: a rerun finishes the job."""

import os
import resource
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from random import Random

import pytest

from tests.conftest import Vidi, new_corpus, rows
from tests.dedup.test_dedup import film
from tests.footage import ffmpeg

KILLS = 20 if os.environ.get("VIDI_THOROUGH") else 2  # of each command
# Half of the kills come at a change to a file, which a kill by the clock would seldom hit.
_DOOMED = """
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
def start(tmp_path_factory):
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


def copy_of(start, folder):
    shutil.rmtree(folder / start.name, ignore_errors=True)
    return Vidi(Path(shutil.copytree(start, folder / start.name)) / "corpus")


def launch(vidi, command, changes=-1, **options):
    arguments = [sys.executable, "-c", _DOOMED, *map(str, [changes, *command])]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(arguments, cwd=vidi.root, text=True, **pipes, **options)


def outputs(vidi):
    paths = [*vidi.root.glob("clips/[!.]*"), *vidi.root.glob("out/*/*"), *vidi.root.glob("*.html")]
    return {path.relative_to(vidi.root): path.read_bytes() for path in paths}


@pytest.fixture
def trial(start, tmp_path, monkeypatch, name):
    """Run a command undisturbed, and return what that took and how to judge a disturbed one."""
    vidi, command = copy_of(start, tmp_path), COMMANDS[name]
    before, began = vidi.texts(), time.monotonic()
    out, said = (run := launch(vidi, command)).communicate()
    seconds, after, made = time.monotonic() - began, vidi.texts(), outputs(vidi)
    assert run.returncode == 0, said

    def recover():
        monkeypatch.chdir(vidi.root)
        vidi.clips()
        # `check` is two writes: the repairs, and then the accepted warnings.
        assert vidi.texts() in (before, after) or name == "check"
        assert outputs(vidi).items() <= made.items()
        if name != "merge" or vidi.texts() == before:
            vidi(*command)
        assert (vidi.texts(), outputs(vidi)) == (after, made)
        monkeypatch.chdir(tmp_path)

    return command, seconds, out.count("\1"), recover


@pytest.mark.parametrize("name", COMMANDS)
def test_a_kill_at_a_random_moment(start, tmp_path, trial, name):
    (command, seconds, changes, recover), chance = trial, Random(name)
    for number in range(KILLS):
        run = launch(copy_of(start, tmp_path), command, chance.randint(1, changes) * (number % 2))
        if not number % 2:
            time.sleep(seconds * chance.uniform(0.4, 0.95))
            run.kill()
        run.communicate()
        recover()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_disk_that_fills_up(start, tmp_path, trial, name):
    command, _, _, recover = trial
    for size in (0, 500, 5000, 20_000, 50_000, 150_000) if KILLS > 2 else (5000,):
        full = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (size, size))
        said = (run := launch(copy_of(start, tmp_path), command, preexec_fn=full)).communicate()[1]
        assert run.returncode in (0, 1) and "Traceback" not in said, said
        recover()


def test_different_writers_side_by_side_each_land(start, tmp_path):
    vidi, names = copy_of(start, tmp_path), ["import", "add", "fetch", "dedup", "label", "report"]
    for run in [launch(vidi, command) for command in [*map(COMMANDS.get, names), ["split"]]]:
        said = run.communicate()[1]
        assert run.returncode == 0, said
    clips = vidi.clips()
    assert len(clips) == len(rows(60)) + 8 and sum(bool(clip["file"]) for clip in clips) == 6
    assert all("derecho" in clip["labels"] for clip in clips if clip["lang"] == "de")
    assert vidi.json("dedup", "--plain", "--json")
    vidi("split")
    vidi("check")
