"""A sequence as one picture."""

from pathlib import Path

import cv2
import numpy as np

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.scenes import MASK_FILE, patch_folder, scenes_of
from vidi_tools.errors import VidiError
from vidi_tools.fileio.atomic import write_user_file
from vidi_tools.media.rasters import read_bands, true_colour
from vidi_tools.records.patches import Patch

_SIDE, _CAPTION, _ACROSS = 256, 24, 6
_OUTLINE, _BEFORE, _AFTER = (255, 40, 200), (200, 200, 200), (255, 210, 80)


def show_sequence(corpus: Corpus, patch_id: str, target: Path | None = None) -> Path:
    """Draw each scene in true colour under the flood's outline, and return the PNG's path."""
    patch = next((patch for patch in corpus.rows(Patch) if patch.id == patch_id.lower()), None)
    if not patch or not (scenes := scenes_of(corpus.root, patch)):
        raise VidiError(f"no sequence {patch_id[:80]!r} is on disk. See `vidi satellite list`.")
    flood = (read_bands(patch_folder(corpus.root, patch) / MASK_FILE)[0] == 1).astype(np.uint8)
    outlines = [
        line * _SIDE // len(flood)
        for line in cv2.findContours(flood, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    rows, columns = -(-len(scenes) // _ACROSS), min(len(scenes), _ACROSS)
    sheet = np.full((rows, columns, _SIDE + _CAPTION, _SIDE + 4, 3), 24, np.uint8)
    for number, scene in enumerate(scenes):
        cell, days = sheet[divmod(number, _ACROSS)], (scene.time.date() - patch.day).days
        picture = cv2.resize(true_colour(scene.path), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
        cell[_CAPTION:, 2:-2] = cv2.polylines(picture, outlines, True, _OUTLINE)
        caption = f"{scene.time.date()}  {days:+} d  cloud {scene.cloud:.0%}"
        colour = _AFTER if days >= 0 else _BEFORE
        cv2.putText(cell, caption, (4, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)
    whole = np.vstack([np.hstack(list(row)) for row in sheet])
    target = target or patch_folder(corpus.root, patch) / "sequence.png"
    write_user_file(target, cv2.imencode(".png", whole[..., ::-1])[1].tobytes(), ".png")
    return target
