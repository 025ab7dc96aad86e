"""Judge from a person's pose whether their knees are hidden, as they are in deep water."""

import numpy as np

from vidi_tools.bench.arrays import Array

# These are rows of COCO's 17 keypoints.
_SHOULDERS = [5, 6]
_HIPS = [11, 12]
_KNEES_AND_ANKLES = [13, 14, 15, 16]

_MIN_CONFIDENCE = 0.3  # for a joint to count as visible
_TORSO_PER_SHOULDER_WIDTH = 1.5
_NECK_TO_KNEE_PER_TORSO = 1.8


def has_hidden_knees(joints: Array, picture_height: int) -> bool:
    """Return whether a person is upright and shows no knee, though the picture has room for one.

    `joints` has the shape (17, 3): each joint's x and y in pixels, and its confidence.
    """
    shoulders = _visible_points(joints[_SHOULDERS])
    hips = _visible_points(joints[_HIPS])
    legs = _visible_points(joints[_KNEES_AND_ANKLES])
    if len(shoulders) == 0 or len(legs) > 0:
        return False

    neck_x, neck_y = shoulders.mean(axis=0)
    if len(hips) > 0:
        hip_x, hip_y = hips.mean(axis=0)
        torso_height = hip_y - neck_y
        torso_lean = abs(hip_x - neck_x)
    else:
        # In water up to the chest, the torso is guessed from the width of the shoulders.
        torso_height = _TORSO_PER_SHOULDER_WIDTH * np.ptp(shoulders[:, 0])
        torso_lean = 0
    is_upright = torso_height > torso_lean
    knee_y = neck_y + _NECK_TO_KNEE_PER_TORSO * torso_height
    return bool(is_upright and knee_y < picture_height)


def _visible_points(joints: Array) -> Array:
    """Return the x and y of those joints that the pose model is confident of."""
    points = joints[:, :2]
    confidences = joints[:, 2]
    return np.asarray(points[confidences > _MIN_CONFIDENCE])
