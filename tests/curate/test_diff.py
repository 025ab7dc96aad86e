"""`vidi diff`."""

from tests.curate.conftest import A, B


def test_diff_shows_each_kind_of_change(vidi, clip_ids):
    assert vidi("diff", "HEAD").stdout == "No change to spans, labels or verdicts.\n"
    vidi("label", "retime", clip_ids[1], "84", "90")
    vidi("label", "set", "tornado", clip_ids[0])
    vidi("label", "reject", clip_ids[3])
    path = vidi.root / "annotations/clips/tr.csv"
    path.write_text("".join(line for line in path.open() if clip_ids[2] not in line))
    added = vidi("add", "ccccccccccc", "1", "5", "--label", "tornado").stdout.strip()
    printed = vidi("diff", "HEAD").stdout
    sections = {text.split(" (")[0]: text for text in printed.split("\n\n")}
    kinds = ["Relabelled", "Retimed", "Removed", "Reviewed", "Added"]
    assert all(clip in sections[kind] for clip, kind in zip([*clip_ids, added], kinds, strict=True))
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


def test_diff_keeps_users_text_as_text_and_refuses_what_it_cannot_read(vidi, clip_ids):
    vidi.load(f"{B},20,25,<img src=x> [a](b) @all,tr", options=["--add-labels"])
    printed = vidi("diff", "HEAD", "--format", "markdown").stdout
    assert "img src" in printed and not any(text in printed for text in ("<img", "[a]", "@all"))
    assert "no revision" in vidi("diff", "--", "--output=x", code=2).stderr
    vidi.change("clips/en.csv", "1,5", "5,1")
    assert "annotations/clips/en.csv:2" in vidi("diff", "HEAD", code=1).stderr
