"""`vidi bench list` joins seeds, and ranks only what was measured on the same test."""

import json
from pathlib import Path

from tests.bench.scoring.conftest import wide, with_mistakes


def test_seeds_are_joined_and_test_sets_are_kept_apart(score):
    assert "no finished run" in score.vidi("bench", "list").stderr
    score(wide(score.test), "--seed", 1)
    score(wide(with_mistakes(score.test, 2)), "--seed", 2)
    score(wide(with_mistakes(score.test, 4)), "--name", "other")
    score(wide(score.test), "--target", "fog")
    score.vidi("label", "set", "earthquake", next(iter(score.test)))
    score(wide(score.test), "--seed", 3)
    tables = score.vidi("bench", "list").stdout.split("\n\n")
    assert sorted(len(table.splitlines()) for table in tables) == [3, 3, 4]
    assert any("87.5 ± 17.7" in table and "other" in table for table in tables)
    listed = score.vidi.json("bench", "list", "--json")
    assert sorted((run["top1"], run["mean"]["top1"], run["rank"]) for run in listed) == [
        *[(50, 50, 2), (75, 87.5, 1), (87.5, 87.5, 1), (100, 87.5, 1), (100, 100, 1)]
    ]


def test_new_predictions_under_an_old_name_and_seed_are_not_a_second_seed(score):
    runs = [score(wide(with_mistakes(score.test, count)))["run"] for count in (0, 1)]
    listed = score.vidi.json("bench", "list", "--json")
    assert [run["runs"] for run in listed] == [[run] for run in runs]
    assert f"mine ({Path(runs[1]).name})" in score.vidi("bench", "list").stdout


def test_a_name_stays_text(score):
    score(wide(score.test), "--name", "a|b_<i>\n\\input{x} 5% &")
    markdown = score.vidi("bench", "list", "--format", "markdown").stdout
    assert r"| 1 | a\|b\_\<i\> \\input{x} 5% \& | 1 | 100.0 |" in markdown
    latex = score.vidi("bench", "list", "--format", "latex").stdout
    assert r"b\_\textless{}i\textgreater{} \textbackslash{}input\{x\} 5\% \& & 1 & 100.0" in latex


def test_a_result_with_no_test_id_is_scored_again_and_a_damaged_one_is_named(score):
    result = score(wide(score.test))
    older = {key: value for key, value in result.items() if key != "test_id"}
    Path(result["run"], "result.json").write_text(json.dumps(older | {"top1_interval": [100, 100]}))
    damaged = Path(score(wide(score.test), "--name", "damaged")["run"])
    (damaged / "result.json").write_text("{")
    [listed] = score.vidi.json("bench", "list", "--json")
    assert listed["test_id"] == result["test_id"]
    assert listed["top1_interval"] == result["top1_interval"]
    assert damaged.name in score.vidi("bench", "list").stderr
