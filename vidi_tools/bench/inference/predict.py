"""Label new videos and images with a finished run."""

from collections.abc import Sequence
from pathlib import Path

from vidi_tools.bench.data.examples import Example
from vidi_tools.bench.runs.trained import TrainedRun
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.content import content_key
from vidi_tools.jobs import Progress


def predict(
    corpus: Corpus,
    name: Path | str,
    files: Sequence[Path | str],
    device: str | None = None,
    progress: Progress | None = None,
) -> list[dict[str, float]]:
    """Return, for each video or image, the score of each of a run's classes, the highest first.

    `name` is the run's folder, or its name in runs/. Scores are from 0 to 1.
    """
    trained = TrainedRun(corpus.root, name, device, progress)
    examples = [_as_example(Path(file)) for file in files]
    predictions = []
    for scores in trained.scores(examples).tolist():
        score_of_class = dict(zip(trained.classes, scores, strict=True))
        ranked = sorted(score_of_class, key=lambda label: score_of_class[label], reverse=True)
        predictions.append({label: score_of_class[label] for label in ranked})
    return predictions


def _as_example(path: Path) -> Example:
    """Return a file as an example, which the caches know by its content."""
    return Example(id=str(path), media_key="", path=path.resolve(), content=content_key(path))
