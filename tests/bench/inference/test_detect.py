"""`vidi detect` times incidents, and proposes them for review."""

import shutil
from pathlib import Path

from tests.bench.long_videos import write_long_video


def test_incidents_are_timed_and_proposed_once(colours, bench, tmp_path):
    colours("label", "set", "none", "--label", "fog")
    run = bench(colours, "probe")["run"]
    video = write_long_video(
        tmp_path / "long.mp4", ("fog", 10), ("wildfire", 15), ("fog", 5), ("flooded", 7)
    )
    found = colours.json("detect", run, video, "--propose", "--json")
    expected = [("wildfire", 10, 25), ("flooded", 30, 37)]
    assert [(each["label"], each["start"], each["end"]) for each in found] == expected
    assert Path(run, "long.timeline.png").stat().st_size > 5000
    proposed = colours.clips("--status", "proposed")
    assert [(*clip["labels"], clip["start"], clip["end"]) for clip in proposed] == expected
    colours("label", "reject", proposed[0]["id"])
    video = shutil.copy(video, tmp_path / "renamed.mp4")
    assert "Proposed 0 clips" in colours("detect", run, video, "--propose").stderr
    colours("fetch")
    assert colours.clips("--status", "proposed")[0]["file"]
    colours("detect", run, video, "--out", colours.root / "annotations/clips/en.csv", code=2)
    colours("explain", run, video, code=2)


def test_a_long_incident_of_several_labels_is_found_with_no_validation(colours, bench, tmp_path):
    colours("label", "add", "on fire;with smoke", "--label", "wildfire")
    colours("label", "set", "none", "--label", "fog")
    colours("split", "--reset", "--ratios", "80/0/20")
    video = write_long_video(tmp_path / "long.mp4", ("fog", 5), ("wildfire", 65))
    colours("detect", bench(colours, "probe")["run"], video, "--propose")
    assert [(c["labels"], c["end"]) for c in colours.clips("--status", "proposed")] == [
        (["on fire", "wildfire", "with smoke"], end) for end in (37.5, 70)
    ]
