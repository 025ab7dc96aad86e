"""`--engine ray` on a cluster of two nodes, and `torchrun`: both give what one process gives."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from tests import networks
from tests.fetch.test_fetch import assert_exact
from tests.footage import make_video
from tests.satellite.world import fetch_command, geojson, scenes, season
from tests.scenes import build, coloured
from tests.standin import Video, dash_streams
from tests.standin.sentinel import Sentinel
from vidi_tools.bench.runs.folder import Run

pytestmark = pytest.mark.xdist_group("cluster")
RAY = "--engine", "ray"
_NODES = """
import sys
from ray.cluster_utils import Cluster
cluster = Cluster()
for _ in range(2):
    cluster.add_node(num_cpus=1, include_dashboard=False, object_store_memory=100 * 2**20)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""
# Importing torch is most of what a process costs, so one process runs several vidi commands.
_SEVERAL_COMMANDS = """
import json, runpy, sys
for arguments in sys.argv[1:]:
    sys.argv[1:] = json.loads(arguments)
    try:
        runpy.run_module("vidi_tools", run_name="__main__")
    except SystemExit as end:
        if end.code:
            raise
"""


@pytest.fixture(scope="module")
def ray(tmp_path_factory):
    """The environment in which a command finds the cluster."""
    home = tmp_path_factory.mktemp("home")
    # Without this file, Ray asks the clouds' metadata services where it is, even with no reporting.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    environment = {
        "HOME": str(home),
        "RAY_TMPDIR": tempfile.mkdtemp(),  # short, since it holds sockets
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # or it reports that reporting is off
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback only
        "RAY_worker_niceness": "0",  # or the tests beside these starve its workers
    }
    with subprocess.Popen(
        [sys.executable, "-c", _NODES],
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as cluster:
        address = cluster.stdout.readline().strip()
        assert address.startswith("127.0.0.1:")
        yield environment | {"RAY_ADDRESS": address}
    shutil.rmtree(environment["RAY_TMPDIR"], ignore_errors=True)


@pytest.fixture(scope="module")
def driver(ray):
    """Join the cluster from this process, so that its commands share workers and imports."""
    with pytest.MonkeyPatch.context() as patch:
        for name, value in ray.items():
            patch.setenv(name, value)
        yield
        sys.modules["ray"].shutdown()


def finish(run, code=0):
    out, said = run.communicate(timeout=200)
    assert run.returncode == code and "Traceback" not in said, said
    return out


def busy_workers(ray):
    """The processes of this cluster that are running one of vidi's items."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cmdline").read_bytes().startswith(b"ray::_run") and ray[
                "RAY_TMPDIR"
            ] in str((process / "fd/1").readlink()):
                yield int(process.name)


def test_cuts_are_exact_and_keep_the_pace_though_a_worker_is_killed(vidi, youtube, ray, tmp_path):
    streams = dash_streams(make_video(tmp_path / "source.mp4", 40), tmp_path)
    youtube.videos = {f"video{n:06}": Video(streams) for n in range(4)}
    vidi.load(*(f"{video},{at}.1,{at + 6},fog," for video in youtube.videos for at in (1, 11, 21)))
    asked = {}
    youtube.interfere = lambda request: asked.setdefault(request.subject, time.monotonic()) and None
    run, killed = vidi.start("fetch", "--pace", 1, *RAY, env=os.environ | ray), None
    while not killed and run.poll() is None:
        if killed := next(busy_workers(ray), None):
            os.kill(killed, signal.SIGKILL)
    finish(run)
    assert killed and len(vidi.clips()) == 12
    assert_exact(vidi.clips())
    assert (
        min(b - a for a, b in pairwise(sorted(asked[video] for video in youtube.videos)[1:])) > 0.7
    )


def test_proposals_equal_the_local_ones(vidi, driver, weights, tmp_path):
    video = make_video(tmp_path / "long.mp4", 6, size=(256, 144), cuts=(3,), audio=False)
    command = "propose", video, "--weights", weights["probe"]
    local = vidi.copy(tmp_path / "local")
    local(*command)
    vidi(*command, *RAY)
    assert vidi.clips() and vidi.texts() == local.texts()


def test_fingerprints_embeddings_and_features_equal_the_local_ones(driver, weights, tmp_path):
    # Few clips, since they all look alike and `dedup` verifies every pair.
    remote = build(tmp_path, coloured, ["fog", "flooded"], 5)
    local = remote.copy(tmp_path / "local")
    dino = networks.tiny_dino(tmp_path / "dino")  # With it, no worker imports transformers.
    for command in (
        ["bench", "ensemble", "--weights", f"{dino},{shutil.copytree(dino, tmp_path / 'other')}"],
        ["suggest", "--weights", weights["probe"]],
        ["dedup", "--weights", dino],
    ):
        local(*command)
        remote(*command, *RAY)
    cached = [path.relative_to(local.root) for path in local.root.glob(".vidi/cache/*/*.npy")]
    assert len(cached) >= 5 * 10 and remote.texts() == local.texts()
    for name in cached:
        assert np.array_equal(np.load(remote.root / name), np.load(local.root / name)), name


def test_satellite_patches_equal_the_local_ones(vidi, driver, tmp_path):
    local = vidi.copy(tmp_path / "local")
    with Sentinel() as server:
        server.offer(season())
        event = geojson(tmp_path / "flood.json", (1000, 1000, 2000, 2000))
        command = fetch_command(server, event)
        local(*command)
        vidi(*command, *RAY)
    here, there = scenes(local), scenes(vidi)
    assert here and here.keys() == there.keys() and vidi.texts() == local.texts()
    assert all(np.array_equal(here[name], there[name]) for name in here)


def test_a_failure_on_a_worker_is_the_usual_message(colours, driver, weights, tmp_path):
    # Only a worker reads the tensors, which are those of a ViT.
    mixed = shutil.copytree(weights["vit"], tmp_path / "mixed")
    shutil.copy(weights["probe"] / "config.json", mixed)
    failed = colours("suggest", "--weights", mixed, *RAY, code=1)
    assert "another kind of model" in failed.stderr


def test_a_cluster_that_is_down_is_refused_at_once(vidi):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = {"RAY_ADDRESS": f"127.0.0.1:{closed.getsockname()[1]}"}
        run = vidi.start("fetch", *RAY, env=os.environ | address)
        assert "cannot join" in run.communicate(timeout=30)[1] and run.returncode == 2


def test_torchrun_scores_each_clip_once_and_as_one_process_does(colours, weights, monkeypatch):
    monkeypatch.setenv("VIDI_PRECISION", "float32")  # bfloat16 rounds each process's gradients.
    colours("label", "reject", colours.clips("--split", "test")[0]["id"])  # 17 do not divide by two
    options = "--json", "--epochs", "3", "--batch", "5"
    commands = [
        ["bench", "vit", "--weights", str(weights["vit"]), *options],
        ["bench", "devnet", "--weights", str(weights["devnet"]), "--rate", "0.003", *options],
    ]
    lone_results = [colours.json(*command)[0] for command in commands]
    lone_predictions = [Run(Path(each["run"])).predictions("test") for each in lone_results]
    shutil.rmtree(colours.root / "runs")

    with socket.create_server(("127.0.0.1", 0)) as free:
        place = "--master-addr", "127.0.0.1", "--master-port", free.getsockname()[1]
    torchrun = sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", 2, *place
    program = "--no-python", sys.executable, "-c", _SEVERAL_COMMANDS
    arguments = [json.dumps(["-C", str(colours.root), *command]) for command in commands]
    done = subprocess.run(
        list(map(str, [*torchrun, *program, *arguments])),
        env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr

    results = map(json.loads, done.stdout.splitlines())
    for together, alone, expected in zip(results, lone_results, lone_predictions, strict=True):
        found = Run(Path(together["run"])).predictions("test")
        assert found.ids == expected.ids and together["test_clips"] == len(set(found.ids)) == 17
        assert all(together[key] == alone[key] for key in ("top1", "top5", "map"))
        # Batch normalisation sees each process's share, so only the ViT gives the same sums.
        assert alone["model"] != "vit" or found.scores == pytest.approx(expected.scores, abs=1e-3)
