"""A corpus that a release stored opens whole. The generated ones in formats/ never change."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.conftest import Vidi
from vidi_tools import api
from vidi_tools.corpus.local.suggestions import stored_suggestions
from vidi_tools.corpus.store.tables import table_files
from vidi_tools.records.tables import TABLES
from vidi_tools.records.taxonomy import FORMAT


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
@pytest.mark.parametrize("database", ["kept", "outdated", "other columns", "lost"])
def test_each_format_opens_whole(tmp_path, version, database):
    stored = Path(__file__).parents[2] / f"formats/{version}"
    vidi = Vidi(Path(shutil.copytree(stored, tmp_path / "corpus")))
    if database != "lost":
        with closing(sqlite3.connect(vidi.root / "vidi.db")) as db:
            db.executescript((stored / "vidi.sql").read_text(encoding="utf-8"))
            db.execute("PRAGMA user_version = 1" if database == "outdated" else "")
            if database == "other columns":
                db.execute("ALTER TABLE downloads RENAME key TO name")
    lines = (stored / "listed.jsonl").read_text(encoding="utf-8").splitlines()
    for now, then in zip(vidi.clips(), map(json.loads, lines), strict=True):
        then["file"] = then["file"] and str(vidi.root / then["file"])
        assert now.items() >= then.items()
    corpus, texts = api.Corpus.open(vidi.root), vidi.texts()
    for model in TABLES:
        stated = sum(texts[name].count(b"\n") - 1 for name in table_files(vidi.root, model))
        assert len(corpus.rows(model)) == stated
    assert len(stored_suggestions(corpus)) == (database != "lost")
    assert vidi.findings(code=0) == [] and "frozen" in vidi("split").stdout
    assert vidi.texts() == texts
