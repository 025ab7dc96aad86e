"""Measure `vidi suggest` on real footage and photographs: python -m benchmarks.suggest

A hit is any true label, among all 43 classes and `none`. The prompts and the erasing of text
were tuned on `images` and on the tuning halves of the other folders. Known copies are left out.
"""

import argparse
import csv
import tempfile
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

import numpy as np

from benchmarks.captions import STYLES, with_caption
from benchmarks.common import DATA, print_row, skip_without_data
from vidi_tools import api
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.local.suggestions import Suggestion
from vidi_tools.media.frames import sample_frames
from vidi_tools.models import SIGLIP, SIGLIP_FRAMES
from vidi_tools.models.caching import KeyedFile
from vidi_tools.models.head import ClassifierHead
from vidi_tools.models.siglip import Siglip
from vidi_tools.records.taxonomy import NEGATIVE, Incident

AUDIT_ROUNDS = 20
PLANTED_SHARE = 0.1
CAPTIONS = ("CAR CRASH", "FLOOD", "Wildfire", "EARTHQUAKE", "Tornado hits town")


@dataclass(frozen=True)
class Examples:
    """Labelled clips: (clips, features) embeddings, and (clips, classes) booleans, `none` last."""

    embeddings: np.ndarray
    targets: np.ndarray

    def __getitem__(self, clips):
        return Examples(self.embeddings[clips], self.targets[clips])

    def __add__(self, other):
        embeddings = np.concatenate([self.embeddings, other.embeddings])
        return Examples(embeddings, np.concatenate([self.targets, other.targets]))


def read_manifest(folder_name):
    """Return the entries of a data folder's manifest, each with the `path` of its file."""
    folder = DATA / folder_name
    with (folder / "MANIFEST.csv").open() as file:
        entries = [entry for entry in csv.DictReader(file) if not entry.get("same_scene_as")]
    # Sort by label, so that the even and the odd entries get an equal share of each.
    entries.sort(key=lambda entry: entry["labels"])
    return [entry | {"path": folder / entry["file"]} for entry in entries]


def unseen_camera_entries():
    """Return the ordinary surveillance clips of every second source video."""
    entries = read_manifest("cameras")
    unseen_sources = sorted({entry["source"] for entry in entries})[1::2]
    return [e for e in entries if e["source"] in unseen_sources and e["labels"] == NEGATIVE]


def load_examples(encoder, entries, classes):
    """Embed the files of manifest entries."""
    files = []
    targets = []
    for entry in entries:
        path = entry["path"]
        files.append(KeyedFile(content_key(path), path))
        labels = entry["labels"].split(";")
        targets.append([name in labels for name in classes])
    embeddings = encoder.clips(files, SIGLIP_FRAMES, api.Progress())
    return Examples(embeddings, np.array(targets))


def load_captioned(encoder, entries, classes):
    """Embed the middle frame of each ordinary entry, under a caption that names an incident."""
    paths = [entry["path"] for entry in entries if entry["labels"] == NEGATIVE]
    embeddings = []
    for path, text, style in zip(paths, cycle(CAPTIONS), cycle(STYLES)):
        (picture,) = sample_frames(path, lambda _: 1, 360).pictures
        embeddings.append(encoder.embed_pictures([with_caption(picture, text, style)]))
    targets = [[name == NEGATIVE for name in classes]] * len(paths)
    return Examples(np.concatenate(embeddings), np.array(targets))


def without_descriptions(taxonomy):
    """Return the taxonomy with nothing but the names of its classes."""
    bare_classes = dict.fromkeys(taxonomy.classes, Incident())
    return taxonomy.model_copy(update={"classes": bare_classes, "ordinary": []})


def cross_validate(head, examples):
    """Return cross-validated scores, with each clip as a group of its own."""
    groups = [str(number) for number in range(len(examples.targets))]
    return head.cross_validated_scores(examples.embeddings, examples.targets, groups)


def print_accuracy(name, scores, targets):
    """Print the top-1 and top-3 accuracy on incidents, and the top-1 accuracy on negatives."""
    ranking = np.argsort(-scores, axis=1)
    hits_by_rank = np.take_along_axis(targets, ranking, axis=1)
    is_negative = targets[:, -1]
    top_1 = hits_by_rank[~is_negative, 0]
    top_3 = hits_by_rank[~is_negative, :3].any(axis=1)
    negative_top_1 = hits_by_rank[is_negative, 0]
    print_row(name, format_hits(top_1), format_hits(top_3), format_hits(negative_top_1))


