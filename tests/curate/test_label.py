"""`vidi label`."""

import tomllib

import pytest

from tests.curate.conftest import A, B
from vidi_tools import api


def label_cells(vidi):
    return [";".join(clip["labels"]) for clip in vidi.clips()]


def read_toml(vidi, name):
    return tomllib.loads((vidi.root / "annotations" / name).read_text(encoding="utf-8"))


def test_one_changed_label_is_a_one_line_diff(vidi, clip_ids):
    assert vidi("label", "add", "Heavy_Rainfall", clip_ids[0]).stdout == "1 clip changed\n"
    assert vidi.git("diff", "--numstat") == "1\t1\tannotations/clips/en.csv\n"
    assert vidi("label", "add", "heavy rainfall", clip_ids[0]).stdout == "0 clips changed\n"


def test_ids_and_filters_choose_the_clips(vidi, clip_ids):
    vidi("label", "add", "damaged;blocked", "--lang", "en")
    vidi("label", "remove", "fog", "--label", "flooded")
    vidi("label", "set", "none", "--status", "proposed")
    vidi("label", "accept", clip_ids[3])
    vidi("label", "reject", "--video", B, "--label", "wildfire")
    assert label_cells(vidi) == [
        "blocked;damaged;fog",
        "blocked;damaged;flooded",
        "wildfire",
        "none",
    ]
    assert [clip["status"][0] for clip in vidi.clips()] == list("aara")


def test_a_retimed_clip_keeps_its_id_and_an_import_does_not_undo_it(vidi, clip_ids):
    vidi("label", "retime", clip_ids[0], "0:02", "6,5")
    vidi.load(f"{A},1,5,fog,en")
    assert [(c["id"], c["start"], c["end"]) for c in vidi.clips("--video", A)] == [
        (clip_ids[0], 2, 6.5),
        (clip_ids[1], 83, 90),
    ]


@pytest.mark.parametrize(
    ("command", "code", "said"),
    [
        ("remove fog --lang en", 1, "needs a label"),
        ("accept --lang tr", 1, "needs a label"),
        ("add none {0}", 1, "none stands beside"),
        ("add fgo {0}", 1, "Did you mean 'fog'"),
        ("reject {0} nosuchclip", 1, "no clip has the id"),
        ("reject --lang de", 1, "no clip matches"),
        ("reject", 2, "say which clips"),
        ("retime {0} 9 3", 1, "ends before it starts"),
        ("retime {0} 83 90", 1, "another clip has that span"),
        ("rename fog Flooded", 2, "merge"),
        ("merge fog none", 2, "not a class"),
    ],
)
def test_a_change_that_is_wrong_for_one_clip_changes_none(vidi, clip_ids, command, code, said):
    before = vidi.texts()
    assert said in vidi("label", *command.format(*clip_ids).split(), code=code).stderr
    assert vidi.texts() == before


def test_a_frozen_clip_cannot_be_changed(corpus):
    corpus("split", "--freeze")
    assert "frozen" in corpus("label", "add", "derecho", "--label", "fog", code=1).stderr
    corpus("label", "add", "derecho", "--label", "fog", "--split", "train")
    assert {clip["split"] for clip in corpus.clips("--label", "derecho")} == {"train"}


def test_rename_reaches_every_file_and_the_old_name_still_imports(vidi, clip_ids):
    order, terms = (
        list(read_toml(vidi, "taxonomy.toml")["classes"]),
        read_toml(vidi, "queries/en.toml")["terms"],
    )
    assert vidi("label", "rename", "flooded", 'under "water"').stdout == "1 clip changed\n"
    vidi.load(f"{B},20,25,flooded,tr")
    assert label_cells(vidi) == ["fog", 'fog;under "water"', "wildfire", "", 'under "water"']
    order[order.index("flooded")] = 'under "water"'
    assert list(read_toml(vidi, "taxonomy.toml")["classes"]) == order
    assert read_toml(vidi, "queries/en.toml")["terms"]['under "water"'] == terms["flooded"]
    vidi("check")


def test_merge_joins_clips_and_search_terms(vidi, clip_ids):
    terms = read_toml(vidi, "queries/tr.toml")["terms"]
    vidi("label", "merge", "fog", "flooded")
    assert label_cells(vidi) == ["flooded", "flooded", "wildfire", ""]
    assert read_toml(vidi, "queries/tr.toml")["terms"]["flooded"] == terms["flooded"] + terms["fog"]
    assert len(read_toml(vidi, "taxonomy.toml")["classes"]) == 42
    vidi("check")
    printed = vidi("diff", "HEAD").stdout
    assert "Classes renamed or merged (1)" in printed and "Relabelled" not in printed


def test_a_mistyped_filter_changes_nothing(corpus):
    assert "name alone" in corpus("label", "reject", "--video", "in/a.mp4", code=2).stderr
    corpus("split")
    texts = corpus.texts()
    said = corpus("label", "reject", "--split", "none", "--name", "defualt", code=2).stderr
    assert "no split 'defualt'" in said and corpus.texts() == texts


def test_the_api_takes_one_label_or_id_as_a_plain_string(corpus):
    clip = corpus.clips("--label", "fog")[0]
    change = api.Change(labels="tornado", add="heavy rainfall")
    [changed] = api.label(api.Corpus.open(corpus.root), change, clip["id"])
    assert changed.labels == ("heavy rainfall", "tornado")


def test_a_new_class_can_be_used_at_once_by_any_of_its_names(vidi, clip_ids):
    command = ("label", "new", "kum fırtınası", "--description", 'A "wall"', "--alias", "haboob")
    vidi(*command)
    texts = vidi.texts()
    vidi(*command)
    for taken in (["none"], ["Haboob"], ["mist", "--alias", "fog"], [";"]):
        vidi("label", "new", *taken, code=2)
    assert vidi.texts() == texts and rb"A \"wall\"" in texts["annotations/taxonomy.toml"]
    vidi("label", "set", "haboob", clip_ids[0])
    assert vidi.clips()[0]["labels"] == ["kum fırtınası"]
