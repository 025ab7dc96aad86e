"""Measure the order of the review page's proposals: python -m benchmarks.queue

The first table simulates a review of real photographs. Each seed hides a third of them, and a
faultless reviewer judges the rest, in the queue's order or at random. Accuracy is that of the
classifier of `vidi suggest` on the hidden third, once it has learnt from the verdicts so far. A hit
is any true label, among all 43 classes and `none`. The method was chosen on the tuning half.

The second table times the queue on 50,000 made-up proposals, and saving a verdict meanwhile.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.common import print_row, skip_without_data
from vidi_tools import api
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.local.suggestions import Suggestion, store_suggestions
from vidi_tools.models import SIGLIP
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.review.learner import Learner
from vidi_tools.review.lookups import Suggestions
from vidi_tools.review.queues import Queues

VERDICTS_PER_REFRESH = 5  # The page asks for the queue again after this many.
FIXED_ITEMS = 3  # The clip on screen and the preloaded ones then keep their places.
SHOWN_COUNTS = (0, 5, 10, 20, 40, 80)
TARGET_SHARES = (0.5, 0.75, 0.9)  # of the accuracy that all the verdicts add
LARGE_CORPUS = 50_000
LARGE_CORPUS_JUDGED = 5_000
REPEATS = 9


@dataclass(frozen=True)
class Simulation:
    """Unlabelled proposals that `suggest` has scored, with their true labels."""

    corpus: api.Corpus
    classes: list
    suggestions: Suggestions
    proposals: list
    examples: object  # their embeddings and true labels
    head: object  # zero-shot

    def accepted(self, row):
        labels = [self.classes[column] for column in np.flatnonzero(self.examples.targets[row])]
        return self.proposals[row].replace(status="accepted", labels=tuple(sorted(labels)))

    def queue_order(self, pool, caches_root, learns=True):
        """Return the rows of `pool` in the order in which the page would show them."""
        learner = Learner(caches_root, self.classes, self.suggestions.of)
        row_of = {self.proposals[row].id: row for row in pool}

        def ask(judged):
            proposals = [self.proposals[row] for row in pool if row not in judged]
            queue = learner.order(proposals, [self.accepted(row) for row in judged])
            return [row_of[clip.id] for clip in queue]

        shown = ask([])
        refreshes = range(VERDICTS_PER_REFRESH, len(pool), VERDICTS_PER_REFRESH) if learns else []
        for count in refreshes:
            fixed = shown[: count + FIXED_ITEMS]
            shown = fixed + [row for row in ask(shown[:count]) if row not in fixed]
        return shown

    def accuracy(self, judged, hidden):
        head = self.head
        if len(judged):
            head = head.fitted(self.examples.embeddings[judged], self.examples.targets[judged])
        best = head.scores(self.examples.embeddings[hidden]).argmax(axis=1)
        return self.examples.targets[hidden, best].mean()


def prepare_simulation(folder, half):
    """Import half of the photographs as unlabelled proposals, and run `suggest` on them."""
    from benchmarks.suggest import load_examples, read_manifest
    from vidi_tools.models.head import ClassifierHead
    from vidi_tools.models.siglip import Siglip

    entries = read_manifest("photos")[half::2]
    corpus = api.init(folder)
    rows = "".join(f"{entry['path']},,,,proposed\n" for entry in entries)
    (folder / "rows.csv").write_text(f"video,start,end,labels,status\n{rows}")
    api.import_files(corpus, [folder / "rows.csv"])
    api.fetch(corpus, api.FetchOptions(search=False))
    clip_by_content = {each.suggestion.content: each.clip for each in api.suggest(corpus)}
    classes = [*corpus.taxonomy.classes, NEGATIVE]
    encoder = Siglip(folder, SIGLIP)
    return Simulation(
        corpus=corpus,
        classes=classes,
        suggestions=Suggestions(corpus),
        proposals=[clip_by_content[content_key(entry["path"])] for entry in entries],
        examples=load_examples(encoder, entries, classes),
        head=ClassifierHead.zero_shot(encoder, corpus.taxonomy, classes),
    )


def learning_curves(simulation, counts, seed):
    """Return, for each order, the accuracy after each of `counts` verdicts."""
    rows = np.random.default_rng(seed).permutation(len(simulation.proposals))
    pool, hidden = np.split(rows, [counts[-1]])
    root = simulation.corpus.root
    orders = {
        "random": pool,
        "the queue": simulation.queue_order(pool, root),
        "the queue, never reordered": simulation.queue_order(pool, root, learns=False),
        "the queue, without embeddings": simulation.queue_order(pool, root / "no caches"),
    }
    return {
        name: [simulation.accuracy(order[:count], hidden) for count in counts]
        for name, order in orders.items()
    }


def print_verdicts_needed(simulation, seeds):
    """Print each order's mean accuracy, and the verdicts after which it first reaches a target."""
    pool_size = len(simulation.proposals) * 2 // 3
    counts = list(range(0, pool_size + 1, VERDICTS_PER_REFRESH))
    runs = [learning_curves(simulation, counts, seed) for seed in range(seeds)]
    curves = {name: np.mean([run[name] for run in runs], axis=0) for name in runs[0]}
    first, *_, last = curves["random"]
    targets = [first + share * (last - first) for share in TARGET_SHARES]
    print_row(
        "order",
        *(f"% after {count}" for count in SHOWN_COUNTS),
        *(f"verdicts to {target:.1%}" for target in targets),
    )
    for name, curve in curves.items():
        accuracies = [f"{100 * curve[counts.index(count)]:.1f}" for count in SHOWN_COUNTS]
        print_row(name, *accuracies, *(counts[np.argmax(curve >= each)] for each in targets))


