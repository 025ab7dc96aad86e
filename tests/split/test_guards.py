"""No sequence of commands hands on a split that leaks or has changed, and all advice works."""

import os
import re
import shlex
import shutil
from pathlib import Path
from random import Random

import pytest

from tests.bench.test_sequences import add_events, parts_of_event
from tests.conftest import new_corpus, rows
from tests.curate.test_check import delete_lines_with
from tests.dedup.test_dedup import film
from tests.footage import ffmpeg
from vidi_tools import api

WITH_SPLIT = "video,start,end,labels,split"
CLEAN_TABLE = [f"video{n:06},0,5,fog,{part}" for n, part in enumerate(["train", "val", "test"] * 2)]


def export(vidi, *options, code=0, format="kinetics"):
    return vidi(
        "export", format, vidi.root.parent / "out", "--no-media", *options, code=code
    ).stderr


def first_clips(vidi, *parts, name="default"):
    return [vidi.clips("--name", name, "--split", part)[0] for part in parts]


def confirm_pair(vidi, *parts, name="default"):
    ids = [clip["id"] for clip in first_clips(vidi, *parts, name=name)]
    vidi("dedup", "--confirm", *ids)
    return ids


def follow(vidi, advice):
    """Run each command that the advice quotes."""
    commands = re.findall(r"`vidi ((?!check).*?)`", advice)
    assert commands
    for command in commands:
        vidi(*shlex.split(command))


def follow_thaw(vidi, advice):
    listing, settings = re.search(
        r"delete (\S+) and the `frozen` line of (\S+toml)", advice
    ).groups()
    (vidi.root / listing).unlink()
    delete_lines_with(vidi.root / settings, "frozen =")


def assert_sound(vidi, name="default"):
    vidi("check")
    export(vidi, "--split", name)


@pytest.fixture(scope="module")
def small_template(tmp_path_factory):
    vidi = new_corpus(tmp_path_factory.mktemp("guards") / "corpus")
    vidi.load(*rows(30))
    return vidi


@pytest.fixture
def small(small_template, tmp_path):
    return small_template.copy(tmp_path / "corpus")


@pytest.mark.parametrize("then", ["nothing", "mend", "freeze", "lose settings"])
def test_importing_again_changes_nothing_after_a_pair_is_found(vidi, then):
    vidi.load(*CLEAN_TABLE, header=WITH_SPLIT)
    if then == "freeze":
        vidi("split", "--freeze")
    confirm_pair(vidi, "train", "test")
    if then in ("mend", "freeze"):
        vidi("split")
    texts = vidi.texts()
    if then == "lose settings":
        (vidi.root / "annotations/splits/default.toml").unlink()
    vidi.load(*CLEAN_TABLE, header=WITH_SPLIT)
    assert vidi.texts() == texts
    if then in ("nothing", "lose settings"):
        vidi("check", code=1)
        follow(vidi, export(vidi, code=1))
    assert_sound(vidi)


@pytest.mark.parametrize("choice", ["mend", "keep"])
def test_new_rows_that_leak_do_not_make_an_imported_split_one_by_clip(vidi, choice):
    vidi.load(*CLEAN_TABLE, header=WITH_SPLIT)
    advice = vidi.load("video000000,10,15,fog,test", header=WITH_SPLIT).stderr
    assert "leaks" in export(vidi, code=1) and 'set by = "clip"' in advice
    if choice == "mend":
        follow(vidi, advice)
    else:
        vidi.change("splits/default.toml", '"group"', '"clip"')
    assert ("by clip" in export(vidi)) == (choice == "keep")


def test_a_pair_on_record_does_not_make_a_clean_table_a_split_by_clip(vidi):
    vidi.load(*(row.rsplit(",", 1)[0] for row in CLEAN_TABLE), header="video,start,end,labels")
    vidi("dedup", "--confirm", *(clip["id"] for clip in vidi.clips()[:2]))
    vidi.load(*CLEAN_TABLE, header=WITH_SPLIT)
    assert "leaks" in export(vidi, code=1)


@pytest.mark.parametrize("by", ["group", "clip"])
def test_lost_settings_are_not_guessed_from_a_leak(small, by):
    small("split", "--by", "clip")
    (small.root / "annotations/splits/default.toml").unlink()
    export(small, code=1)
    assert "--by group" in small("split", code=2).stderr
    small("split", "--by", by)
    assert ("by clip" in export(small)) == (by == "clip")


