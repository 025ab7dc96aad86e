"""`vidi bench score` gives anyone's predictions the figures that they deserve."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.bench.scoring.conftest import bare, wide, with_mistakes
from tests.conftest import LABELS
from vidi_tools import api


def test_the_three_shapes_and_arrays_agree(score):
    answers = with_mistakes(score.test, 2)
    scores = [[0.7 if each == label else 0.1 for each in LABELS] for label in answers.values()]
    long = ["ID;Label;Score"]
    for clip, row in zip(answers, scores, strict=True):
        for label, value in zip(LABELS, row, strict=True):
            long.append(f"{clip.upper()};{label.title()};{value}".replace(".", ","))
    result = score(wide(answers))
    assert (result["top1"], result["test_clips"], result["missing"]) == (75, 8, 0)
    assert result["test_id"] == score.vidi.json("split", "--json")[0]["test_id"]
    assert score(long) == result
    corpus = api.Corpus.open(score.vidi.root)
    assert api.score(corpus, scores, list(answers), LABELS, name="mine").run == result["run"]
    stored = Path(result["run"], "test.csv").read_text().splitlines()
    assert score(stored) == result
    assert score([f"{line},a remark" for line in stored]) == result
    only_labels = score(bare(answers))
    assert only_labels["top1"] == only_labels["top5"] == 75


@pytest.mark.parametrize(("yes", "no"), [(2, -1), (900, 800), (-0.1, -1e30), (70, 10)])
def test_logits_of_any_size_keep_their_order(score, yes, no):
    answers = with_mistakes(score.test, 2)
    expected = score(wide(answers))
    result = score(wide(answers, yes, no))
    assert result["by_class"] == expected["by_class"]


def test_ties_gaps_and_other_classes_count_against_a_model(score):
    tied = score(wide(score.test, yes=0.25, no=0.25))
    assert (tied["top1"], tied["map"]) == (0, 25)
    half = dict(list(score.test.items())[:4])
    result = score(wide(half))
    assert [result[key] for key in ("top1", "top5", "map", "missing")] == [50, 50, 50, 4]
    assert result["partial"] and result["test_id"] == tied["test_id"]
    assert "No prediction for 4 test clips" in score.run(wide(half)).stdout
    header, *rows = wide(score.test)
    assert score([f"{header},earthquake", *(f"{row},0.9" for row in rows)])["top1"] == 0


def test_thresholds_are_tuned_on_validation_alone(score):
    timid = wide(score.val | score.test | score.train, yes=0.3)
    result = score(timid)
    assert result["thresholds"] == pytest.approx(dict.fromkeys(LABELS, 0.2))
    assert result["macro_f1"] == score(timid, "--target", "Fog")["f1"] == 100
    untuned = score(wide(score.test, yes=0.3), "--target", "fog")
    assert (untuned["f1"], untuned["threshold"]) == (0, None)
    assert score(bare(score.test), "--target", "fog")["top1"] == 100


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label\n{a},fog\nnosuch,fog", "mine.csv:3: the corpus has no clip nosuch"),
        ("id,label\n{a},fogg", "mine.csv:2: unknown class 'fogg'. Did you mean 'fog'?"),
        ("id,fog,flodded\n{a},1,0", "mine.csv:1: unknown class 'flodded'"),
        ("id,fog,FOG\n{a},1,0", "two columns are named fog"),
        ("id,fog\n{a},1\n{a},0", "mine.csv:3: clip {a}, first seen on line 2, is scored twice"),
        ("id,label,score\n{a},fog,1\n{a},Fog,0", "is scored twice for fog"),
        ("id,fog\n{a},NaN", "mine.csv:2: clip {a} has 'NaN' as its score for fog"),
        ("id,fog,flooded\n{a},1,", "has '' as its score for flooded"),
        ("id,label,score\n{a},fog,inf", "has 'inf'"),
        ("id,label,prediction\n{a},fog,flooded", "unknown column 'prediction'"),
        ("id,label\n{a},", "has no label"),
        ("id\n{a}", "no column holds a class"),
        ("id,label", "no test clip of the split 'default' has a prediction"),
    ],
)
def test_a_faulty_file_is_refused_by_name_and_leaves_no_run(score, text, message):
    clip = next(iter(score.test))
    assert message.format(a=clip) in score.run([text.format(a=clip)], code=1).stderr
    assert not (score.vidi.root / "runs").exists()


def test_faulty_arrays_are_refused_by_name(score):
    corpus = api.Corpus.open(score.vidi.root)
    a, b, *_ = score.test
    for scores, ids, message in [
        ([[1, 0]], [a, b], r"shape \(1, 2\). Give \(2, 2\)"),
        ([[1, 0], [0, 1]], [a, a], f"clip {a} has two rows"),
        ([[1, 0], [0, np.nan]], [a, b], f"clip {b} has 'nan' as its score for flooded"),
        ([[1, 0]], ["nosuch"], "no clip nosuch"),
    ]:
        with pytest.raises(api.VidiError, match=message):
            api.score(corpus, scores, ids, LABELS[:2])


@pytest.mark.plots
def test_a_scored_run_has_plots_and_a_row_in_the_report(score):
    run = Path(score(wide(with_mistakes(score.test, 1))[:-1])["run"])
    assert len(list(run.glob("*.png"))) == 3
    score.vidi("report")
    assert run.name in (score.vidi.root / "report.html").read_text(encoding="utf-8")
    assert "holds predictions, and no model" in score.vidi("bench", "eval", run, code=2).stderr


def test_scored_runs_compare_and_fuse_and_a_gap_stays_a_miss(score):
    answers = score.val | dict(list(score.test.items())[1:])
    good = score(bare(answers), "--name", "good")["run"]
    bad = score(wide(with_mistakes(answers, 99)), "--name", "bad")["run"]
    [compared] = score.vidi.json("bench", "compare", bad, good, "--json")
    assert (compared["clips"], compared["a"], compared["b"]) == (8, 0, 87.5)
    [fused] = score.vidi.json("bench", "fuse", bad, good, "--json")
    assert (fused["top1"], fused["top5"], fused["missing"]) == (87.5, 87.5, 1)


def test_scoring_needs_no_extra(score):
    score.file.write_text("\n".join(wide(score.val | score.test)))
    program = """
from tests.api.without_extras import api, block_the_extras_libraries, sys
block_the_extras_libraries()
corpus = api.Corpus.open(sys.argv[1])
runs = [api.score_file(corpus, sys.argv[2], seed=seed).run for seed in (0, 1)]
assert api.compare_runs(corpus, *runs).a == api.fuse_runs(corpus, runs).top1 == 100
assert len(api.list_runs(corpus)) == 1
"""
    command = [sys.executable, "-c", program, score.vidi.root, score.file]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[3])


def test_the_papers_scores_stand_only_beside_vidis_own_clips(score, monkeypatch):
    assert "paper:" not in score.run(wide(score.test)).stdout
    monkeypatch.setattr("vidi_tools.corpus.query.published.published_ids", lambda: [*score.train])
    printed = score.run(wide(score.test)).stdout
    assert "76.56" in printed and "not the same test" in printed
    assert "paper:" not in score.run(wide(score.test)[:4]).stdout
    assert "paper:" not in score.run(wide(score.test), "--target", "fog").stdout
