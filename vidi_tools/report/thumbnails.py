"""Small pictures to put inside the page."""

import base64
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from vidi_tools import extras, jobs
from vidi_tools.corpus.local.scenes import scenes_of
from vidi_tools.records.clips import Clip
from vidi_tools.records.patches import Patch

_IN_A_SHEET, _STRIPS, _SIDE = 8, 6, 90


def contact_sheets(
    clips: Sequence[Clip], files: Mapping[str, Path], progress: jobs.Progress
) -> dict[str, list[tuple[Clip, str]]]:
    """For each class, the middle frames of clips from different videos."""
    chosen: dict[str, dict[str, Clip]] = defaultdict(dict)
    for clip in sorted((clip for clip in clips if clip.id in files), key=lambda clip: clip.id):
        for label in clip.labels:
            if len(chosen[label]) < _IN_A_SHEET:
                chosen[label].setdefault(clip.video, clip)
    if not (ids := sorted({clip.id for each in chosen.values() for clip in each.values()})):
        return {}
    from vidi_tools.media.frames import sample_frames
    from vidi_tools.media.probe import MediaError

    def draw(clip_id: str) -> str:
        try:
            return _inline(sample_frames(files[clip_id], lambda _: 1, _SIDE)[1][0])
        except MediaError:
            return ""  # `vidi check --media` is what reports it.

    pictures = dict(zip(ids, jobs.map_on_engine(draw, ids, progress, "drawing"), strict=True))
    return {
        name: [(c, pictures[c.id]) for c in chosen[name].values() if pictures[c.id]]
        for name in sorted(chosen)
    }


def sequence_strips(root: Path, patches: Sequence[Patch]) -> dict[str, list[tuple[str, str]]]:
    """The most flooded patches, scene by scene."""
    if not patches or not extras.is_installed("satellite"):
        return {}
    import cv2

    from vidi_tools.media.rasters import true_colour

    wettest = sorted(patches, key=lambda patch: -(patch.flood_fraction or 0))[:_STRIPS]
    return {
        patch.id: [
            (
                str(s.time.date()),
                _inline(
                    cv2.resize(true_colour(s.path), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
                ),
            )
            for s in scenes
        ]
        for patch in wettest
        if (scenes := scenes_of(root, patch))
    }


def _inline(picture: Any) -> str:
    import cv2

    packed = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
    return "data:image/jpeg;base64," + base64.b64encode(packed.tobytes()).decode()