@pytest.mark.parametrize("change", ["relabel", "retime", "reject", "delete"])
def test_a_changed_frozen_clip_is_named_and_refused_until_it_is_thawed(small, change):
    small("split", "--freeze")
    clip = small.clips("--split", "test", "--lang", "en")[0]
    corpus = api.Corpus.open(small.root)
    changes = {
        "relabel": {"labels": ("derecho",)},
        "retime": {"end": 99.0},
        "reject": {"status": "rejected"},
    }
    with corpus.edit() as edit:
        stored = edit.table(api.Clip).pop(clip["id"])
        if change in changes:
            edit.put(stored.replace(**changes[change]))
    advice = export(small, code=1)
    assert clip["id"] in advice and clip["id"] in small("split", "--freeze", code=1).stderr
    assert clip["id"] in Path(small("report").stdout.strip()).read_text()
    follow_thaw(small, advice)
    export(small)


@pytest.mark.parametrize(
    ("folds", "link", "way"),
    [
        (False, "pairs", "undo"),
        (False, "event", "undo"),
        (False, "chain", "thaw"),
        (True, "chain", "undo"),
        (True, "pairs", "thaw"),
    ],
)
def test_the_advice_on_two_frozen_parts_works(small, folds, link, way):
    small("split", "--name", "paper", "--freeze", *["--folds", 3] * folds)
    parts = ("fold1", "fold2") if folds else ("val", "test")
    a, b = first_clips(small, *parts, name="paper")
    if link == "event":
        small("label", "link", "storm", a["id"], b["id"])
    else:
        small.load("newvideo001,0,5,fog,en", "newvideo001,6,9,fog,en")
        middle = [clip["id"] for clip in small.clips("--video", "newvideo001")]
        for clip_id in middle if link == "chain" else [b["id"]]:
            small("dedup", "--confirm", a["id"], clip_id)
        for clip_id in middle:
            small("dedup", "--confirm", clip_id, b["id"])
    advice = export(small, "--split", "paper", code=1)
    undo, thaw = advice.strip().split("Otherwise")
    assert thaw in small("split", "--name", "paper", code=1).stderr
    assert thaw in small("check", code=1).stdout and a["video"] in advice and b["video"] in advice
    if way == "thaw":
        follow_thaw(small, thaw)
    follow(small, thaw if way == "thaw" else undo)
    assert_sound(small, "paper")


def test_clips_and_sequences_are_refused_each_for_their_own_faults(small):
    add_events(small, *"abcde")
    small("split", "--freeze")
    confirm_pair(small, "train", "test")
    export(small, format="stac")
    follow(small, export(small, code=1))
    small.change("sequences.csv", "2022-03-01", "2022-03-02")
    assert "not as they were frozen" in export(small, format="stac", code=1)
    export(small)


def test_a_clip_that_is_listed_by_its_id_is_checked_against_its_event(small):
    add_events(small, *"abcde")
    small("split")
    [clip] = first_clips(small, "test")
    trained = next(event for event in "abcde" if parts_of_event(small, event) == {"train"})
    small("label", "link", trained, clip["id"])
    own_rows = "\n".join(f"{each['id']},test" for each in small.clips("--video", clip["video"]))
    small.change("splits/default.csv", f"https://youtu.be/{clip['video']},test", own_rows)
    assert clip["id"] in small("check", code=1).stdout
    follow(small, export(small, format="stac", code=1))
    assert_sound(small)


@pytest.mark.parametrize("options", ["", "--folds 3", "--freeze", "--freeze --folds 3"])
@pytest.mark.parametrize("seed", range(30 if os.environ.get("VIDI_THOROUGH") else 1))
def test_following_the_advice_mends_any_links_and_pairs(small, options, seed):
    chance = Random(seed)
    add_events(small, *"abcde")
    small("split", *options.split())
    add_events(small, "f")
    small.load(*rows(4, first=30))
    ids = [clip["id"] for clip in small.clips()]
    for _ in range(5):
        small("label", "link", chance.choice("abcdef"), chance.choice(ids))
        small("dedup", "--confirm", *chance.sample(ids, 2))
    corpus = api.Corpus.open(small.root)
    for _ in range(12):
        leaks = api.split(corpus).leaks
        if not leaks:
            break
        assert "frozen" in leaks[0]
        if "Otherwise" in leaks[0]:
            follow(small, leaks[0].split("Otherwise")[0])
        else:
            follow_thaw(small, leaks[0])
    assert_sound(small)
    export(small, format="stac")


