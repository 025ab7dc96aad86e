"""`vidi propose` resumes, and proposes no footage twice."""

import shutil

from tests.footage import ffmpeg, make_video
from tests.propose.films import spans
from vidi_tools.propose import scanning
from vidi_tools.spans.scan import scan_section


def test_nothing_is_proposed_twice_or_after_a_rejection(vidi, news, tmp_path):
    [best] = vidi.json("propose", news, "--plain", "--per-video", 1, "--json")
    vidi("label", "reject", best["id"])
    assert "1 rejected before" in vidi("propose", news, "--plain", "--per-video", 1).stderr
    vidi("add", news, 4, 5, "--label", "flooded")
    renamed = shutil.copy(news, tmp_path / "renamed.mp4")
    result = vidi("propose", renamed, news, "--plain")
    assert "1 given twice" in result.stderr and "1 already in the corpus" in result.stderr
    [clip] = vidi.clips("--status", "proposed")
    assert (clip["video"], spans([clip])) == ("news.mp4", [(0, 3)])


def test_a_copy_is_dropped_even_if_its_original_was_rejected(vidi, tmp_path):
    original = make_video(tmp_path / "a.mp4", 4, size=(256, 144), audio=False)
    for name, height in ("b.mp4", 126), ("c.mp4", 108):
        ffmpeg("-i", original, "-vf", f"scale=-2:{height}", tmp_path / name)
    assert "1 copy of a clip" in vidi("propose", original, tmp_path / "b.mp4", "--plain").stderr
    [clip] = vidi.clips()
    vidi("label", "reject", clip["id"])
    assert "2 copy of a clip" in vidi("propose", tmp_path, "--plain").stderr
    assert clip["video"] == "a.mp4" and len(vidi.clips()) == 1
    assert len(list((vidi.root / "clips").glob("*.mp4"))) == 1


def test_a_stopped_run_goes_on_at_its_section(vidi, news, monkeypatch):
    scanned = []

    def scan_until_the_disk_is_full(path, section, **options):
        scanned.append(section.start)
        if scanned == [0, 8]:
            raise OSError("No space left on device")
        return scan_section(path, section, **options)

    monkeypatch.setattr("vidi_tools.jobs.available_cores", lambda: 1)
    monkeypatch.setattr("vidi_tools.spans.scan._MAX_SECTION_SECONDS", 8)
    monkeypatch.setattr(scanning, "scan_section", scan_until_the_disk_is_full)
    vidi("propose", news, "--plain", code=1)
    assert spans(vidi.json("propose", news, "--plain", "--json")) == [(0, 3), (3, 6), (9, 13)]
    assert scanned == [0, 8, 8]
