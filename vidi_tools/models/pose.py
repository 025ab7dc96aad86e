"""Estimate the poses of the people in a picture.

A DETR-like detector finds each person's box, and ViTPose then finds the joints within that box.
"""

from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForObjectDetection, VitPoseForPoseEstimation

from vidi_tools.models.devices import pick_device
from vidi_tools.models.hub import find_weights
from vidi_tools.models.pixels import preprocess

_COCO_JOINTS = 17
_MIN_PERSON_SCORE = 0.5
_MAX_PEOPLE = 30
_BOX_SCALE = 1.25  # ViTPose expects a box that is a quarter larger than the person.
_MIN_BOX_PIXELS = 5


class PoseEstimator:
    """A person detector and a pose model, each given by its name on the Hub or its folder."""

    def __init__(self, detector: str, pose: str, device: str | None = None) -> None:
        self._detector_weights = find_weights(detector)
        self._pose_weights = find_weights(pose)
        self._device = pick_device(device)
        self._detector = self._detector_weights.load(AutoModelForObjectDetection).to(self._device)
        self._pose_model = self._pose_weights.load(VitPoseForPoseEstimation).to(self._device)

    @torch.inference_mode()
    def __call__(self, picture: NDArray[Any]) -> NDArray[Any]:
        """Return the joints of the people in an RGB picture, as (people, 17, 3).

        The joints are in COCO's order. Each has its x and y in pixels, and a confidence.
        """
        boxes = self._detect_people(picture)
        if not len(boxes):
            return np.zeros((0, _COCO_JOINTS, 3))
        height, width = self._pose_model.config.backbone_config.image_size
        frames = frame_people(boxes, width / height)
        crops = [crop_frame(picture, frame, width, height) for frame in frames]
        pixels = preprocess(self._pose_weights, crops, width=width, height=height)
        heatmaps = self._pose_model(pixels.to(self._device)).heatmaps.cpu()

        rows, columns = heatmaps.shape[2:]
        confidences, peaks = heatmaps.flatten(2).max(dim=2)
        peak_cells = np.stack([peaks % columns, peaks // columns], axis=2)
        shares_of_frame = peak_cells / (columns - 1, rows - 1)
        top_left = frames[:, None, :2]
        bottom_right = frames[:, None, 2:]
        positions = top_left + shares_of_frame * (bottom_right - top_left)
        # A frame may reach beyond the picture.
        picture_size = np.array(picture.shape[1::-1])
        positions = positions.clip(0.5, picture_size - 0.5)
        return np.concatenate([positions, confidences[..., None]], axis=2)

    def _detect_people(self, picture: NDArray[Any]) -> NDArray[Any]:
        """Return a row of (left, top, right, bottom) pixels for each person, the surest first."""
        height, width = picture.shape[:2]
        pixels = preprocess(self._detector_weights, [picture], width=width, height=height)
        detections = self._detector(pixels.to(self._device))

        labels = self._detector.config.id2label
        person_class = next(number for number, label in labels.items() if label == "person")
        person_scores = detections.logits[0].softmax(dim=1)[:, person_class]
        sorted_scores, order = person_scores.sort(descending=True)
        people = order[sorted_scores > _MIN_PERSON_SCORE][:_MAX_PEOPLE]

        # The detector gives each box's centre and size, as shares of the picture.
        relative_boxes = detections.pred_boxes[0, people].cpu().numpy()
        centres = relative_boxes[:, :2]
        half_sizes = relative_boxes[:, 2:] / 2
        corners = np.hstack([centres - half_sizes, centres + half_sizes]).clip(0, 1)
        boxes = corners * (width, height, width, height)
        box_sizes = boxes[:, 2:] - boxes[:, :2]
        is_large_enough = (box_sizes >= _MIN_BOX_PIXELS).all(axis=1)
        return np.asarray(boxes[is_large_enough])


def frame_people(boxes: NDArray[Any], aspect_ratio: float) -> NDArray[Any]:
    """Return the part of the picture that ViTPose is to see for each person's box.

    Both are rows of (left, top, right, bottom) pixels. A frame has a margin and the model's ratio
    of width to height, so that nobody is stretched. It may reach beyond the picture.
    """
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).T
    frame_heights = _BOX_SCALE * np.maximum(heights, widths / aspect_ratio)
    half_sizes = np.outer(frame_heights, (aspect_ratio, 1)) / 2
    return np.hstack([centres - half_sizes, centres + half_sizes])


def crop_frame(picture: NDArray[Any], frame: NDArray[Any], width: int, height: int) -> NDArray[Any]:
    """Return a frame of a picture at the given size. It is black where it leaves the picture."""
    top_left = frame[:2]
    scales = (width - 1, height - 1) / (frame[2:] - top_left)
    transform = np.column_stack([np.diag(scales), -scales * top_left])
    return cv2.warpAffine(picture, transform, (width, height))
