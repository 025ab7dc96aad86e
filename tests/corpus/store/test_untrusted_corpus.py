"""A corpus that someone else made cannot lead vidi outside it."""

import json
import shutil
import sqlite3
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "name",
    ["clips", "runs", ".vidi", ".gitignore", "annotations/clips/xx.csv", "annotations/splits"],
)
def test_a_link_that_came_through_git_is_refused(corpus, tmp_path, name):
    (outside := tmp_path / "outside").mkdir()
    shutil.rmtree(corpus.root / name, ignore_errors=True)
    (corpus.root / name).unlink(missing_ok=True)
    (corpus.root / name).symlink_to(outside)
    corpus.git("init")
    corpus.git("add", "-f", name)
    for command in "init", "split", "fetch", "check":
        assert name in corpus(command, code=2).stderr
    assert not list(outside.iterdir())


def test_a_link_that_the_user_made_is_followed(corpus, tmp_path):
    (tmp_path / "big disk").mkdir()
    (corpus.root / "clips").symlink_to(tmp_path / "big disk")
    corpus.commit()
    assert corpus.clips()


@pytest.mark.parametrize("name", ["vidi.db", "vidi.local.toml", ".vidi/write/files.json"])
def test_local_state_that_came_through_git_is_refused(corpus, name):
    (corpus.root / name).parent.mkdir(parents=True, exist_ok=True)
    (corpus.root / name).touch()
    corpus.git("init")
    corpus.git("add", "-f", name)
    assert "git rm" in corpus("list", code=2).stderr


def test_a_planted_journal_writes_only_annotations(corpus):
    names = [
        ".git/config",
        "../outside",
        "annotations/../../outside",
        str(corpus.root.parent / "outside"),
    ]
    (folder := corpus.root / ".vidi/write").mkdir(parents=True, exist_ok=True)
    for number in range(len(names)):
        (folder / f"{number}.new").write_text("planted")
    (folder / "files.json").write_text(json.dumps(names))
    assert corpus.clips() and not any((corpus.root / name).exists() for name in names)


def test_a_planted_index_writes_only_annotations(corpus):
    clip = corpus.clips()[0]["id"]
    with sqlite3.connect(corpus.root / "vidi.db") as db:
        db.execute("UPDATE clips SET file = '../outside'")
    corpus("label", "reject", clip, code=1)
    assert not (corpus.root.parent / "outside").exists()


def test_a_model_s_own_code_is_never_run(colours, weights, tmp_path):
    folder = Path(shutil.copytree(weights["vit"], tmp_path / "model"))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    named = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": named}))
    assert "cannot load" in colours("bench", "ensemble", "--weights", folder, code=1).stderr
    assert not (tmp_path / "ran").exists()
