"""The people in a picture, and where their joints are: a DETR-like detector, then ViTPose."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForObjectDetection, VitPoseForPoseEstimation

from vidi_tools.models.features import as_input
from vidi_tools.models.hub import find_weights, pick_device

_IS_PERSON, _MOST_PEOPLE = 0.5, 30


class PoseEstimator:
    """Call it with an RGB picture, for (people, COCO's 17 joints, x and y and confidence)."""

    def __init__(self, detector: str, pose: str, device: str | None = None) -> None:
        self._weights, self._device = (
            (find_weights(detector), find_weights(pose)),
            pick_device(device),
        )
        self._detector = self._weights[0].load(AutoModelForObjectDetection).to(self._device)
        self._pose = self._weights[1].load(VitPoseForPoseEstimation).to(self._device)

    @torch.inference_mode()
    def __call__(self, picture: NDArray[Any]) -> NDArray[Any]:
        boxes = self._people(picture)
        if not len(boxes):
            return np.zeros((0, 17, 3))
        height, width = self._pose.config.backbone_config.image_size
        crops = [picture[top:bottom, left:right] for left, top, right, bottom in boxes]
        maps = self._pose(
            as_input(self._weights[1], crops, (width, height)).to(self._device)
        ).heatmaps.cpu()
        confidence, peak = maps.flatten(2).max(2)
        rows, columns = maps.shape[2:]
        shares = (np.stack([peak % columns, peak // columns], 2) + 0.5) / (columns, rows)
        places = boxes[:, None, :2] + shares * (boxes[:, None, 2:] - boxes[:, None, :2])
        return np.concatenate([places, confidence[..., None]], 2)

    def _people(self, picture: NDArray[Any]) -> NDArray[Any]:
        size = picture.shape[1], picture.shape[0]
        found = self._detector(as_input(self._weights[0], [picture], size).to(self._device))
        person = next(n for n, name in self._detector.config.id2label.items() if name == "person")
        sure, order = found.logits[0].softmax(1)[:, person].sort(descending=True)
        middles, sides = (
            found.pred_boxes[0, order[sure > _IS_PERSON][:_MOST_PEOPLE]]
            .cpu()
            .numpy()
            .reshape(-1, 2, 2)
            .swapaxes(0, 1)
        )
        # ViTPose expects a quarter more than the person.
        boxes = (
            np.hstack([middles - 0.625 * sides, middles + 0.625 * sides]).clip(0, 1) * (size * 2)
        ).astype(int)
        return np.asarray(boxes[(boxes[:, 2:] - boxes[:, :2] > 4).all(1)])