def build_large_corpus(folder):
    """Return a corpus of images in which each has a random suggestion and embedding."""
    corpus = api.init(folder)
    classes = [*corpus.taxonomy.classes, NEGATIVE]
    rng = np.random.default_rng(0)
    rows = ["video,start,end,labels,status\n"]
    for number in range(LARGE_CORPUS):
        verdict = f"{rng.choice(classes)},accepted" if number < LARGE_CORPUS_JUDGED else ",proposed"
        rows.append(f"https://example.org/{number}.jpg,,,{verdict}\n")
    (folder / "annotations/clips").mkdir(exist_ok=True)
    (folder / "annotations/clips/und.csv").write_text("".join(rows))
    (folder / CLIPS_FOLDER).mkdir()
    cache = Cache.for_method(folder, "embeddings", 0, "made up")
    cache.folder.mkdir(parents=True)
    suggestions = {}
    for clip in corpus.clips():
        os.link(folder / "annotations/taxonomy.toml", folder / CLIPS_FOLDER / clip_file_name(clip))
        np.save(cache.folder / clip.id, rng.standard_normal((1, 768), np.float32))
        scores = rng.dirichlet(np.full(len(classes), 0.05)).round(4)
        ranked = {classes[column]: float(scores[column]) for column in np.argsort(-scores)}
        suggestions[clip.media_key] = Suggestion("made up", ranked, clip.id)
    store_suggestions(corpus, suggestions)
    return corpus


def print_times(corpus):
    """Print the median time of building the queue, and of saving a verdict with and without."""
    queues = Queues(api.Corpus(corpus.root), "Ada", api.Filter(), is_second_pass=False)
    waiting = [clip.id for clip in corpus.clips() if clip.status == "proposed"]

    def milliseconds(function, *arguments):
        started_at = time.perf_counter()
        function(*arguments)
        return 1000 * (time.perf_counter() - started_at)

    def save():
        api.label(corpus, api.Change(labels=[NEGATIVE], status="accepted"), [waiting.pop()])

    saves_alone = [milliseconds(save) for _ in range(REPEATS)]
    rebuilds = []
    saves_meanwhile = []
    with ThreadPoolExecutor(max_workers=1) as thread:
        first = thread.submit(milliseconds, queues.queue, "proposals").result()
        for _ in range(REPEATS):
            rebuilds.append(thread.submit(milliseconds, queues.queue, "proposals").result())
            rebuilding = thread.submit(queues.queue, "proposals")
            while not rebuilding.done():
                saves_meanwhile.append(milliseconds(save))
            rebuilding.result()
    print_row(f"at {LARGE_CORPUS:,} clips", "median ms", "slowest ms")
    measured = {
        "the first queue": [first],
        "a later queue": rebuilds,
        "saving a verdict": saves_alone,
        "saving one while the queue is built": saves_meanwhile,
    }
    for name, times in measured.items():
        print_row(name, f"{median(times):.0f}", f"{max(times):.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", choices=["verdicts", "times"])
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--tuning-half", action="store_true", help="in place of the unseen half")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.only != "verdicts":
            print_times(build_large_corpus(Path(scratch, "large")))
        if arguments.only != "times":
            skip_without_data()
            half = 0 if arguments.tuning_half else 1
            simulation = prepare_simulation(Path(scratch, "photos"), half)
            print_verdicts_needed(simulation, arguments.seeds)


if __name__ == "__main__":
    main()
