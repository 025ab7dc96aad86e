"""How a clip enters and leaves the audits through decisions."""

import pytest

from tests.review.driving import read_annotation_csv


def audited(reviewer):
    return {clip_id for (clip_id,) in reviewer.session.queue("audits")["items"]}


@pytest.mark.parametrize("second_labels", [["fog"], ["tornado"]])
def test_a_second_look_ends_an_audit_for_everyone_until_it_is_undone(vidi, sit_down, second_labels):
    ada = sit_down("Ada")
    clip_id = ada.ids[0]
    assert clip_id not in audited(ada)
    ada.judge(ada.look(0))
    assert clip_id in audited(ada)

    second_look = ada.judge(ada.look(0), labels=second_labels)
    assert clip_id not in audited(ada) | audited(sit_down("Li"))
    row = {"id": clip_id, "labels": second_labels[0], "reviewer": "Ada"}
    assert read_annotation_csv(vidi, "audits.csv") == [row]
    vidi("check")

    ada.session.undo(second_look)
    assert clip_id in audited(ada)


def test_a_third_look_replaces_the_record_of_the_second(vidi, sit_down):
    ada = sit_down("Ada")
    ada.judge(ada.look(4))
    third_look = ada.judge(ada.look(4), labels=["tornado"])
    assert [row["labels"] for row in read_annotation_csv(vidi, "audits.csv")] == ["tornado"]
    ada.session.undo(third_look)
    assert [row["labels"] for row in read_annotation_csv(vidi, "audits.csv")] == ["fog"]
    assert audited(ada) == {ada.ids[5]}
