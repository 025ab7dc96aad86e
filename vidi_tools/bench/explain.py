"""DevNet's evidence recounting: which key frames a network went by, and which part of them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from vidi_tools.bench.finetune import FineTuner
from vidi_tools.bench.loop import levels
from vidi_tools.bench.metrics import Array
from vidi_tools.bench.trained import Trained
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.errors import UsageError
from vidi_tools.fileio.atomic import write_user_file
from vidi_tools.media.frames import sample_frames
from vidi_tools.records.clips import Clip
from vidi_tools.records.taxonomy import NEGATIVE

_KEY_FRAMES, _SHOWN, _SIDE = 8, 4, 224
_STEPS = 4  # from a blank clip to the real one


@dataclass(frozen=True)
class Evidence:
    """A key frame. Its region's box is left, top, right and bottom, in shares of the frame."""

    time: float
    saliency: float  # its share of the clip's
    box: tuple[float, ...]


@dataclass(frozen=True)
class Explanation:
    """The key frames that speak most for a class, the best first."""

    label: str
    frames: list[Evidence]
    picture: Path


def explain(
    corpus: Corpus,
    name: Path | str,
    clip: str,
    *,
    label: str | None = None,
    picture: Path | None = None,
    device: str | None = None,
) -> Explanation:
    """`clip` is an id or a file. By default, the class is the run's likeliest incident."""
    model = Trained(corpus.root, name, device)
    run, learner = model.run, model.learner
    classes = [corpus.taxonomy.current(each) for each in learner.setting.classes]
    if not isinstance(learner, FineTuner):
        raise UsageError(
            "only a fine-tuned network has gradients: devnet, timesformer, vit or resnet18."
        )
    path = files_on_disk(corpus, corpus.rows(Clip, [clip])).get(clip, Path(clip))
    if not path.is_file():
        raise UsageError(f"{clip[:200]!r} is no file, and no clip with that id is on disk.")
    if label and corpus.taxonomy.find(label) not in classes:
        raise UsageError(f"the run has no class {label!r}. It has: {', '.join(classes)}.")
    count = learner.frames if learner.frames > 1 else _KEY_FRAMES
    duration, frames = sample_frames(path, lambda _: count, _SIDE)
    frames *= learner.frames if len(frames) == 1 else 1
    wanted = corpus.taxonomy.resolve(label) if label else None
    allowed = [
        n for n, name in enumerate(classes) if name == wanted or (not wanted and name != NEGATIVE)
    ]
    number, saliency = _saliency(learner, frames, allowed)
    shares = saliency.mean((1, 2)) / max(saliency.mean((1, 2)).sum(), 1e-30)
    found, columns = [], []
    for key in np.argsort(-shares)[: _SHOWN if duration else 1]:
        heat = cv2.resize(
            cv2.GaussianBlur(saliency[key], (0, 0), saliency.shape[1] / 32),
            frames[key].shape[1::-1],
        )
        heat /= max(heat.max(), 1e-30)
        x, y, width, height = cv2.boundingRect(region := _region(frames[key], heat))
        box = np.array([x, y, x + width, y + height]) / (region.shape[::-1] * 2)
        found.append(
            Evidence(
                round((int(key) + 0.5) * duration / count, 2),
                round(float(shares[key]), 3) if duration else 1.0,
                tuple(box.round(3).tolist()),
            )
        )
        columns.append(_column(frames[key], heat, region, found[-1]))
    picture = picture or run.folder / f"{Path(clip).stem}.evidence.png"
    write_user_file(picture, cv2.imencode(".png", np.hstack(columns))[1].tobytes(), ".png")
    return Explanation(classes[number], found, picture)


def _saliency(learner: FineTuner, frames: list[Array], allowed: list[int]) -> tuple[int, Array]:
    """Gradients, summed on the way from a blank clip: one alone vanishes if a network is sure."""
    network, size = learner.network.eval().requires_grad_(False), (learner.plan.size,) * 2
    small = np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames])
    pixels = levels(torch.from_numpy(small)[None]).to(learner.device)
    blank, total = pixels.mean((1, 3, 4), keepdim=True), torch.zeros_like(pixels)
    shape = -1, learner.frames, *pixels.shape[2:]
    logits = network(pixels.view(shape))
    number = allowed[int(logits[:, allowed].amax(0).argmax())]
    # A network of one frame sees each in turn, and each counts as far as it speaks for the class.
    weights = logits[:, number].softmax(0)
    for step in range(_STEPS, 0, -1):
        shown = torch.lerp(blank.expand_as(pixels), pixels, step / _STEPS).requires_grad_()
        total += torch.autograd.grad(weights @ network(shown.view(shape))[:, number], shown)[0]
    return number, (total * (pixels - blank)).abs().amax(2)[0].cpu().numpy()


def _region(frame: Array, heat: Array) -> Array:
    """A graph cut, seeded with the most and the least salient pixels."""
    kinds = np.array([cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD, cv2.GC_FGD], np.uint8)
    mask = kinds[np.digitize(heat, [0.15, 0.5, 0.8])]
    if 10 < (heat >= 0.5).sum() < heat.size - 10:
        cv2.grabCut(
            frame,
            mask,
            (0, 0, 0, 0),
            np.zeros((1, 65)),
            np.zeros((1, 65)),
            3,
            cv2.GC_INIT_WITH_MASK,
        )
    return np.asarray(mask & 1)


def _column(frame: Array, heat: Array, region: Array, evidence: Evidence) -> Array:
    picture = np.ascontiguousarray(frame[..., ::-1])
    marked = np.where(region[..., None] > 0, picture, picture // 4)
    glow = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)
    column = np.pad(np.vstack([picture, glow, marked]), ((26, 0), (2, 2), (0, 0)))
    text = f"{evidence.time:.1f} s: {evidence.saliency:.0%}"
    return cv2.putText(
        column, text, (6, 19), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255), 1, cv2.LINE_AA
    )
