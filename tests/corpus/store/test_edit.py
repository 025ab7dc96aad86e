"""A write lands whole or not at all, and never overwrites what someone else has written."""

import itertools
import pathlib

import pytest

from vidi_tools import api

A = "aaaaaaaaaaa"
B = "bbbbbbbbbbb"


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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("changes", [{"reviewer": "Ayşe"}, {"event": "storm"}])
def test_an_update_of_one_row_keeps_the_file_readable(vidi, encoding, changes):
    """A line is not patched if it needs another column, or another encoding than its file has."""
    vidi.load(f"{A},1,5,fog,tr", f"{B},1,5,fog,tr")
    corpus = api.Corpus.open(vidi.root)
    first, second = corpus.clips()
    with corpus.edit() as edit:
        edit.put(second.replace(query="şiddetli yağış ve yoğun sis"))
    path = vidi.root / first.file
    path.write_bytes(path.read_text(encoding="utf-8").encode(encoding))
    with corpus.edit() as edit:
        first, second = corpus.clips()
        edit.update(first, first.replace(**changes))
    assert corpus.clips() == [first.replace(**changes), second]
    (vidi.root / "vidi.db").unlink()
    assert api.Corpus.open(vidi.root).clips() == [first.replace(**changes), second]
