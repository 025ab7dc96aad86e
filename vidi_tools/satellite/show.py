"""Draw a patch's sequence as one contact sheet: its scenes in a grid, under the flood's outline."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.scenes import MASK_FILE, Scene, patch_folder, scenes_of
from vidi_tools.errors import VidiError
from vidi_tools.fileio.atomic import write_user_file
from vidi_tools.media.rasters import Raster, read_bands, true_colour
from vidi_tools.records.patches import Patch
from vidi_tools.satellite.grid import MASK_FLOOD

# A panel is one scene under its caption. Sizes are in pixels, and colours are RGB.
_PANELS_PER_ROW = 6
_SCENE_SIDE = 256
_CAPTION_HEIGHT = 24
_MARGIN = 2  # to the left and right of a scene
_PANEL_HEIGHT = _CAPTION_HEIGHT + _SCENE_SIDE
_PANEL_WIDTH = _SCENE_SIDE + 2 * _MARGIN
_CAPTION_ORIGIN = (4, 17)
_CAPTION_SCALE = 0.45
_BACKGROUND_GREY = 24
_OUTLINE_COLOUR = (255, 40, 200)
_BEFORE_EVENT_COLOUR = (200, 200, 200)
_AFTER_EVENT_COLOUR = (255, 210, 80)


def show_sequence(corpus: Corpus, patch_id: str, target: Path | None = None) -> Path:
    """Write a PNG of a patch's scenes in true colour with the flood's outline; return its path.

    By default the file is sequence.png in the patch's folder.
    """
    patch = next((patch for patch in corpus.rows(Patch) if patch.id == patch_id.lower()), None)
    scenes = scenes_of(corpus.root, patch) if patch else []
    if not patch or not scenes:
        raise VidiError(f"no sequence {patch_id[:80]!r} is on disk. See `vidi satellite list`.")

    folder = patch_folder(corpus.root, patch)
    contours = _flood_contours(folder / MASK_FILE)
    sheet = _arrange_in_grid([_draw_panel(scene, patch, contours) for scene in scenes])
    _, png = cv2.imencode(".png", cv2.cvtColor(sheet, cv2.COLOR_RGB2BGR))
    target = target or folder / "sequence.png"
    write_user_file(target, png.tobytes(), ".png")
    return target


def _flood_contours(mask_path: Path) -> list[Raster]:
    """Return the outlines of the flood in a mask file, in the pixels of a drawn scene."""
    mask: Raster = read_bands(mask_path)[0]
    is_flood: Raster = mask == MASK_FLOOD
    contours, _ = cv2.findContours(
        is_flood.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )
    mask_side = len(mask)
    return [contour * _SCENE_SIDE // mask_side for contour in contours]


def _draw_panel(scene: Scene, patch: Patch, contours: Sequence[Raster]) -> Raster:
    """Return an RGB picture of a scene, captioned with its day, days since the event and cloud."""
    size = (_SCENE_SIDE, _SCENE_SIDE)
    picture = cv2.resize(true_colour(scene.path), size, interpolation=cv2.INTER_AREA)
    cv2.polylines(picture, contours, isClosed=True, color=_OUTLINE_COLOUR)

    panel = _background(_PANEL_HEIGHT, _PANEL_WIDTH)
    panel[_CAPTION_HEIGHT:, _MARGIN:-_MARGIN] = picture
    days_since_event = (scene.time.date() - patch.day).days
    cv2.putText(
        panel,
        text=f"{scene.time.date()}  {days_since_event:+} d  cloud {scene.cloud:.0%}",
        org=_CAPTION_ORIGIN,
        fontFace=cv2.FONT_HERSHEY_SIMPLEX,
        fontScale=_CAPTION_SCALE,
        color=_AFTER_EVENT_COLOUR if days_since_event >= 0 else _BEFORE_EVENT_COLOUR,
        thickness=1,
        lineType=cv2.LINE_AA,
    )
    return panel


def _arrange_in_grid(panels: Sequence[Raster]) -> Raster:
    """Return the panels as one picture, row by row."""
    rows = math.ceil(len(panels) / _PANELS_PER_ROW)
    columns = min(len(panels), _PANELS_PER_ROW)
    sheet = _background(rows * _PANEL_HEIGHT, columns * _PANEL_WIDTH)
    for index, panel in enumerate(panels):
        row, column = divmod(index, _PANELS_PER_ROW)
        top = row * _PANEL_HEIGHT
        left = column * _PANEL_WIDTH
        sheet[top : top + _PANEL_HEIGHT, left : left + _PANEL_WIDTH] = panel
    return sheet


def _background(height: int, width: int) -> Raster:
    return np.full((height, width, 3), _BACKGROUND_GREY, np.uint8)
