"""One small check of each path that the other tests run against a stand-in: `make test-live`."""

import os

import pytest

from vidi_tools.media.probe import probe

pytestmark = pytest.mark.live


def test_published_annotations_download(vidi):
    vidi("import", "--published")
    assert len(vidi.clips()) == 4533


def test_a_clip_downloads_and_an_unknown_video_is_gone(vidi):
    vidi("add", "jNQXAC9IVRw", "5.5", "9", "--label", "none")  # YouTube's first video
    vidi("add", "zzzzzzzzzzw", "1", "5", "--label", "none")
    vidi("fetch")
    alive, dead = vidi.clips()
    assert probe(vidi.root / alive["file"]).duration == pytest.approx(3.5, abs=0.1)
    assert dead["failure"] == "unavailable"


@pytest.mark.parametrize("lang", ["tr", "th"])  # th needs the translator
def test_a_search_proposes_clips(vidi, lang):
    vidi("fetch", "--lang", lang, "--label", "flooded", "--per-label", "1")
    assert {(c["lang"], bool(c["file"]), bool(c["title"])) for c in vidi.clips()} == {
        (lang, True, True)
    }


@pytest.mark.parametrize("backend", ["stac", "sentinelhub"])
def test_a_satellite_patch_downloads(vidi, backend):
    if backend == "sentinelhub" and "SH_CLIENT_ID" not in os.environ:
        pytest.skip("SH_CLIENT_ID is not set")
    place = "--bbox", "10.99,45.43,10.991,45.431", "--date", "2022-03-01"
    assert vidi.json("satellite", "fetch", *place, "--backend", backend, "--json")[0]["scenes"] > 10
