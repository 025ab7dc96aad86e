"""After every command has run, a withdrawal leaves nothing of the source but what it lists."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests import scenes
from tests.comparisons import mark_as_compared
from tests.conftest import new_corpus
from tests.withdraw.conftest import CHANNEL, REASON, TITLE, errors, files_in, files_with, media
from vidi_tools import api
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.corpus.local.content import content_key
from vidi_tools.withdraw import traces

NAME = "my neighbour at home"


@pytest.mark.plots
def test_nothing_is_left(tmp_path, bench, weights):
    vidi = scenes.build(tmp_path, scenes.coloured, ["fog", "flooded"], 4)
    frames = scenes.coloured("wildfire", np.random.default_rng(1), 56)
    original = scenes.write(vidi.root / f"{NAME}.mp4", frames)
    vidi("propose", original, "--plain")
    clip_id = vidi("add", original, 0, 6, "--label", "fog").stdout.strip()
    vidi("fetch")
    [video] = {clip.video for clip in api.Corpus.open(vidi.root).clips() if NAME in clip.video}
    own_files = [Path(clip["file"]) for clip in vidi.clips("--video", original.name)]
    contents = set(map(content_key, own_files))
    for folder, suffix in ("changed", f"-{'0' * 24}.mp4"), (".undo", ".mp4"):
        (vidi.root / "clips" / folder).mkdir()
        shutil.copy(own_files[0], vidi.root / "clips" / folder / (own_files[0].stem + suffix))
    vidi.change("sources.csv", f"{video},,,", f"{video},{TITLE},{CHANNEL},")
    with (vidi.root / "annotations/splits/default.csv").open("a") as file:
        file.write(f"{video},test\n")
    [before] = vidi.json("split", "--freeze", "--no-compare", "--json")
    vidi("suggest", "--weights", weights["probe"])
    mark_as_compared(api.Corpus.open(vidi.root))
    run = Path(bench(vidi, "resnet18", "--epochs", 1)["run"])
    bench(vidi, "probe", "--windows")
    vidi("explain", run, clip_id)
    vidi("detect", run, original)
    vidi("predict", run, original)
    vidi("export", "videofolder", tmp_path / "out")
    vidi("report")
    newcomer = Cache.for_method(vidi.root, "a cache of next year", 1)
    newcomer.save("keyed in its own way", np.frombuffer(TITLE.encode(), "u1"))
    windows = list((vidi.root / ".vidi/cache").glob(f"windows-*/{video[6:22]}*"))
    assert windows
    contents |= set(map(content_key, windows))
    footage = [path.read_bytes()[-200:] for path in [*own_files, *windows]]
    others = {content_key(Path(c["file"])) for c in vidi.clips() if NAME not in c["video"]}
    kept_entries = [path for path in files_in(vidi.root / ".vidi") if path.name[:24] in others]

    stamps = {path: path.stat().st_mtime_ns for path in files_in(vidi.root) if path.suffix != ".db"}
    reason = ("--reason", f"{CHANNEL} asked about {NAME}")
    [planned] = vidi.json("withdraw", original.name, *reason, "--dry-run", "--json")
    assert stamps == {path: path.stat().st_mtime_ns for path in stamps}
    [result] = vidi.json("withdraw", original.name, *reason, "--json")

    assert result == planned
    assert result["exports"] == [str(tmp_path / "out")]
    assert result["originals"] == [str(original)]
    assert len(result["runs"]) == 2
    assert result["frozen"] == {"default": 1}
    left = files_with(vidi.root, NAME, TITLE, CHANNEL, *footage, *contents)
    assert {path for path in left if str(path.parent) not in result["runs"]} == {original}
    assert {path.suffix for path in left} <= {".mp4", ".json", ".csv"}
    assert not files_with(vidi.root / ".vidi", clip_id)
    assert not list(vidi.root.glob(f".vidi/cache/*/{video[6:22]}*"))
    assert not list(vidi.root.glob("runs/*/mistakes.png"))
    assert {path.name for path in run.glob("*.png")} == {"classes.png", "confusion.png"}
    assert not (vidi.root / "report.html").exists()
    assert media(vidi) == {clip["id"] for clip in vidi.clips()}
    assert kept_entries
    assert all(map(Path.exists, kept_entries))
    assert errors(vidi) == []

    [rescored] = vidi.json("bench", "eval", run, "--json")
    assert rescored["test_id"] == before["test_id"]
    assert rescored["withdrawn"] == [clip_id]


def test_a_killed_withdrawal_is_finished_by_the_next_fetch(online, monkeypatch):
    [gone, kept] = online.clips()
    with monkeypatch.context() as patch:
        patch.setattr(traces, "forget_media", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        online("withdraw", gone["video"], *REASON, code=130)
    online("fetch")
    assert media(online) == {kept["id"]}
    assert not files_with(online.root, TITLE, CHANNEL)
    assert not files_with(online.root / ".vidi", gone["id"])
    assert "already" in online("withdraw", gone["video"], *REASON).stdout


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_originals_stay_even_in_a_linked_clips_folder(tmp_path, films, link):
    vidi = new_corpus(tmp_path / "corpus")
    (tmp_path / "disk").mkdir()
    (vidi.root / "clips").symlink_to(tmp_path / "disk")
    original = Path(shutil.copy(films[0], vidi.root / "clips/c0123456789abcde.mp4"))
    of_another_corpus = Path(shutil.copy(films[1], tmp_path / "disk/cffffffffffffff0.mp4"))
    clip_id = vidi("add", original, 1, 4, "--label", "fog").stdout.strip()
    link(vidi.root / f"clips/{clip_id}.mp4", original)
    assert original.name not in vidi("prune", "--yes").stdout
    vidi("withdraw", original, *REASON)
    assert original.read_bytes() == films[0].read_bytes()
    assert {path.name for path in (tmp_path / "disk").iterdir()} == {
        original.name,
        of_another_corpus.name,
    }
