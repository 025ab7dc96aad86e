"""The corpus folder: text is the truth, and no write loses any of it."""

import itertools
import pathlib

import pytest
from hypothesis import given, strategies as st

from tests.conftest import Vidi, new_corpus
from vidi_tools import api
from vidi_tools.corpus.store.tables import FileHeading, format_table, parse_table
from vidi_tools.records.cells import one_line
from vidi_tools.records.sources import Source
from vidi_tools.records.taxonomy import Taxonomy

A, B = "aaaaaaaaaaa", "bbbbbbbbbbb"


def test_init_twice_keeps_edits_and_never_looks_upwards(vidi):
    vidi.change("taxonomy.toml", "format = 1", "format = 1 # ours")
    before = vidi.texts(), (vidi.root / ".gitignore").read_text()
    vidi("init")
    assert (vidi.texts(), (vidi.root / ".gitignore").read_text()) == before
    assert "/clips/" in before[1].split() and "clips/" not in before[1].split()
    vidi.load(f"{A},1,5,fog,")
    (vidi.root / "inner").mkdir()
    assert len(Vidi(vidi.root / "inner").clips()) == 1
    assert new_corpus(vidi.root / "inner").clips() == []


def test_no_corpus_and_a_newer_one_exit_2(vidi, tmp_path):
    assert "vidi init" in Vidi(tmp_path)("list", code=2).stderr
    vidi.change("taxonomy.toml", "format = 1", "format = 2\nnovelty = true")
    assert "format 2" in vidi("list", code=2).stderr
    assert not (vidi.root / "vidi.db").exists()


def test_list_and_status_filter_and_count(vidi):
    vidi.load(f"{A},1,5,fog;flooded,tr", f"{A},6,9,none,en", f"{B},1,5,,")
    assert [clip["start"] for clip in vidi.clips("--label", "Flooded", "--lang", "TR")] == [1]
    assert [clip["video"] for clip in vidi.clips("--status", "proposed", "--lang", "und")] == [B]
    assert len(vidi.clips("--video", f"youtu.be/{A}", "--split", "none")) == 2
    assert "Did you mean" in vidi("list", "--label", "fogg", code=2).stderr
    assert len(vidi("list").stdout.splitlines()) == 4
    assert "2 accepted" in vidi("status").stdout
    assert vidi.json("status", "--json")[0]["labels"] == {"flooded": 1, "fog": 1, "none": 1}


def test_hand_written_shards_and_columns_survive_a_write(vidi):
    shard = vidi.root / "annotations/clips/tr/more.csv"
    shard.parent.mkdir()
    shard.write_text(f'note,id,video,start,end,labels\n"see, here",,{A},0:01,5,FOG\n')
    [clip] = vidi.clips()
    assert (clip["lang"], clip["status"]) == ("tr", "accepted")
    vidi("add", A, "1", "5", "--label", "flooded")
    assert shard.read_text().splitlines() == [
        "note,id,video,start,end,labels,status,lang",
        f'"see, here",{clip["id"]},https://youtu.be/{A},1,5,flooded;fog,accepted,tr',
    ]
    shard.unlink()
    assert vidi.clips() == []


@pytest.mark.parametrize("damage", ["floded", '"fog', "fog\n=======", "fog,extra"])
def test_a_broken_file_is_named_and_left_alone(vidi, damage):
    vidi.load(f"{A},1,5,fog,tr", f"{B},1,5,flooded,tr")
    vidi.change("clips/tr.csv", ",fog", f",{damage}")
    before = vidi.texts()
    said = vidi("add", B, "7", "9", "--label", "fog", "--lang", "tr", code=1).stderr
    assert "annotations/clips/tr.csv:" in said and len(said.splitlines()) == 1
    assert vidi.texts() == before


def test_a_lost_or_corrupt_database_is_rebuilt(vidi):
    vidi.load(f"{A},1,5,fog,tr")
    clips = vidi.clips()
    (vidi.root / "vidi.db").write_bytes(b"rubbish" * 1000)
    assert vidi.clips() == clips


def test_writers_at_once_lose_nothing(vidi):
    runs = [vidi.start("add", A, n, n + 5, "--label", "fog") for n in range(5)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0] * 5
    assert [clip["start"] for clip in vidi.clips()] == list(range(5))


