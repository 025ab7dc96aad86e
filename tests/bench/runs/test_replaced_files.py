"""Nothing that a run derives from a clip outlives the clip's file."""

import json
import os
import shutil
from pathlib import Path

import pytest

from tests.bench.replacing import replace_footage
from vidi_tools import api
from vidi_tools.api.comparing import compare_new_footage
from vidi_tools.bench.runs.folder import Run
from vidi_tools.bench.runs.trained import TrainedRun
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.corpus.local.content import content_key
from vidi_tools.models.caching import KeyedFile, fill_cache
from vidi_tools.models.head import ClassifierHead


@pytest.fixture(scope="module")
def fingerprinted_corpus(coloured_corpus, tmp_path_factory):
    """The coloured corpus with its fingerprints cached. A replaced file is compared with all."""
    corpus = coloured_corpus.copy(tmp_path_factory.mktemp("fingerprinted") / "corpus")
    changed = corpus.copy(corpus.root.with_name("changed"))
    replace_footage(first_clip(changed, "test")["file"], "wildfire")
    compare_new_footage(api.Corpus.open(changed.root), None)
    shutil.copytree(changed.root / ".vidi/cache", corpus.root / ".vidi/cache", dirs_exist_ok=True)
    return corpus


@pytest.fixture
def colours(fingerprinted_corpus, tmp_path):
    return fingerprinted_corpus.copy(tmp_path / "corpus")


def first_clip(vidi, part):
    return vidi.clips("--split", part, "--label", "flooded")[0]


def stored_scores(run, clip):
    return Run(Path(run)).predictions("test").select([clip["id"]]).scores[0]


def forget_contents(run):
    """Leave in a run's record only the keys that the first release wrote."""
    record = Run(Path(run)).read_json("run")
    for key in "version", "training", "features", "content_keys", "text_keys":
        del record[key]
    Run(Path(run)).write_json("run", record)


@pytest.mark.parametrize(
    ("arguments", "same_size"),
    [(["probe"], False), (["ensemble"], True), (["resnet18", "--epochs", 1], True)],
)
def test_bench_eval_and_predict_see_the_new_file(colours, bench, arguments, same_size):
    def predicted():
        [line] = colours.json("predict", before, clip["file"], "--json")
        return [score for _, score in sorted(map(tuple, map(dict.values, line["predictions"])))]

    clip = first_clip(colours, "test")
    before = bench(colours, *arguments)["run"]
    old_scores = stored_scores(before, clip)
    assert predicted() == pytest.approx(old_scores, abs=1e-3)
    replace_footage(clip["file"], "wildfire", same_size)
    after = bench(colours, *arguments)["run"]
    new_scores = stored_scores(after, clip)
    assert after != before and new_scores != pytest.approx(old_scores, abs=1e-3)
    colours("bench", "eval", before)
    assert stored_scores(Path(before, "eval"), clip) == pytest.approx(new_scores, abs=1e-4)
    assert predicted() == pytest.approx(new_scores, abs=1e-3)


def test_a_dataset_gives_the_new_file_s_pixels(colours):
    def redness():
        dataset = api.ClipDataset(api.Corpus.open(colours.root), "val", frames=1, size=32)
        pixels, _ = dataset[dataset.ids.index(clip["id"])]
        return pixels[:, 0].float().mean()

    clip = first_clip(colours, "val")
    assert redness() < 100
    replace_footage(clip["file"], "wildfire")
    assert redness() > 200


@pytest.mark.parametrize("is_recorded", [True, False])
def test_stored_scores_do_not_stand_for_a_replaced_file(colours, bench, monkeypatch, is_recorded):
    before = bench(colours, "probe")["run"]
    if not is_recorded:
        forget_contents(before)
    unverified = [] if is_recorded else [Path(before).name]
    replace_footage(first_clip(colours, "test")["file"], "wildfire")
    replace_footage(first_clip(colours, "val")["file"], "fog")
    after = bench(colours, "probe")["run"]

    [compared] = colours.json("bench", "compare", before, after, "--json")
    assert (compared["clips"], compared["replaced_clips"], compared["difference"]) == (17, 1, 0)
    [fused] = colours.json("bench", "fuse", before, after, "--json")
    assert (fused["clips"]["val"], fused["clips"]["test"]) == ([5, 6], [17, 18])
    assert compared["unverified_runs"] == fused["unverified_runs"] == unverified
    validation = TrainedRun(colours.root, before).validation_predictions(
        api.Corpus.open(colours.root)
    )
    assert len(validation.ids) == 5
    assert colours.json("bench", "eval", before, "--json")[0]["top1"] == pytest.approx(94.44)


