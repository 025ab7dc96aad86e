"""Fixtures that drive the real command line."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
from click.testing import CliRunner
from hypothesis import settings

from tests import standin
from vidi_tools.cli.group import cli

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Tests run side by side, where torch's threads would only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# A shell starts a background job deaf to Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No test downloads a model, or finds one that was downloaded.
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(Path(__file__).parent / "no-models")}

# yt-dlp loads its plugins once, and this one keeps every test on loopback.
if not os.environ.get("VIDI_LIVE"):
    sys.path.append(str(standin.PLUGINS))

SHARED = Path(__file__).parents[2] / "shared/data"
LABELS = ["fog", "flooded", "wildfire", "tornado"]


class Vidi:
    """`vidi(...)` runs a command in one corpus, and asserts its exit code."""

    def __init__(self, root):
        self.root = root

    def __call__(self, *args, code=0):
        arguments = ["-C", str(self.root), *map(str, args)]
        result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def copy(self, folder):
        return Vidi(Path(shutil.copytree(self.root, folder)))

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

    def git(self, *args, check=True):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = ["git", *identity, "-C", self.root, *args]
        return subprocess.run(command, check=check, capture_output=True, text=True).stdout

    def commit(self):
        """Commit everything, in a repository that is made if need be."""
        if not self.git("rev-parse", "--git-dir", check=False):
            self.git("init", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-m", "Change")

    def findings(self, *options, code):
        return self.json("check", "--format", "json", *options, code=code)


def new_corpus(root, *options):
    vidi = Vidi(root)
    vidi("init", *options)
    return vidi


@pytest.fixture
def vidi(tmp_path):
    return new_corpus(tmp_path / "corpus")


def rows(videos, first=0):
    """Rows of the plain format: videos of one to six clips, some with two labels."""
    made = []
    for n in range(first, first + videos):
        rng, lang = Random(n), ["en", "tr"][n % 3 > 1]
        for clip in range(rng.randint(1, 6)):
            labels = LABELS[n % 4] + ";on fire" * (rng.random() < 0.2)
            made.append(f"video{n:06},{10 * clip},{10 * clip + 5},{labels},{lang}")
    return made


@pytest.fixture
def corpus(vidi):
    """A corpus of 120 videos in five classes."""
    vidi.load(*rows(120))
    return vidi


@pytest.fixture
def youtube(monkeypatch):
    """The stand-in, which gets all of yt-dlp's requests in this process and its children."""
    with standin.YouTube() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="session")
def weights(tmp_path_factory):
    """`--weights` for each baseline."""
    from tests import networks

    vit, resnet, siglip, detector, pose = (
        getattr(networks, f"tiny_{name}")(tmp_path_factory.mktemp("models") / name)
        for name in ("vit", "resnet", "siglip", "detector", "pose")
    )
    several = {"ensemble": f"{resnet},{vit}", "flood-level": f"{siglip},{detector},{pose}"}
    return several | {
        "vit": vit,
        "timesformer": vit,
        "resnet18": resnet,
        "devnet": resnet,
        "probe": siglip,
    }


@pytest.fixture
def texts_mean_colours(monkeypatch):
    """Makes each text mean a colour: that of the class that it names, or else green."""
    import numpy as np

    from tests import scenes
    from vidi_tools.models.siglip import Siglip

    def embed_texts(encoder, asked):
        words = {"flood": scenes.COLOURS["flooded"], "forest fire": scenes.COLOURS["wildfire"]}
        shades = [
            next((c for word, c in words.items() if word in text), (0, 255, 0)) for text in asked
        ]
        shades = [
            (255, 255, 0) if "newsreader" in text else c
            for text, c in zip(asked, shades, strict=True)
        ]
        return encoder.embed_pictures([np.full((8, 8, 3), shade, "u1") for shade in shades])

    monkeypatch.setattr(Siglip, "embed_texts", embed_texts)


@pytest.fixture(scope="session")
def coloured_corpus(tmp_path_factory):
    from tests import scenes

    return scenes.build(tmp_path_factory.mktemp("colours"), scenes.coloured, scenes.COLOURS, 20)


@pytest.fixture
def colours(coloured_corpus, tmp_path):
    """A fetched and split corpus whose three classes are colours."""
    return coloured_corpus.copy(tmp_path / "corpus")


@pytest.fixture(autouse=True)
def no_plots(request, monkeypatch):
    """Unless a test has the mark `plots`, a run draws none: that would take most of the time."""
    if not request.node.get_closest_marker("plots"):
        monkeypatch.setattr("vidi_tools.bench.evaluation.results.find_spec", lambda name: None)


@pytest.fixture
def bench(weights):
    def run(vidi, model, *options):
        chosen = ["--weights", weights[model]] if model in weights else []
        return vidi.json("bench", model, *chosen, "--json", *options)[0]

    return run


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED
