"""The result of scoring a run again is listed with the test that it was measured on."""

import json
import shutil
from pathlib import Path

from tests.conftest import rows


def test_a_run_is_ranked_on_each_test_that_it_was_scored_on(vidi, tmp_path):
    vidi.load(*rows(20))
    vidi("split", "--freeze")
    tested = vidi.clips("--split", "test")
    predictions = tmp_path / "mine.csv"
    predictions.write_text("id,label\n" + "".join(f"{clip['id']},fog\n" for clip in tested))
    [before] = vidi.json("bench", "score", predictions, "--json")
    # `vidi bench eval` needs a model, so its result is put in place by hand.
    stored = Path(before["run"]) / "eval" / "result.json"
    stored.parent.mkdir()
    shutil.copy(Path(before["run"]) / "result.json", stored)
    assert len(vidi.json("bench", "list", "--json")) == 1

    vidi("withdraw", "--reason", "asked", "--", tested[0]["video"])
    [after] = vidi.json("bench", "score", predictions, "--name", "other", "--json")
    stored.write_text(json.dumps(after | {"name": "mine"}))
    first, second = vidi("bench", "list").stdout.split("\n\n")
    assert "scored again" not in first
    assert all(text in second for text in ("scored again", "mine", "other"))

    vidi("report")
    page = (vidi.root / "report.html").read_text()
    assert f"{Path(before['run']).name}/eval (mine)" in page
    assert page.count(f" {len(after['withdrawn'])} withdrawn") == 2
    assert "</code>. Frozen clips withdrawn" in " ".join(page.split())