def test_split_says_when_growth_has_moved_the_shares(corpus):
    assert "far from" not in corpus("split", "--freeze").stderr
    corpus.load(*rows(120, first=120))
    assert re.search(r"hold (89|90).*% of the clips, far from 80/10/10", corpus("split").stderr)


def test_with_no_media_only_sources_and_events_are_claimed(small):
    total = len(small.clips())
    line = (
        f"none, by sources and events; {total} of {total} clips not compared ({total} not on disk)"
    )
    assert line in small("split").stdout
    confirm_pair(small, "train", "test")
    evidence = small.json("split", "--json")[0]["evidence"]
    assert evidence["rests_on"] == ["sources", "events", "recorded pairs"]


def test_status_counts_the_video_of_a_rejected_clip(vidi):
    vidi.load(*CLEAN_TABLE, header=WITH_SPLIT)
    vidi("label", "reject", "--video", "video000000")
    assert "6 from 6 videos" in vidi("status").stdout


@pytest.fixture(scope="module")
def reupload_template(tmp_path_factory):
    """A frozen split, in whose training part a copy of the test video was fetched afterwards."""
    folder = tmp_path_factory.mktemp("reupload")
    vidi = new_corpus(folder / "corpus")
    table = []
    for seed, part in enumerate(["train", "test"]):
        film(folder / f"video{seed:06}.mp4", seed, seconds=3)
        table.append(f"https://youtu.be/video{seed:06},0,3,{['fog', 'flooded'][seed]},{part}")
    vidi.load(*table, header=WITH_SPLIT)
    vidi("fetch", "--from", folder)
    vidi.load("reupload001,0,3,flooded,en")
    vidi("split", "--freeze")
    ffmpeg("-i", folder / "video000001.mp4", "-vf", "scale=240:-2", folder / "reupload001.mp4")
    vidi("fetch", "--from", folder)
    assert not api.Corpus.open(vidi.root).rows(api.Pair)
    return vidi


@pytest.fixture
def reupload(reupload_template, tmp_path):
    return reupload_template.copy(tmp_path / "corpus")


def test_export_finds_a_copy_that_was_fetched_after_the_split(reupload, tmp_path):
    skipped = reupload("split", "--no-compare")
    assert "--no-compare leaves 1 fetched clip not yet compared" in skipped.stderr
    assert "1 of 3 clips not compared" in skipped.stdout
    advice = export(reupload, code=1)
    assert "reupload001" in advice and "video000001" in advice
    follow(reupload, advice)
    reupload("export", "videofolder", tmp_path / "out")
    assert len(list(tmp_path.glob("out/train/*.mp4"))) == 1
    assert "by sources, events, copies and cameras." in (tmp_path / "out/README.md").read_text()


@pytest.mark.parametrize("user", ["bench", "dataset"])
def test_training_finds_that_copy_too(reupload, user):
    corpus = api.Corpus.open(reupload.root)
    with pytest.raises(api.VidiError, match=r"leaks.*reupload001"):
        if user == "bench":
            api.bench(corpus, api.BenchOptions("probe"))
        else:
            api.ClipDataset(corpus, "train")


def test_split_compares_first_and_counts_what_it_could_not(reupload):
    reupload.load("faraway0001,0,3,fog,en")
    damaged = Path(reupload.clips("--video", "video000000")[0]["file"])
    damaged.write_bytes(bytes(damaged.stat().st_size))
    result = reupload("split")
    assert "reupload001 left train" in result.stderr and "cannot decode 1" in result.stderr
    assert "2 of 3 clips not compared (1 not on disk, 1 cannot be decoded)" in result.stdout
    assert "1 cannot be decoded" in export(reupload)
    shutil.rmtree(reupload.root / "clips")
    assert "by sources, events and recorded pairs;" in reupload("split").stdout