def format_hits(hits):
    if not len(hits):
        return "-"
    return f"{hits.sum()} of {len(hits)} ({hits.mean():.0%})"


def plant_errors(targets, is_planted, rng):
    """Return the targets with each planted clip given one wrong class that other clips have."""
    planted_targets = targets.copy()
    is_in_use = targets.any(axis=0)
    for clip in np.flatnonzero(is_planted):
        wrong_classes = np.flatnonzero(is_in_use & ~targets[clip])
        planted_targets[clip] = False
        planted_targets[clip, rng.choice(wrong_classes)] = True
    return planted_targets


def is_flagged_wrong(scores, targets, classes):
    """Return whether an audit calls the labels of one clip `wrong`."""
    ranked = {classes[number]: scores[number] for number in np.argsort(-scores)}
    labels = [classes[number] for number in np.flatnonzero(targets)]
    doubt = Suggestion("", ranked).doubt(labels)
    if doubt is None:
        return False
    return doubt.kind == "wrong"


def print_audit_accuracy(head, examples, classes):
    """Plant wrong labels in several rounds, and print an audit's recall and precision on them."""
    rng = np.random.default_rng(0)
    planted = flagged = found = 0
    for _ in range(AUDIT_ROUNDS):
        is_planted = rng.random(len(examples.targets)) < PLANTED_SHARE
        targets = plant_errors(examples.targets, is_planted, rng)
        scores = cross_validate(head, Examples(examples.embeddings, targets))
        is_flagged = np.array(
            [is_flagged_wrong(scores[clip], targets[clip], classes) for clip in range(len(scores))]
        )
        planted += is_planted.sum()
        flagged += is_flagged.sum()
        found += (is_flagged & is_planted).sum()
    print(
        f"audit: finds {found / planted:.0%} of {planted} planted; "
        f"{found / flagged:.0%} of its `wrong` are planted"
    )


def print_accuracy_table(head, plain_head, videos, photos, unseen):
    """Print zero-shot accuracy with vidi's prompts and with plain ones, and then with labels."""
    tuning_half = videos[0::2]
    other_half = videos[1::2]
    print_row("clips", "top-1 of incidents", "top-3", "negatives ranked none")
    parts = {"tuning half": tuning_half, "other half": other_half, "photographs": photos} | unseen
    for name, part in parts.items():
        print_accuracy(name, head.scores(part.embeddings), part.targets)
        print_accuracy(f"{name}, plain prompts", plain_head.scores(part.embeddings), part.targets)

    fitted_head = head.fitted(tuning_half.embeddings, tuning_half.targets)
    scores = fitted_head.scores(other_half.embeddings)
    print_accuracy("other half, with the tuning half's labels", scores, other_half.targets)
    scores = cross_validate(head, photos)
    print_accuracy("photographs, with the other photographs' labels", scores, photos.targets)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the embeddings")
    arguments = parser.parse_args()
    skip_without_data()
    with tempfile.TemporaryDirectory() as folder:
        taxonomy = api.init(folder).taxonomy
        classes = [*taxonomy.classes, NEGATIVE]
        encoder = Siglip(arguments.keep or Path(folder), SIGLIP)
        head = ClassifierHead.zero_shot(encoder, taxonomy, classes)
        plain_head = ClassifierHead.zero_shot(encoder, without_descriptions(taxonomy), classes)
        videos = load_examples(encoder, read_manifest("footage"), classes)
        photos = load_examples(encoder, read_manifest("images"), classes)
        unseen_photos = read_manifest("photos")[1::2]
        unseen = {
            "unseen photographs": load_examples(encoder, unseen_photos, classes),
            "unseen, with false captions": load_captioned(encoder, unseen_photos, classes),
            "unseen surveillance": load_examples(encoder, unseen_camera_entries(), classes),
        }
    print_accuracy_table(head, plain_head, videos, photos, unseen)
    print_audit_accuracy(head, videos + photos, classes)


if __name__ == "__main__":
    main()
