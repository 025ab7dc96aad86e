"""A withdrawal leaves a frozen split valid, and parts no group."""

from tests.conftest import rows
from tests.withdraw.conftest import REASON, errors, files_with


def test_a_frozen_split_keeps_its_test_id(vidi, tmp_path):
    vidi.load(*(f"https://example.org/film-{row}" for row in rows(20)))
    [before] = vidi.json("split", "--freeze", "--json")
    tested = vidi.clips("--split", "test")
    predictions = tmp_path / "predictions.csv"
    predictions.write_text("id,label\n" + "".join(f"{clip['id']},fog\n" for clip in tested))
    vidi("bench", "score", predictions)
    video = tested[0]["video"]
    ids = [clip["id"] for clip in tested if clip["video"] == video]

    vidi("withdraw", video, *REASON)
    texts = vidi.texts()
    [after] = vidi.json("split", "--freeze", "--json")
    assert vidi.texts() == texts
    assert errors(vidi) == []
    vidi("split", "--verify", vidi.root / "annotations/releases/default/v1")
    assert not files_with(vidi.root / "annotations", video)
    [result] = vidi.json("bench", "score", predictions, "--json")
    assert result["test_id"] == after["test_id"] == before["test_id"]
    assert result["withdrawn"] == after["withdrawn"] == ids
    assert result["test_clips"] == len(tested) - len(ids)
    # The two results share an id, but not all their clips.
    assert vidi("bench", "list").stdout.count(before["test_id"]) == 2
    vidi("report")
    assert before["test_id"] in (vidi.root / "report.html").read_text()
    vidi("export", "videofolder", tmp_path / "out", "--no-media")
    assert files_with(tmp_path / "out", before["test_id"])
    assert not files_with(tmp_path / "out", video)
    vidi("label", "rename", tested[0]["labels"][0], "renamed")
    assert errors(vidi) == []


def test_groups_that_only_a_withdrawn_clip_joined(vidi):
    events = {"a": "", "b": "storm", "c": "storm", "d": "", "e": ""}
    lines = [f"{name * 11},0,5,fog,{event}" for name, event in events.items()]
    vidi.load(*lines, header="video,start,end,labels,event")
    a, b, _, d, e = (clip["id"] for clip in vidi.clips())
    pairs = vidi.root / "annotations/duplicates.csv"
    pairs.write_text(f"a,b\n{a},{b}\n{b},{d}\n")

    [result] = vidi.json("withdraw", "b" * 11, *REASON, "--json")
    assert result["copies"] == [a, d]
    assert [clip["group"][0] for clip in vidi.clips()] == ["a", "a", "a", "e"]
    assert errors(vidi) == []

    # A colleague's branch had found one more copy.
    pairs.write_text(f"{pairs.read_text()}{b},{e},copy\n")
    vidi("withdraw", "--finish")
    assert {clip["group"][0] for clip in vidi.clips()} == {"a"}
    assert errors(vidi) == []
