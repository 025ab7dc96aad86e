"""Describe everything that decides a run's result.

The `repr` of the record is hashed into the name of the run's folder, so the same inputs always find
their run again. A change to its keys, their order or their types makes finished runs train again.
"""

import hashlib
import platform
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from importlib import metadata
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.interface import ClipBaseline, Settings
from vidi_tools.bench.options import BenchOptions
from vidi_tools.corpus import Corpus

if TYPE_CHECKING:
    from vidi_tools.models.hub import Weights

_HASH_DIGITS = 16
_RECORDED_PACKAGES = ["vidi-tools", "torch", "transformers", "numpy", "av"]


class RunRecord(TypedDict):
    """The content of run.json.

    A fusion of runs lacks most of the keys that are not required. A run of the first release lacks
    `version`, `training`, `features`, `content_keys` and `text_keys`.
    """

    options: dict[str, Any]  # the fields of `BenchOptions`
    version: NotRequired[int]  # the baseline's
    name: NotRequired[str]  # the one that scored predictions were given
    predictions: NotRequired[str]  # a hash of those predictions
    training: NotRequired[Settings]
    features: NotRequired[dict[str, int]]  # the version of each method whose output the model reads
    weights_revision: NotRequired[str]  # of each pretrained network, joined by commas
    classes: list[str]
    contents: NotRequired[str]  # a hash of the examples and of the baseline's other inputs
    clips: dict[str, list[str]]  # the ids in each part
    content_keys: NotRequired[dict[str, dict[str, str]]]  # by part, and then by media key
    text_keys: NotRequired[dict[str, str]]  # of the held-out clips' texts, if read, by media key
    retimed: dict[str, str]  # the media key of each held-out clip whose id is not that key
    videos: list[str]  # those of the training and validation clips
    versions: NotRequired[dict[str, str]]  # added after hashing, so an upgrade keeps the folder


def build_record(
    corpus: Corpus,
    baseline: type[ClipBaseline],
    options: BenchOptions,
    data: ClipData,
    weights: Sequence[Weights],
) -> RunRecord:
    """Return the record of a run that trains `baseline` on `data`, from pretrained `weights`."""
    weight_names = ",".join(network.name for network in weights)
    clip_ids = {}
    for part, examples in data.parts.items():
        clip_ids[part] = [example.id for example in examples]
    held_out = data.parts["val"] + data.parts["test"]
    with_text = held_out if baseline.reads_text else []
    return {
        "options": asdict(replace(options, device=None, weights=weight_names)),
        "version": baseline.version,
        "training": baseline.training_settings(options, data),
        "features": baseline.feature_versions(),
        "weights_revision": joined_revisions(weights),
        "classes": data.classes,
        "contents": hash_contents(corpus, baseline, data),
        "clips": clip_ids,
        "content_keys": content_keys_by_part(data),
        "text_keys": {example.media_key: text_key(example) for example in with_text},
        "retimed": retimed_media_keys(held_out),
        "videos": sorted({example.video for example in data.parts["train"] + data.parts["val"]}),
    }


def find_pretrained_weights(baseline: type[ClipBaseline], options: BenchOptions) -> list[Weights]:
    """Return the files of each network that the options name, downloading them if need be."""
    names = baseline.weight_names(options)
    if not names:
        return []  # without importing torch
    from vidi_tools.models.hub import find_weights

    return [find_weights(name) for name in names]


def joined_revisions(weights: Sequence[Weights]) -> str:
    """Return the networks' revisions in the form of a record's `weights_revision`."""
    return ",".join(network.revision for network in weights)


def retimed_media_keys(examples: Iterable[Example]) -> dict[str, str]:
    """Return the media key of each retimed clip by its id. For other clips the two are equal."""
    return {each.id: each.media_key for each in examples if each.id != each.media_key}


def content_keys_by_part(data: ClipData) -> dict[str, dict[str, str]]:
    """Return the content key of each example's file, by part and then by media key."""
    return {
        part: {example.media_key: example.content for example in examples if example.content}
        for part, examples in data.parts.items()
    }


def text_key(example: Example) -> str:
    """Return a hash of the title and description of an example's video."""
    return _hash(example.text)


def library_versions() -> dict[str, str]:
    """Return the versions of Python and of the packages that affect a result."""
    packages = {name: metadata.version(name) for name in _RECORDED_PACKAGES}
    return {"python": platform.python_version(), **packages}


def hash_contents(corpus: Corpus, baseline: type[ClipBaseline], data: ClipData) -> str:
    """Return a hash of the examples' annotations, and of the baseline's other inputs."""
    contents = []
    for each in data.examples:
        text = each.text if baseline.reads_text else ""
        contents.append(
            (each.media_key, each.labels, each.original_labels, each.group, each.lang, text)
        )
    return _hash((contents, baseline.other_inputs(corpus, data.classes)))


def _hash(inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:_HASH_DIGITS]
