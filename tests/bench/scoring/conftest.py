"""A split corpus with no media, and ways to score predictions on it."""

import pytest

from tests.conftest import LABELS, new_corpus


class Scorer:
    """Holds a corpus of 40 single clips in four classes: 8 for validation, and 8 for the test."""

    def __init__(self, vidi):
        self.vidi = vidi
        self.file = vidi.root / "mine.csv"
        clips = vidi.clips()
        self.train, self.val, self.test = (
            {clip["id"]: clip["labels"][0] for clip in clips if clip["split"] == part}
            for part in ("train", "val", "test")
        )

    def run(self, lines, *options, code=0):
        self.file.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return self.vidi("bench", "score", self.file, *options, code=code)

    def __call__(self, lines, *options):
        self.file.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return self.vidi.json("bench", "score", self.file, "--json", *options)[0]


def bare(answers):
    """Lines of the shape `id,label`."""
    return ["id,label", *(f"{clip},{label}" for clip, label in answers.items())]


def wide(answers, yes=0.7, no=0.1):
    """Lines with a column for each class."""
    lines = [",".join(["id", *LABELS])]
    for clip, label in answers.items():
        lines.append(",".join([clip, *(str(yes if each == label else no) for each in LABELS)]))
    return lines


def with_mistakes(answers, count):
    """The answers, with the first `count` changed to the next class."""
    wrong = {clip: LABELS[LABELS.index(label) - 1] for clip, label in answers.items()}
    return answers | dict(list(wrong.items())[:count])


@pytest.fixture(scope="package")
def split_corpus(tmp_path_factory):
    vidi = new_corpus(tmp_path_factory.mktemp("scoring") / "corpus")
    vidi.load(*(f"video{n:06},0,5,{LABELS[n % 4]},en" for n in range(40)))
    vidi("split", "--ratios", "60/20/20")
    return vidi


@pytest.fixture
def score(split_corpus, tmp_path):
    return Scorer(split_corpus.copy(tmp_path / "corpus"))
