"""A baseline is one module behind one interface, and costs nothing until it is run."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import vidi_tools
from vidi_tools import api
from vidi_tools.bench import registry

TOY_BASELINE = '''
"""Label a clip by the class whose mean colour is nearest."""

from vidi_tools.bench.interface import ClipBaseline


class MeanColour(ClipBaseline):
    name = "mean-colour"
    summary = "The nearest mean colour."

    def fit(self, train, val):
        colours = mean_colours(train)
        self.centres = [colours[rows].mean(axis=0).tolist() for rows in self.targets(train).T]
        return {"centres": self.centres}

    def load(self, notes):
        self.centres = notes["centres"]

    def scores(self, examples):
        distances = abs(mean_colours(examples)[:, None] - self.centres).sum(axis=2)
        return 1 / (1 + distances)


def mean_colours(examples):
    import numpy as np

    from vidi_tools.media.frames import sample_frames

    frames = [sample_frames(example.path, lambda _: 1, 16)[1] for example in examples]
    return np.mean(frames, axis=(1, 2, 3))
'''


def run_python(*arguments, cwd=None):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_one_new_file_adds_a_baseline_to_bench_predict_and_report(colours, tmp_path):
    package = Path(vidi_tools.__file__).parent.copy(tmp_path / "vidi_tools", preserve_metadata=True)
    (package / "bench/baselines/mean_colour.py").write_text(TOY_BASELINE)

    def vidi(*arguments):
        """Run a command of the copy, which Python finds first in the current folder."""
        return run_python("-m", "vidi_tools", "-C", colours.root, *arguments, cwd=tmp_path).stdout

    result = json.loads(vidi("bench", "mean-colour", "--json"))
    assert (result["model"], result["top1"]) == ("mean-colour", 100)
    file = colours.clips("--label", "wildfire")[0]["file"]
    prediction = json.loads(vidi("predict", result["run"], file, "--json"))
    assert prediction["predictions"][0]["label"] == "wildfire"
    vidi("report")
    assert Path(result["run"]).name in (colours.root / "report.html").read_text(encoding="utf-8")
    assert "which this vidi lacks" in colours("predict", result["run"], file, code=2).stderr


def test_listing_the_baselines_imports_no_heavy_library():
    done = run_python("-X", "importtime", "-m", "vidi_tools", "bench", "--help")
    assert all(name in done.stdout for name in registry.all_baselines())
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"numpy", "torch", "sklearn", "cv2", "av", "sqlite_utils"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (api.BenchOptions("nosuch"), "there is no model 'nosuch'"),
        (api.BenchOptions("fuse"), "there is no model 'fuse'"),
        (api.BenchOptions("vit", zero_shot=True), "only `probe` can"),
        (api.BenchOptions("vit", frames=2), "sees one frame"),
        (api.BenchOptions("text", frames=2), "has no network"),
    ],
)
def test_options_that_a_baseline_cannot_take_are_refused(colours, options, message):
    with pytest.raises(api.UsageError, match=message):
        api.bench(api.Corpus.open(colours.root), options)


@pytest.mark.parametrize(
    ("function", "arguments", "extra"),
    [
        ("bench", [api.BenchOptions("probe")], "models"),
        ("bench_floods", ["flood-index"], "satellite"),
        ("evaluate_run", ["run"], "models"),
        ("predict", ["run", ["new.mp4"]], "models"),
        ("detect", ["run", "long.mp4"], "models"),
        ("explain", ["run", "clip"], "models"),
    ],
)
def test_a_missing_extra_gives_the_install_line(vidi, monkeypatch, function, arguments, extra):
    call = getattr(api, function)
    monkeypatch.setattr("vidi_tools.extras.find_spec", lambda name: None)
    with pytest.raises(api.VidiError, match=rf"pip install '\.\[{extra}\]'"):
        call(api.Corpus.open(vidi.root), *arguments)


def test_the_functions_can_be_imported_without_any_extra():
    run_python(
        "-c",
        "import sys; heavy = 'torch sklearn skimage scipy matplotlib rasterio safetensors'.split();"
        "sys.modules.update(dict.fromkeys(heavy));"
        "from vidi_tools.api import bench, bench_floods, compare_runs, detect, evaluate_run,"
        "explain, fuse_runs, predict",
    )
