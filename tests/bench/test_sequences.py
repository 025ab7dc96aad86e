"""Satellite sequences in the corpus: their splits by event, and helpers that generate them."""

import csv
from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest

from vidi_tools import api
from vidi_tools.corpus.local.scenes import MASK_FILE, SCENE_TIME_FORMAT, patch_folder
from vidi_tools.media.rasters import write_raster
from vidi_tools.records.patches import BANDS, Patch
from vidi_tools.satellite.catalogue import write_item


def add_events(vidi, *names, across=4, down=2, date=None):
    patches = [
        Patch(
            id=f"{event}-{x}-{y}",
            event=event,
            date=date or "2022-03-01",
            crs="EPSG:32632",
            x=5120 * (x + (0 if date else 20 * ord(event))),
            y=5120 * (1000 + y),
            labels=(["flooded", "none"][(x + y) % 2],),
        )
        for event in names
        for x, y in np.ndindex(across, down)
    ]
    with api.Corpus.open(vidi.root).edit() as edit:
        for patch in patches:
            edit.put(patch)
    return patches


def parts(vidi):
    with (vidi.root / "annotations/splits/default.csv").open() as file:
        return {row["unit"]: row["part"] for row in csv.DictReader(file)}


def parts_of_event(vidi, event):
    return {part for unit, part in parts(vidi).items() if unit.startswith(f"{event}-")}


def test_events_split_80_20_and_a_parted_event_fails_check(vidi):
    add_events(vidi, *"abcde")
    assert [finding["rule"] for finding in vidi.findings(code=0)] == ["unsplit"] * 5
    assert "sequences in test: 4 flooded, 4 none" in vidi("split").stdout
    assert (
        sorted(part for event in "abcde" for part in parts_of_event(vidi, event))
        == ["test"] + ["train"] * 4
    )
    assert vidi.findings("--strict", code=0) == []
    before = parts(vidi)
    add_events(vidi, *"fghij")
    vidi("split")
    assert parts(vidi).items() >= before.items()
    trained = next(unit for unit, part in before.items() if part == "train")
    vidi.change("splits/default.csv", f"{trained},train", f"{trained},test")
    assert [finding["rule"] for finding in vidi.findings(code=1)] == ["leak"]
    assert "moved" in vidi("split").stderr and parts(vidi)[trained] == "train"


def test_one_event_is_split_in_blocks_that_do_not_touch(vidi):
    patches = add_events(vidi, "a", across=8, down=6)
    assert "one event" in vidi("split").stderr
    placed = parts(vidi)
    train, test = ([p for p in patches if placed.get(p.id) == part] for part in ("train", "test"))
    assert len(train) > len(test) > 0 and not any(a.touches(b) for a in train for b in test)
    vidi("split")
    assert parts(vidi) == placed and vidi.findings("--strict", code=0) == []
    add_events(vidi, "b")
    vidi("split")
    assert (parts_of_event(vidi, "a"), parts_of_event(vidi, "b")) == ({"train"}, {"test"})


def test_a_lone_event_that_grows_moves_no_patch(vidi):
    add_events(vidi, "a", across=6, down=6)
    vidi("split")
    before = parts(vidi)
    add_events(vidi, "a", across=16, down=9)
    vidi("split")
    after = parts(vidi)
    assert after.items() > before.items() and vidi.findings("--strict", code=0) == []
    vidi("split")
    assert parts(vidi) == after


@pytest.mark.parametrize("events", ["a", "abcde"])
def test_frozen_sequences_keep_their_test_patches_and_labels(vidi, events):
    add_events(vidi, *events, across=8, down=6)
    vidi("split", "--freeze")
    tested = {unit for unit, part in parts(vidi).items() if part == "test"}
    add_events(vidi, *events, *"xyz", across=10, down=6)
    vidi("split")
    assert {unit for unit, part in parts(vidi).items() if part == "test"} == tested
    assert parts_of_event(vidi, "x") == {"train"} and vidi.findings("--strict", code=0) == []
    vidi("split", "--reset", code=2)
    with api.Corpus.open(vidi.root).edit() as edit:
        patch = edit.table(Patch)[min(tested)]
        edit.put(patch.replace(labels=tuple({"flooded", "none"} - {*patch.labels})))
    assert [finding["rule"] for finding in vidi.findings(code=1)] == ["frozen"]
    assert "not as they were frozen" in vidi("split", code=1).stderr


@pytest.mark.parametrize("seed", range(4))
def test_events_that_share_scenes_share_a_part(vidi, seed):
    add_events(vidi, "a", "b", date="2022-03-01")
    add_events(vidi, "c", date="2022-04-01")
    add_events(vidi, "d", date="2023-03-01")
    vidi("split", "--seed", seed, "--ratios", "50/0/50")
    assert len(set.union(*(parts_of_event(vidi, event) for event in "abc"))) == 1
    assert parts_of_event(vidi, "a") != parts_of_event(vidi, "d")


def test_a_part_with_no_flood_is_named_and_so_is_a_wrong_split(vidi, tmp_path):
    add_events(vidi, "a", across=2, down=1)
    assert "has no sequence that is labelled" in vidi("split").stderr
    vidi("export", "stac", tmp_path / "out", "--no-media", "--split", "typo", code=2)


def test_clips_of_an_event_stay_on_its_side(corpus):
    add_events(corpus, *"abcde")
    corpus("split")
    trained, tested = (
        next(e for e in "abcde" if parts_of_event(corpus, e) == {part})
        for part in ("train", "test")
    )
    held_out = corpus.clips("--split", "val")[0]
    corpus.load("newvideo001,1,5,fog,en")
    corpus("label", "link", trained, held_out["id"])
    corpus("label", "link", tested.upper(), "--video", "newvideo001")
    assert "leak" in [finding["rule"] for finding in corpus.findings(code=1)]
    corpus("split")
    assert [corpus.clips("--video", v)[0]["split"] for v in (held_out["video"], "newvideo001")] == [
        "train",
        "test",
    ]
    assert corpus.findings("--strict", code=0) == []


def paint(root, patch, rng):
    """Fields, a river that is always wet, a cloudy day, and a flood after the date or none."""
    fields = cv2.resize(rng.uniform(0.5, 1.5, (32, 32)), (512, 512), interpolation=0)
    for days in -20, -10, 2, 7:
        bands = (np.array([500, 500, 900, 700, *[2500] * 8, 0])[:, None, None] * fields).astype(
            "u2"
        )
        water = np.zeros((512, 512), bool)
        water[:, :40] = True
        water[100:400, 40 : 40 + rng.integers(150, 400)] = days > 0 and patch.labels == ("flooded",)
        bands[:, water], bands[-1] = np.array([500, 900, 700, 300, *[100] * 9])[:, None], 4
        if days == 2:
            bands[:, :200], bands[10, :200], bands[-1, :200] = 7000, 4000, 9
        when = datetime(2022, 3, 1, tzinfo=UTC) + timedelta(days)
        path = patch_folder(root, patch) / f"{when:{SCENE_TIME_FORMAT}}.tif"
        facts = {
            "vidi:bytes": write_raster(path, patch, bands, BANDS, 0),
            "vidi:cloud": 0,
            "vidi:black": 0,
        }
        write_item(path, patch, when, facts)
    flood = water.astype("u1")
    flood[:, :40] = 0
    write_raster(patch_folder(root, patch) / MASK_FILE, patch, flood[None], ["flood"], 255)