def test_a_run_that_records_no_content_is_whole_in_a_copied_corpus(colours, bench):
    runs = [bench(colours, "probe", "--seed", seed)["run"] for seed in (0, 1)]
    forget_contents(runs[0])
    for clip in colours.clips():
        os.utime(clip["file"])
    assert colours.json("bench", "compare", *runs, "--json")[0]["clips"] == 18
    printed = colours("bench", "fuse", *runs).stdout
    assert "tested on 18 of 18" in printed and "did not record its clips' content" in printed


def test_a_run_is_not_scored_on_footage_that_a_training_clip_once_had(colours, bench, tmp_path):
    trained, tested = first_clip(colours, "train"), first_clip(colours, "test")
    run = bench(colours, "probe")["run"]
    former_file = shutil.copy(trained["file"], tmp_path)
    replace_footage(trained["file"], "flooded")
    assert colours.json("bench", "eval", run, "--json")[0]["clips"]["train"] == [35, 36]
    shutil.copy(former_file, tested["file"])
    assert "has seen" in colours("bench", "eval", run, code=1).stderr


def test_new_titles_make_a_new_text_run_and_void_its_stored_scores(colours, bench):
    def set_titles(title_of_video):
        with api.Corpus.open(colours.root).edit() as edit:
            for video, title in title_of_video.items():
                edit.put(api.Source(video=video, title=title))

    clips = api.Corpus.open(colours.root).clips()
    set_titles({clip.video: clip.labels[0] for clip in clips})
    before = bench(colours, "text")["run"]
    tested_id = first_clip(colours, "test")["id"]
    set_titles({clip.video: "fog" for clip in clips if clip.id == tested_id})
    after = bench(colours, "text")["run"]
    assert colours.json("bench", "fuse", before, after, "--json")[0]["test_clips"] == 17


def test_a_new_version_of_the_features_is_computed_and_voids_old_runs(colours, bench, monkeypatch):
    before = bench(colours, "probe")["run"]
    monkeypatch.setattr("vidi_tools.models.siglip.VERSION", 1000)
    assert "Train again" in colours("bench", "eval", before, code=1).stderr
    after = Path(bench(colours, "probe")["run"])
    assert json.loads((after / "run.json").read_text())["features"] == {"embeddings": 1000}
    assert len(list(colours.root.glob(".vidi/cache/embeddings-v1000-*/*.npy"))) == 60


def test_a_file_that_changes_while_the_cache_is_filled_is_not_stored(tmp_path):
    path = tmp_path / "clip.mp4"
    path.write_bytes(b"old")
    files = [KeyedFile(content_key(path), path)]
    path.write_bytes(b"new")
    cache = Cache.for_method(tmp_path, "bytes", 1)
    with pytest.raises(api.VidiError, match="changed while"):
        fill_cache(cache, files, lambda path: list(path.read_bytes()), api.Progress(), "reading")
    assert not cache.stored_keys()


def test_a_probe_with_the_first_head_scores_as_it_did(colours, bench, monkeypatch):
    clip_file = colours.clips()[0]["file"]
    with monkeypatch.context() as first_release:
        first_release.setattr(ClassifierHead, "_pool", lambda self, logits: logits.amax(dim=1))
        run = Run(Path(bench(colours, "probe")["run"]))
        expected = colours.json("predict", run.folder, clip_file, "--json")
    forget_contents(run.folder)
    notes = run.read_json("notes")
    del notes["head_version"]
    run.write_json("notes", notes)
    monkeypatch.setattr("vidi_tools.models.siglip.erase_text", None)
    assert colours.json("predict", run.folder, clip_file, "--json") == expected
