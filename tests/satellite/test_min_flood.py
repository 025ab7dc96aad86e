"""`--min-flood`: a patch with too little flood gets no label, also one that is already stored."""

import pytest

from tests.bench.test_sequences import add_events
from tests.satellite.world import DRY_RUN, SIDE, X, Y, fetch, geojson
from tests.standin.sentinel import Tile

NAME = "EMSR001_AOI01_DEL_PRODUCT_{}_v1.json"
EIGHTH = (1000, 1000, 2280, 3560)
PUDDLE = (SIDE + 1000, 1000, SIDE + 1100, 1100)


@pytest.fixture
def flood(product, server):
    """Three mapped patches: one with an eighth under water, one with a hectare, and a dry one."""
    geojson(product / NAME.format("observedEventA"), EIGHTH, PUDDLE)
    geojson(product / NAME.format("areaOfInterestA"), (10, 10, 3 * SIDE - 10, SIDE - 10))
    server.offer([Tile("2022-03-02T10:00:00Z", X + 60, Y + 600, side=480)])
    return product


def labels(patches):
    return ["".join(patch["labels"]) for patch in patches]


def stored_labels(vidi):
    return labels(vidi.json("satellite", "list", "--json"))


def test_a_small_flood_is_neither_a_positive_nor_a_negative(vidi, flood):
    command = (*DRY_RUN, "--event", flood, "--date", "2022-03-01")
    assert labels(vidi.json(*command)) == ["flooded", "flooded", "none"]
    assert labels(vidi.json(*command, "--min-flood", "0.01")) == ["flooded", "", "none"]
    assert labels(vidi.json(*command, "--min-flood", "0.01", "--balance")) == ["flooded", "none"]
    for bad in "5", "-0.1", "nan":
        assert "from 0 to 1" in vidi(*command, "--min-flood", bad, code=2).stderr


def test_stored_patches_are_relabelled_only_when_it_is_given(vidi, server, flood):
    fetch(vidi, server, flood)
    vidi("split")
    planned = fetch(vidi, server, flood, "--min-flood", "0.01", "--dry-run")
    assert "Would relabel 1 stored patch." in planned.stderr
    assert stored_labels(vidi) == ["flooded", "flooded", "none"]

    done = fetch(vidi, server, flood, "--min-flood", "0.01", "--balance")
    assert "Relabelled 1 stored patch." in done.stderr
    assert stored_labels(vidi) == ["flooded", "", "none"]
    vidi("split")
    assert vidi.findings("--strict", code=0) == []

    fetch(vidi, server, flood)
    assert stored_labels(vidi) == ["flooded", "", "none"]
    fetch(vidi, server, flood, "--min-flood", "0")
    assert stored_labels(vidi) == ["flooded", "flooded", "none"]


def test_a_negative_in_which_a_later_map_finds_a_small_flood_loses_its_label(vidi, server, flood):
    geojson(flood / NAME.format("observedEventA"), EIGHTH)
    fetch(vidi, server, flood)
    assert stored_labels(vidi) == ["flooded", "none", "none"]
    geojson(flood / NAME.format("observedEventA"), PUDDLE)
    fetch(vidi, server, flood, "--min-flood", "0.01")
    assert stored_labels(vidi) == ["flooded", "", "none"]


def test_a_frozen_label_is_not_changed(vidi, server, flood):
    add_events(vidi, "a")
    vidi("split")
    fetch(vidi, server, flood)  # The second event goes to test.
    vidi("split", "--freeze")
    before = vidi.texts()
    assert "frozen" in fetch(vidi, server, flood, "--min-flood", "0.01", code=2).stderr
    assert vidi.texts() == before
