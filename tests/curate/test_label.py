"""`vidi label` and `vidi diff`."""

import tomllib

import pytest

A, B = "aaaaaaaaaaa", "bbbbbbbbbbb"


@pytest.fixture
def ids(vidi):
    vidi.load(
        f"{A},1,5,fog,en", f"{A},83,90,fog;flooded,en", f"{B},1,5,wildfire,tr", f"{B},7,9,,tr"
    )
    vidi.commit()
    return [clip["id"] for clip in vidi.clips()]


def labels(vidi):
    return [";".join(clip["labels"]) for clip in vidi.clips()]


def toml(vidi, name):
    return tomllib.loads((vidi.root / "annotations" / name).read_text(encoding="utf-8"))


def test_one_changed_label_is_a_one_line_diff(vidi, ids):
    assert vidi("label", "add", "Heavy_Rainfall", ids[0]).stdout == "1 clip changed\n"
    assert vidi.git("diff", "--numstat") == "1\t1\tannotations/clips/en.csv\n"
    assert vidi("label", "add", "heavy rainfall", ids[0]).stdout == "0 clips changed\n"


def test_ids_and_filters_choose_the_clips(vidi, ids):
    vidi("label", "add", "damaged;blocked", "--lang", "en")
    vidi("label", "remove", "fog", "--label", "flooded")
    vidi("label", "set", "none", "--status", "proposed")
    vidi("label", "accept", ids[3])
    vidi("label", "reject", "--video", B, "--label", "wildfire")
    assert labels(vidi) == ["blocked;damaged;fog", "blocked;damaged;flooded", "wildfire", "none"]
    assert [clip["status"][0] for clip in vidi.clips()] == list("aara")


def test_a_retimed_clip_keeps_its_id_and_an_import_does_not_undo_it(vidi, ids):
    vidi("label", "retime", ids[0], "0:02", "6,5")
    vidi.load(f"{A},1,5,fog,en")
    assert [(c["id"], c["start"], c["end"]) for c in vidi.clips("--video", A)] == [
        (ids[0], 2, 6.5),
        (ids[1], 83, 90),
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
def test_a_change_that_is_wrong_for_one_clip_changes_none(vidi, ids, command, code, said):
    before = vidi.texts()
    assert said in vidi("label", *command.format(*ids).split(), code=code).stderr
    assert vidi.texts() == before


def test_a_frozen_clip_cannot_be_changed(corpus):
    corpus("split", "--freeze")
    assert "frozen" in corpus("label", "add", "derecho", "--label", "fog", code=1).stderr
    corpus("label", "add", "derecho", "--label", "fog", "--split", "train")
    assert {clip["split"] for clip in corpus.clips("--label", "derecho")} == {"train"}


def test_rename_reaches_every_file_and_the_old_name_still_imports(vidi, ids):
    order, terms = (
        list(toml(vidi, "taxonomy.toml")["classes"]),
        toml(vidi, "queries/en.toml")["terms"],
    )
    assert vidi("label", "rename", "flooded", 'under "water"').stdout == "1 clip changed\n"
    vidi.load(f"{B},20,25,flooded,tr")
    assert labels(vidi) == ["fog", 'fog;under "water"', "wildfire", "", 'under "water"']
    order[order.index("flooded")] = 'under "water"'
    assert list(toml(vidi, "taxonomy.toml")["classes"]) == order
    assert toml(vidi, "queries/en.toml")["terms"]['under "water"'] == terms["flooded"]
    vidi("check")


def test_merge_joins_clips_and_search_terms(vidi, ids):
    terms = toml(vidi, "queries/tr.toml")["terms"]
    vidi("label", "merge", "fog", "flooded")
    assert labels(vidi) == ["flooded", "flooded", "wildfire", ""]
    assert toml(vidi, "queries/tr.toml")["terms"]["flooded"] == terms["flooded"] + terms["fog"]
    assert len(toml(vidi, "taxonomy.toml")["classes"]) == 42
    vidi("check")
    printed = vidi("diff", "HEAD").stdout
    assert "Classes renamed or merged (1)" in printed and "Relabelled" not in printed


def test_diff_shows_each_kind_of_change(vidi, ids):
    assert vidi("diff", "HEAD").stdout == "No change to spans, labels or verdicts.\n"
    vidi("label", "retime", ids[1], "84", "90")
    vidi("label", "set", "tornado", ids[0])
    vidi("label", "reject", ids[3])
    path = vidi.root / "annotations/clips/tr.csv"
    path.write_text("".join(line for line in path.open() if ids[2] not in line))
    added = vidi("add", "ccccccccccc", "1", "5", "--label", "tornado").stdout.strip()
    printed = vidi("diff", "HEAD").stdout
    sections = {text.split(" (")[0]: text for text in printed.split("\n\n")}
    kinds = ["Relabelled", "Retimed", "Removed", "Reviewed", "Added"]
    assert all(clip in sections[kind] for clip, kind in zip([*ids, added], kinds, strict=True))
    assert [line.split() for line in sections["Accepted clips by class"].splitlines()[2:]] == [
        ["fog", "2", "1", "-1"],
        ["tornado", "0", "2", "+2"],
        ["wildfire", "1", "0", "-1"],
    ]
    vidi.commit()
    assert vidi("diff", "HEAD~", "HEAD").stdout == vidi("diff", "HEAD~...").stdout == printed
    assert (
        f"[{A} 84-90](https://youtu.be/{A}?t=84)"
        in vidi("diff", "HEAD~", "--format", "markdown").stdout
    )


def test_diff_names_changes_to_the_test_set(corpus):
    corpus("split")
    corpus.commit()
    corpus("label", "add", "derecho", corpus.clips("--split", "train")[0]["id"])
    assert "The test set is unchanged." in corpus("diff", "HEAD").stdout
    first, second, *_ = corpus.clips("--split", "test")
    corpus("label", "add", "derecho", first["id"])
    corpus("label", "reject", second["id"])
    lines = corpus("diff", "HEAD").stdout.splitlines()
    assert lines[0] == "Test set (2)"
    assert [line.split()[-1] for line in lines[2:4]] == ["changed", "left"]


def test_diff_keeps_users_text_as_text_and_refuses_what_it_cannot_read(vidi, ids):
    vidi.load(f"{B},20,25,<img src=x> [a](b) @all,tr", options=["--add-labels"])
    printed = vidi("diff", "HEAD", "--format", "markdown").stdout
    assert "img src" in printed and not any(text in printed for text in ("<img", "[a]", "@all"))
    assert "no revision" in vidi("diff", "--", "--output=x", code=2).stderr
    vidi.change("clips/en.csv", "1,5", "5,1")
    assert "annotations/clips/en.csv:2" in vidi("diff", "HEAD", code=1).stderr


def test_a_mistyped_filter_changes_nothing(corpus):
    assert "name alone" in corpus("label", "reject", "--video", "in/a.mp4", code=2).stderr
    corpus("split")
    texts = corpus.texts()
    said = corpus("label", "reject", "--split", "none", "--name", "defualt", code=2).stderr
    assert "no split 'defualt'" in said and corpus.texts() == texts
