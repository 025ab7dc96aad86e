"""`vidi suggest` on the real footage and photographs: python -m benchmarks.suggest

A hit is any true label, among all 43 classes and `none`. The way of prompting was chosen on the
tuning half of the videos and on the photographs. Known copies are left out.
"""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, need_data, row
from vidi_tools import api
from vidi_tools.corpus.local.suggestions import Suggestion
from vidi_tools.models import SIGLIP, SIGLIP_FRAMES
from vidi_tools.models.head import ClassifierHead
from vidi_tools.models.siglip import Siglip
from vidi_tools.records.taxonomy import Incident


def load(encoder, kind):
    with (DATA / kind / "MANIFEST.csv").open() as file:
        rows = [each for each in csv.DictReader(file) if not each.get("same_scene_as")]
    # By label, so that each half gets its share of each.
    rows.sort(key=lambda each: each["labels"])
    files = {f"{kind}{number}": DATA / kind / each["file"] for number, each in enumerate(rows)}
    return encoder.clips(files, SIGLIP_FRAMES, api.Progress()), [
        each["labels"].split(";") for each in rows
    ]


def score(name, scores, truth):
    ranked = np.take_along_axis(truth, np.argsort(-scores, 1), 1)
    incidents, negatives = ranked[~truth[:, -1]], ranked[truth[:, -1]]
    shares = (
        f"{hits.sum()} of {len(hits)} ({hits.mean():.0%})"
        for hits in (incidents[:, 0], incidents[:, :3].any(1), negatives[:, 0])
    )
    row(name, *shares)


def audit(head, classes, vectors, truth):
    """Give a tenth of the clips a random wrong class, twenty times over."""
    chance, counts = np.random.default_rng(0), np.zeros(3)
    for _ in range(20):
        labels, planted = truth.copy(), chance.random(len(truth)) < 0.1
        for clip in np.flatnonzero(planted):
            labels[clip] = np.arange(len(classes)) == chance.choice(
                np.flatnonzero(truth.any(0) & ~truth[clip])
            )
        scores = head.held_out_scores(vectors, labels, list(map(str, range(len(truth)))))
        flagged = np.zeros(len(truth), bool)
        for clip, (each, has) in enumerate(zip(scores, labels, strict=True)):
            suggestion = Suggestion("", {classes[n]: each[n] for n in np.argsort(-each)})
            flagged[clip] = (suggestion.doubt(np.array(classes)[has].tolist()) or [""])[
                0
            ] == "wrong"
        counts += (flagged & planted).sum(), planted.sum(), flagged.sum()
    print(
        f"audit: finds {counts[0] / counts[1]:.0%} of {counts[1]:.0f} planted; "
        f"{counts[0] / counts[2]:.0%} of its `wrong` are planted"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the embeddings")
    need_data()
    with tempfile.TemporaryDirectory() as folder:
        taxonomy = api.init(folder).taxonomy
        encoder, classes = (
            Siglip(parser.parse_args().keep or Path(folder), SIGLIP),
            [*taxonomy.classes, "none"],
        )
        bare = taxonomy.model_copy(
            update={"classes": dict.fromkeys(taxonomy.classes, Incident()), "ordinary": []}
        )
        ours, plain = (
            ClassifierHead.from_words(encoder, each, classes) for each in (taxonomy, bare)
        )
        (videos, of_videos), (photos, of_photos) = load(encoder, "footage"), load(encoder, "images")
    vectors = np.concatenate([videos, photos])
    truth = np.array([[name in labels for name in classes] for labels in of_videos + of_photos])
    tuning, report, images = (
        slice(0, len(videos), 2),
        slice(1, len(videos), 2),
        slice(len(videos), None),
    )
    row("clips", "top-1 of incidents", "top-3", "negatives ranked none")
    for name, part in ("tuning half", tuning), ("other half", report), ("photographs", images):
        score(name, ours.scores(vectors[part]), truth[part])
        score(f"{name}, plain prompts", plain.scores(vectors[part]), truth[part])
    learnt = ours.fitted(vectors[tuning], truth[tuning])
    score(
        "other half, with the tuning half's labels", learnt.scores(vectors[report]), truth[report]
    )
    score(
        "photographs, with the other photographs' labels",
        ours.held_out_scores(photos, truth[images], list(map(str, range(len(photos))))),
        truth[images],
    )
    audit(ours, classes, vectors, truth)


if __name__ == "__main__":
    main()
