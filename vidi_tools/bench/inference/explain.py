"""Show which key frames of a clip a network relied on, and which region of each.

This is what the DevNet paper calls evidence recounting.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from vidi_tools import extras
from vidi_tools.bench import registry
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.inference import regions
from vidi_tools.bench.runs.trained import TrainedRun
from vidi_tools.bench.training.finetune import FineTunedBaseline
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.errors import UsageError
from vidi_tools.fileio.atomic import write_user_file
from vidi_tools.media.frames import sample_frames
from vidi_tools.records.clips import Clip
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy

_SINGLE_FRAME_KEY_FRAMES = 8  # the key frames that a single-frame network is shown in turn
_MAX_SHOWN_FRAMES = 4
_SHORTER_SIDE_PIXELS = 224


@dataclass(frozen=True)
class Evidence:
    """A key frame that speaks for a class, and the box around its salient region."""

    time: float  # in seconds from the clip's start
    saliency: float  # the frame's share of the clip's saliency
    box: tuple[float, ...]  # left, top, right and bottom, as shares of the width and height


@dataclass(frozen=True)
class Explanation:
    """The evidence for one class in one clip."""

    label: str
    frames: list[Evidence]  # the most salient first
    picture: Path


class _KeyFrame(NamedTuple):
    """A key frame that is to be shown."""

    picture: Array  # RGB
    saliency_map: Array
    time: float  # in seconds
    share: float  # of the clip's saliency


def explain(
    corpus: Corpus,
    name: Path | str,
    clip: str,
    *,
    label: str | None = None,
    picture: Path | None = None,
    device: str | None = None,
) -> Explanation:
    """Return the evidence for a class in a clip, according to the fine-tuned run `name`.

    `clip` is a clip's id or a file. `label` is by default the incident that the run finds
    likeliest. The evidence is drawn at `picture`, by default in the run's folder.
    """
    extras.require("models", "`vidi explain`")
    from vidi_tools.bench.inference.saliency import compute_saliency

    trained = TrainedRun(corpus.root, name, device)
    network = _fine_tuned_model(trained).network
    path = _find_file(corpus, clip)
    if picture and picture.resolve() == path.resolve():
        raise UsageError(f"{picture} is the image that is being explained. Give another --out.")
    # The network has an output for each class that it was trained on, even if two have merged.
    output_classes = [corpus.taxonomy.current_name(each) for each in trained.record["classes"]]
    candidates = _candidate_outputs(output_classes, label, corpus.taxonomy)

    frame_count = network.frame_count if network.frame_count > 1 else _SINGLE_FRAME_KEY_FRAMES
    duration, frames = sample_frames(path, lambda _: frame_count, _SHORTER_SIDE_PIXELS)
    if len(frames) == 1:  # An image stands for every frame that the network takes.
        frames = frames * network.frame_count
    saliency = compute_saliency(network, frames, candidates)

    evidence = []
    panels = []
    for key_frame in _most_salient_frames(frames, saliency.maps, duration):
        heat = regions.heat_map(key_frame.saliency_map, key_frame.picture)
        region = regions.salient_region(key_frame.picture, heat)
        evidence.append(Evidence(key_frame.time, key_frame.share, regions.bounding_box(region)))
        caption = f"{key_frame.time:.1f} s: {key_frame.share:.0%}"
        panels.append(regions.draw_panel(key_frame.picture, heat, region, caption))

    picture = picture or trained.run.folder / f"{Path(clip).stem}.evidence.png"
    _, png = cv2.imencode(".png", np.hstack(panels))
    write_user_file(picture, png.tobytes(), ".png")
    return Explanation(output_classes[saliency.class_index], evidence, picture)


def _fine_tuned_model(trained: TrainedRun) -> FineTunedBaseline:
    """Return the run's model. Raise UsageError if it is not a fine-tuned network."""
    model = trained.model
    if not isinstance(model, FineTunedBaseline):
        baselines = registry.clip_baselines()
        names = [name for name in baselines if issubclass(baselines[name], FineTunedBaseline)]
        raise UsageError(f"only a fine-tuned network has gradients: {registry.join_names(names)}.")
    return model


def _find_file(corpus: Corpus, clip: str) -> Path:
    """Return the file of the clip with that id, or else the file at that path."""
    clip_files = files_on_disk(corpus, corpus.rows(Clip, [clip]))
    path = clip_files.get(clip, Path(clip))
    if not path.is_file():
        raise UsageError(f"{clip[:200]!r} is no file, and no clip with that id is on disk.")
    return path


def _candidate_outputs(classes: list[str], label: str | None, taxonomy: Taxonomy) -> list[int]:
    """Return the indices of the outputs that may be explained: the label's, or all incidents'."""
    if not label:
        return [index for index, name in enumerate(classes) if name != NEGATIVE]
    wanted = taxonomy.find(label)
    if wanted not in classes:
        raise UsageError(f"the run has no class {label!r}. It has: {', '.join(classes)}.")
    return [index for index, name in enumerate(classes) if name == wanted]


def _most_salient_frames(
    frames: list[Array], saliency_maps: Array, duration: float
) -> list[_KeyFrame]:
    """Return the key frames to show, the most salient first. An image, of duration 0, has one."""
    frame_saliency = saliency_maps.mean(axis=(1, 2))
    shares = frame_saliency / max(frame_saliency.sum(), 1e-30)
    ranked = np.argsort(-shares).tolist()
    if not duration:
        return [_KeyFrame(frames[0], saliency_maps[ranked[0]], time=0.0, share=1.0)]
    return [
        _KeyFrame(
            picture=frames[index],
            saliency_map=saliency_maps[index],
            time=round((index + 0.5) * duration / len(frames), 2),
            share=round(float(shares[index]), 3),
        )
        for index in ranked[:_MAX_SHOWN_FRAMES]
    ]
