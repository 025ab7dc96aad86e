"""One small check of each path that the other tests run against a stand-in: `make test-live`."""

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


@pytest.mark.parametrize("lang", ["tr", "ja"])  # ja needs the translator
def test_a_search_proposes_clips(vidi, lang):
    vidi("fetch", "--lang", lang, "--label", "flooded", "--per-label", "1")
    assert {(c["lang"], bool(c["file"]), bool(c["title"])) for c in vidi.clips()} == {
        (lang, True, True)
    }
