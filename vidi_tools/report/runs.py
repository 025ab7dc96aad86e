"""Read the scores of the `vidi bench` runs under runs/, for the report's table of baselines."""

from dataclasses import dataclass
from pathlib import Path

from vidi_tools.corpus.store.layout import RESCORED, RUNS
from vidi_tools.corpus.store.text_files import read_json


@dataclass(frozen=True)
class RunScores:
    """One run's scores, from 0 to 100. A score that this kind of run lacks is None."""

    name: str  # of the run's folder, and then of the model if it is someone's own
    tested_on: int | None  # the number of test clips, or of test sequences
    test_id: str | None  # None for an older run, or one with no test clips
    top1: float | None
    top1_interval: list[float]  # its 95% confidence interval, or []
    top5: float | None
    mean_average_precision: float | None
    f1: float | None
    is_partial: bool  # whether much of the split was not on disk
    leaks: bool
    withdrawn: int  # the clips that `test_id` covers, but that were withdrawn before this score


def read_run_scores(root: Path) -> list[RunScores]:
    """Return the scores of each finished run of a corpus, sorted by the run's name.

    A run that was scored again has a second entry.
    """
    runs = root / RUNS
    paths = [*runs.glob("*/result.json"), *runs.glob(f"*/{RESCORED}/result.json")]
    folders = sorted(path.parent.relative_to(runs).as_posix() for path in paths)
    return [_read_result(runs / folder / "result.json", folder) for folder in folders]


def _read_result(path: Path, folder: str) -> RunScores:
    result = read_json(path)
    f1 = result.get("f1")
    own_name = result.get("name")
    return RunScores(
        name=f"{folder} ({own_name})" if own_name else folder,
        tested_on=result.get("test_clips") or result.get("test_sequences"),
        test_id=result.get("test_id"),
        top1=result.get("top1"),
        top1_interval=result.get("top1_interval", []),
        top5=result.get("top5"),
        mean_average_precision=result.get("map"),
        f1=f1 if isinstance(f1, int | float) else None,
        is_partial=bool(result.get("partial")),
        leaks=bool(result.get("leak")),
        withdrawn=len(result.get("withdrawn", ())),
    )
