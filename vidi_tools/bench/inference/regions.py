"""Turn a frame's saliency map into a heat map and a region, and draw those."""

import cv2
import numpy as np

from vidi_tools.bench.arrays import Array

_BLUR_SHARE = 1 / 32  # the blur's standard deviation, as a share of the map's side
# GrabCut's seeds: heat below the first bound is surely background, and above the last foreground.
_SEED_LABELS = np.array([cv2.GC_BGD, cv2.GC_PR_BGD, cv2.GC_PR_FGD, cv2.GC_FGD], np.uint8)
_FOREGROUND_HEAT = 0.5
_SEED_BOUNDS = [0.15, _FOREGROUND_HEAT, 0.8]
_MIN_SEED_PIXELS = 10  # GrabCut needs more than this on each side, to model its colours.
_GRABCUT_ITERATIONS = 3
_GRABCUT_MODEL_SHAPE = (1, 65)  # of the scratch arrays that OpenCV asks for
_CAPTION_PIXELS = 26  # the height of the bar above a panel
_MARGIN_PIXELS = 2


def heat_map(saliency: Array, frame: Array) -> Array:
    """Return a saliency map smoothed, resized to the frame, and scaled to a maximum of 1."""
    height, width = frame.shape[:2]
    blurred = cv2.GaussianBlur(saliency, ksize=(0, 0), sigmaX=len(saliency) * _BLUR_SHARE)
    heat: Array = cv2.resize(blurred, (width, height))
    return np.asarray(heat / max(heat.max(), 1e-30))


def salient_region(frame: Array, heat: Array) -> Array:
    """Return a mask of 0 and 1 from a graph cut, seeded with the hottest and coldest pixels."""
    mask = _SEED_LABELS[np.digitize(heat, _SEED_BOUNDS)]
    foreground_count = int(np.count_nonzero(heat >= _FOREGROUND_HEAT))
    background_count = heat.size - foreground_count
    if min(foreground_count, background_count) > _MIN_SEED_PIXELS:
        cv2.grabCut(
            frame,
            mask,
            rect=(0, 0, 0, 0),
            bgdModel=np.zeros(_GRABCUT_MODEL_SHAPE),
            fgdModel=np.zeros(_GRABCUT_MODEL_SHAPE),
            iterCount=_GRABCUT_ITERATIONS,
            mode=cv2.GC_INIT_WITH_MASK,
        )
    return np.isin(mask, [cv2.GC_FGD, cv2.GC_PR_FGD]).astype(np.uint8)


def bounding_box(region: Array) -> tuple[float, ...]:
    """Return a region's left, top, right and bottom, as shares of the frame's width and height."""
    frame_height, frame_width = region.shape
    left, top, width, height = cv2.boundingRect(region)
    pixels = np.array([left, top, left + width, top + height])
    shares = pixels / np.array([frame_width, frame_height, frame_width, frame_height])
    return tuple(shares.round(3).tolist())


def draw_panel(frame: Array, heat: Array, region: Array, caption: str) -> Array:
    """Return a BGR picture: the caption, the RGB frame, its heat map and its region, top down."""
    picture = cv2.cvtColor(frame, cv2.COLOR_RGB2BGR)
    coloured_heat = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)
    dimmed_outside = np.where(region[..., None] > 0, picture, picture // 4)
    stacked = np.vstack([picture, coloured_heat, dimmed_outside])
    panel = np.pad(stacked, ((_CAPTION_PIXELS, 0), (_MARGIN_PIXELS, _MARGIN_PIXELS), (0, 0)))
    return cv2.putText(
        panel,
        caption,
        org=(6, 19),
        fontFace=cv2.FONT_HERSHEY_SIMPLEX,
        fontScale=0.55,
        color=(255, 255, 255),
        thickness=1,
        lineType=cv2.LINE_AA,
    )
