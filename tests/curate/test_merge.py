"""Two branches, real git, and `vidi check --fix`."""

import pytest
from hypothesis import given, strategies as st

from tests.conftest import rows
from vidi_tools.corpus.store.tables import parse_table
from vidi_tools.curate.check.merging import merge_file
from vidi_tools.records.clips import Clip
from vidi_tools.records.taxonomy import Incident, Taxonomy

EN = "annotations/clips/en.csv"


def merge_branches(vidi, ours, theirs, style="merge"):
    """Run each function on a branch and merge them. Returns the files in conflict."""
    vidi.commit()
    vidi.git("switch", "-c", "theirs")
    theirs()
    vidi.commit()
    vidi.git("switch", "main")
    ours()
    vidi.commit()
    vidi.git("-c", f"merge.conflictStyle={style}", "merge", "theirs", check=False)
    return vidi.git("diff", "--name-only", "--diff-filter=U").split()


@pytest.fixture
def ids(corpus):
    corpus("split")
    return [clip["id"] for clip in corpus.clips("--lang", "en")]


def clips_by_id(vidi):
    return {clip["id"]: clip for clip in vidi.clips()}


def test_edits_to_distant_rows_merge_in_plain_git(corpus, ids):
    edits = (lambda n=n: corpus("label", "add", "derecho", ids[n]) for n in (3, 30))
    assert merge_branches(corpus, *edits) == []
    assert [clip["id"] for clip in corpus.clips("--label", "derecho")] == [ids[3], ids[30]]


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
def test_neighbouring_rows_and_different_cells_are_merged(corpus, ids, style):
    def ours():
        corpus("label", "set", "derecho", ids[3], ids[5])
        path = corpus.root / EN
        path.write_text("".join(line for line in path.open() if ids[6] not in line))

    def theirs():
        corpus("label", "reject", ids[4], ids[5])

    assert merge_branches(corpus, ours, theirs, style) == [EN]
    assert {finding["rule"] for finding in corpus.findings(code=1)} >= {"merge-conflict"}
    assert f"{EN}:" in corpus("list", code=1).stderr
    corpus("check", "--fix")
    clips = clips_by_id(corpus)
    assert [clips[i]["labels"] == ["derecho"] for i in ids[3:6]] == [True, False, True]
    assert [clips[i]["status"] for i in ids[3:6]] == ["accepted", "rejected", "rejected"]
    assert ids[6] not in clips


def test_only_the_row_in_dispute_keeps_its_markers(corpus, ids):
    merge_branches(
        corpus,
        lambda: corpus("label", "set", "derecho", ids[3], ids[4]),
        lambda: corpus("label", "set", "drought", ids[4], ids[5]),
    )
    corpus("check", "--fix", code=1)
    text = (corpus.root / EN).read_text()
    settled, disputed = text.split("<<<<<<<")
    assert (settled.count("derecho"), settled.count("drought"), ids[4] in settled) == (1, 1, False)
    assert "derecho" in disputed and "drought" in disputed and disputed.count(ids[4]) == 3
    corpus("check", "--fix", code=1)
    assert (corpus.root / EN).read_text() == text


@pytest.mark.parametrize("lang", ["en", "de"])
def test_both_branches_propose_the_same_clip(corpus, ids, lang):
    def propose(query, lang):
        with (corpus.root / f"annotations/clips/{lang}.csv").open("a") as file:
            file.write("id,video,start,end,labels,status,lang,query,reviewer\n" * (lang == "de"))
            file.write(f",https://youtu.be/zzzzzzzzzzz,1,5,fog,proposed,{lang},{query}\n")

    merge_branches(corpus, lambda: propose("fog road", "en"), lambda: propose("mist", lang))
    corpus("check", code=1)
    corpus("check", "--fix", "--strict")
    assert [clip["query"] for clip in corpus.clips("--status", "proposed")] == ["fog road"]


def test_both_branches_add_clips_and_run_split(corpus, ids):
    before = clips_by_id(corpus)

    def grow(first):
        corpus.load(*rows(5, first))
        corpus("split")

    assert "annotations/splits/default.csv" in merge_branches(
        corpus, lambda: grow(200), lambda: grow(300)
    )
    corpus("check", "--fix", "--strict")
    after = clips_by_id(corpus)
    assert len(after) == len(before) + len(rows(5, 200)) + len(rows(5, 300))
    assert all(clip["split"] for clip in after.values())
    assert all(after[clip_id] == clip for clip_id, clip in before.items())


def test_markers_with_no_repository_keep_both_sides_rows(vidi):
    a, b = ",aaaaaaaaaaa,1,5,fog", ",bbbbbbbbbbb,1,5,fog"
    lines = ["id,video,start,end,labels", "<<<<<<< HEAD", a, b, "=======", b, ">>>>>>> x", ""]
    (vidi.root / EN).write_text("\n".join(lines))
    vidi("check", "--fix")
    assert len(vidi.clips()) == 2


versions = st.dictionaries(st.sampled_from("abcd"), st.sampled_from(["fog", "hail", "snow"]))


@given(versions, versions, versions)
def test_a_merge_takes_each_side_s_change_or_leaves_markers(base, ours, theirs):
    taxonomy = Taxonomy(classes={name: Incident() for name in ("fog", "hail", "snow")})
    header = "id,video,start,end,labels\n"
    a, old, b = (
        "".join(f"{k},{k * 11},1,5,{v}\n" for k, v in s.items()) for s in (ours, base, theirs)
    )
    text = f"{header}<<<<<<< a\n{a}=======\n{b}>>>>>>> b\n"
    merged = merge_file(Clip, text, ancestor=(header + old).encode(), name=EN, taxonomy=taxonomy)
    settled = parse_table(Clip, merged.split("<<<<<<<")[0].encode(), EN, taxonomy).rows
    for key in "abcd":
        changes = {ours.get(key), theirs.get(key)} - {base.get(key)} or {base.get(key)}
        expected = [(label,) for label in changes if label] if len(changes) == 1 else []
        assert [row.labels for row in settled if row.id == key] == expected
        assert (f"\n{key}," in merged.partition("<<<<<<<")[2]) == (len(changes) > 1)


def test_a_side_saved_as_utf_16_is_merged_though_git_leaves_no_markers(corpus, ids):
    def theirs():
        corpus("label", "reject", ids[9])
        (corpus.root / EN).write_text((corpus.root / EN).read_text(), encoding="utf-16")

    assert merge_branches(corpus, lambda: corpus("label", "reject", ids[3]), theirs) == [EN]
    corpus("check", "--fix")
    assert [clip["id"] for clip in corpus.clips("--status", "rejected")] == [ids[3], ids[9]]


def test_rows_stay_in_their_file_and_leave_its_backup(corpus):
    text = (corpus.root / EN).read_text()
    (corpus.root / "annotations/clips/en copy.csv").write_text(text)
    corpus("check", "--fix")
    assert (corpus.root / EN).read_text() == text