def test_an_edit_made_during_a_write_is_not_overwritten(vidi):
    vidi.load(f"{A},1,5,fog,en", f"{B},1,5,fog,tr")
    corpus = api.Corpus.open(vidi.root)
    with pytest.raises(api.VidiError, match="changed while"), corpus.edit() as edit:
        for clip in corpus.clips():
            edit.put(clip.replace(status="rejected"))
        vidi.change("clips/tr.csv", "fog", "flooded")
    assert [(c["labels"], c["status"]) for c in vidi.clips()] == [
        (["fog"], "accepted"),
        (["flooded"], "accepted"),
    ]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("edited", [None, "en", "tr"])
def test_a_write_killed_at_any_step_lands_whole_or_not_at_all(vidi, tmp_path, monkeypatch, edited):
    vidi.load(f"{A},1,5,fog,en", f"{B},1,5,fog,tr")
    rows = tmp_path / "rows.csv"
    rows.write_text(f"video,start,end,labels,lang\n{A},6,9,flooded,en\n{B},6,9,flooded,tr\n")
    replace, counts = pathlib.Path.replace, set()
    for step in range(4):
        copy = vidi.copy(tmp_path / f"killed{step}")
        renames = itertools.count()

        def die_or_replace(path, target, step=step, renames=renames):
            if next(renames) == step:
                raise Killed
            return replace(path, target)

        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(pathlib.Path, "replace", die_or_replace)
            api.import_files(api.Corpus.open(copy.root), [rows])
        if edited:
            copy.change(f"clips/{edited}.csv", "fog", "tornado")
        counts.add(len(copy.clips()))
        assert len(copy.clips("--label", "tornado")) == bool(edited)
        copy("import", rows)
        assert len(copy.clips()) == 4
    assert counts == {2, 4}


@given(st.lists(st.text().map(one_line), min_size=1, max_size=4))
def test_any_title_reads_back_the_same_and_is_never_a_formula(titles):
    rows = [Source(video=f"https://youtu.be/video{n:06}", title=t) for n, t in enumerate(titles)]
    parsed = parse_table(
        Source, format_table(Source, rows, FileHeading()), "sources.csv", Taxonomy()
    )
    assert [row.title for row in parsed.rows] == titles
    assert not any(row.cell("title").startswith(tuple("=+-@")) for row in rows)


def test_an_edit_between_a_read_and_its_write_is_never_overwritten(corpus):
    opened = api.Corpus.open(corpus.root)
    with pytest.raises(api.VidiError, match="changed while"), opened.edit() as edit:
        clip = opened.clips()[0]
        corpus.change("clips/en.csv", f"{clip.video},0,5", f"{clip.video},1,5")
        edit.update(clip, clip.replace(status="rejected"))
    assert [(c.start, c.status) for c in opened.clips() if c.id == clip.id] == [(1, "accepted")]


def test_a_wrong_value_from_python_is_not_written(corpus):
    opened, texts = api.Corpus.open(corpus.root), corpus.texts()
    a, b = (clip.id for clip in opened.clips()[:2])
    with pytest.raises(api.UsageError, match="verdict cannot be 'deny'"):
        api.judge_pair(opened, a, b, "deny")
    with pytest.raises(api.UsageError, match="status cannot be 'reject'"):
        api.label(opened, api.Change(status="reject"), [a])
    assert corpus.texts() == texts


def test_a_filtered_list_has_the_groups_and_parts_of_the_whole_one(corpus, tmp_path):
    pieces = [f"local:{name},1,5,derecho,de" for name in ("video000003_000010_000020.mp4", "a.mp4")]
    hashed = [
        f"local:{'1' * 16}/{name},1,5,{label},fr"
        for name, label in (("a.mp4", "burned"), ("b.mp4", "blocked"))
    ]
    with (corpus.root / "annotations/clips/more.csv").open("w") as file:
        file.write("\n".join(["video,start,end,labels,lang", *pieces, *hashed]))
    first = {clip["video"]: clip["id"] for clip in corpus.clips()}
    for a, b in ("b.mp4", "video000009"), ("video000008", "video000009"):
        corpus("dedup", "--confirm", first[a], first[b])
    corpus("label", "link", "storm", first["video000008"], first["video000002"])
    corpus("split", "--freeze")
    corpus.load(f"{corpus.clips('--split', 'test', '--lang', 'en')[0]['video']},90,95,collapsed,en")
    whole = corpus.clips()
    for option, field, values in (
        ("--label", "labels", ["derecho", "burned", "blocked", "collapsed", "fog"]),
        ("--video", "video", ["a.mp4", "video000002"]),
        ("--split", "split", ["train", "test"]),
        ("--lang", "lang", ["fr", "tr"]),
    ):
        for value in values:
            assert (
                corpus.clips(option, value) == [c for c in whole if value in (c[field] or "")] != []
            )
