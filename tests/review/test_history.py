"""The server's decisions and their undoing, with no browser."""

import pytest

from tests.review.driving import (
    read_annotation_csv,
    statuses_and_labels,
)
from vidi_tools import api
from vidi_tools.errors import StaleError, UsageError, VidiError
from vidi_tools.records.reviewers import is_same_reviewer


@pytest.mark.parametrize("status", ["accepted", "rejected"])
@pytest.mark.parametrize("is_same_session", [True, False])
def test_an_undo_leaves_a_later_verdict_alone(vidi, sit_down, status, is_same_session):
    first = sit_down()
    second = first if is_same_session else sit_down("Li")
    before = vidi.texts()
    earlier = first.judge(first.look(0))
    later = second.judge(second.look(0), status)
    stored = vidi.texts()
    with pytest.raises(VidiError, match="Nothing was undone"):
        first.session.undo(earlier)
    assert vidi.texts() == stored
    second.session.undo(later)
    first.session.undo(earlier)
    no_audits = {"annotations/audits.csv": b"id,labels,reviewer\n"}
    assert no_audits | vidi.texts() == no_audits | before


def test_a_verdict_that_only_signs_a_clip_makes_other_views_of_it_stale(sit_down):
    ayse, li = sit_down(), sit_down("Li")
    seen = li.look(4)
    ayse.judge(ayse.look(4))
    with pytest.raises(StaleError):
        li.judge(seen)


def test_a_repeated_request_changes_nothing_more(vidi, sit_down):
    ayse, before = sit_down(), vidi.texts()
    seen = ayse.look(0)
    for _ in range(2):
        ayse.judge(seen, key="once")
    for _ in range(2):
        ayse.session.undo("once")
    ayse.judge(seen, key="once")
    assert vidi.texts() == before


def test_an_undo_keeps_what_the_decision_did_not_touch(vidi, sit_down):
    ayse = sit_down()
    key = ayse.judge(ayse.look(0), "rejected", labels=["tornado"])
    assert statuses_and_labels(vidi)[0] == ("rejected", "fog")
    vidi("label", "link", "storm", ayse.ids[0])
    ayse.session.undo(key)
    clip = api.Corpus.open(vidi.root).clips()[0]
    assert (clip.status, clip.reviewer, clip.event) == ("proposed", "", "storm")


def test_only_footage_that_is_on_disk_can_be_accepted(vidi, sit_down):
    ayse = sit_down()
    with pytest.raises(UsageError, match="widen the clip first"):
        ayse.judge(ayse.look(0), end=4)
    vidi("label", "retime", ayse.ids[0], 0, 3)
    assert "vidi fetch" in ayse.look(0)["failure"]
    with pytest.raises(UsageError, match="no file"):
        ayse.judge(ayse.look(0))


def test_upholding_one_s_own_verdict_settles_a_dispute_until_that_is_undone(vidi, sit_down):
    ayse, li = sit_down(), sit_down("Li", second=True)
    ayse.judge(ayse.look(0))
    li.judge(li.look(0), "rejected")
    ayse.judge(ayse.look(0))  # She has not seen Li's verdict yet.
    assert ayse.session.queue("disputes")["items"] == [[ayse.ids[0]]]
    key = ayse.judge(ayse.look(0), settles=["Li"])
    assert ayse.session.queue("disputes")["items"] == []
    assert read_annotation_csv(vidi, "reviews.csv")[0]["settled_by"] == "Ayşe"
    ayse.session.undo(key)
    assert ayse.session.queue("disputes")["items"] == [[ayse.ids[0]]]


def test_a_second_pass_gives_nothing_away_and_refuses_a_stale_verdict(sit_down):
    li = sit_down("Li", second=True)
    seen = li.look(4)
    assert (seen["suggestions"], seen["labels"], seen["status"]) == ([], [], None)
    li.judge(seen, labels=["fog"])
    with pytest.raises(StaleError):
        li.judge(seen, "rejected")


def test_names_that_differ_in_case_or_spacing_are_one_person(vidi, sit_down):
    assert is_same_reviewer("IŞIK İpek", "ışık  ipek") and not is_same_reviewer("Ada", "Adam")
    ada = sit_down("Ada King")
    ada.judge(ada.look(0))
    for name in "ada  king", "ADAKING":
        again = sit_down(name, second=True)
        assert [ada.ids[0]] not in again.session.queue("second")["items"]
        again.judge(again.look(4), labels=["fog"])
    assert again.session.queue("second")["items"] == [[ada.ids[5]]]
    assert len(read_annotation_csv(vidi, "reviews.csv")) == 1


def test_denying_a_pair_says_when_other_pairs_still_join_it(vidi, sit_down):
    vidi.load(*(f"video00000{n},1,2,fog," for n in range(3)))
    a, b, c = (clip["id"] for clip in vidi.clips() if "video00000" in clip["video"])
    (vidi.root / "annotations/duplicates.csv").write_text(f"a,b\n{a},{b}\n{b},{c}\n{a},{c}\n")
    session = sit_down().session
    assert "stay in one group" in session.judge_pair("1", [a, b], "", "denied")["notice"]
    assert session.judge_pair("2", [a, c], "", "denied")["notice"] == ""
    with pytest.raises(StaleError):
        session.judge_pair("3", [a, c], "", "confirmed")
    session.undo("2")
    verdicts = [row.get("verdict") for row in read_annotation_csv(vidi, "duplicates.csv")]
    assert sorted(verdicts) == ["", "", "denied"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_decision_leaves_the_rest_of_a_file_as_it_reads(vidi, encoding):
    path, ids = vidi.root / "annotations/clips/und.csv", [clip["id"] for clip in vidi.clips()]
    path.write_text(
        path.read_text().replace("accepted,,,", "accepted,,sağanak yağış,"), encoding=encoding
    )
    corpus = api.Corpus.open(vidi.root)
    api.label(corpus, api.Change(status="rejected", reviewer="Ayşe"), ids[:1])
    indexed = [(clip.reviewer, clip.query, clip.status) for clip in corpus.clips()]
    (vidi.root / "vidi.db").unlink()
    assert [(c.reviewer, c.query, c.status) for c in api.Corpus.open(vidi.root).clips()] == indexed
    assert indexed[0] == ("Ayşe", "", "rejected") and indexed[5][1] == "sağanak yağış"
