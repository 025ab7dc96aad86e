"""Tell title cards and credits from scenes, without reading them."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray


def text_share(grey: NDArray[Any]) -> float:
    """Return the share of a grey picture's detail that lies in lines of text."""
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    detail = contrast > 12
    strokes = (contrast > 60).astype(np.uint8)
    words = cv2.morphologyEx(strokes, cv2.MORPH_CLOSE, np.ones((1, 7), np.uint8))
    in_text = np.zeros_like(detail)
    for left, top, width, height, area in cv2.connectedComponentsWithStats(words)[2][1:]:
        if 5 <= height <= 50 and width >= 1.5 * height and area > 0.5 * width * height:
            in_text[max(0, top - 2) : top + height + 2, max(0, left - 2) : left + width + 2] = True
    if not in_text[len(grey) // 5 : -len(grey) // 4].any():
        return 0.0
    return float((detail & in_text).sum() / detail.sum())
