"""Make the report's thumbnails, as JPEG data URIs that lie inside the page.

OpenCV, PyAV and rasterio load slowly, so they are imported only when there is something to draw.
"""

import base64
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidi_tools import extras, jobs
from vidi_tools.corpus.local.scenes import Scene, scenes_of
from vidi_tools.media.errors import MediaError
from vidi_tools.records.clips import Clip
from vidi_tools.records.patches import Patch

if TYPE_CHECKING:
    from numpy.typing import NDArray

_CLIPS_PER_SHEET = 8
_MAX_STRIPS = 6
_SHORT_SIDE_PIXELS = 90
_JPEG_QUALITY = 75


@dataclass(frozen=True)
class Thumbnail:
    """A small picture of a clip or a satellite scene."""

    caption: str  # the clip's id, or the scene's day
    data_uri: str


def contact_sheets(
    clips: Sequence[Clip], files: Mapping[str, Path], progress: jobs.Progress
) -> dict[str, list[Thumbnail]]:
    """Return, by class, the middle frames of up to eight clips from different videos.

    `files` has the file of each clip that is on disk, by clip id.
    """
    ids_by_class = _choose_clips([clip for clip in clips if clip.id in files])
    clip_ids = sorted(set(chain.from_iterable(ids_by_class.values())))
    paths = [files[clip_id] for clip_id in clip_ids]
    data_uris = jobs.map_on_engine(_draw_middle_frame, paths, progress, "drawing")
    drawn = {
        clip_id: Thumbnail(caption=clip_id, data_uri=data_uri)
        for clip_id, data_uri in zip(clip_ids, data_uris, strict=True)
        if data_uri
    }
    sheets = {}
    for label, chosen_ids in sorted(ids_by_class.items()):
        sheets[label] = [drawn[clip_id] for clip_id in chosen_ids if clip_id in drawn]
    return sheets


def sequence_strips(root: Path, patches: Sequence[Patch]) -> dict[str, list[Thumbnail]]:
    """Return, by patch id, the scenes on disk of the six most flooded patches, in time order.

    Without the `satellite` extra no scene can be read, and the result is empty.
    """
    if not patches or not extras.is_installed("satellite"):
        return {}
    wettest_first = sorted(patches, key=lambda patch: patch.flood_fraction or 0, reverse=True)
    strips = {}
    for patch in wettest_first[:_MAX_STRIPS]:
        if scenes := scenes_of(root, patch):
            strips[patch.id] = [_draw_scene(scene) for scene in scenes]
    return strips


def _choose_clips(clips: Sequence[Clip]) -> dict[str, list[str]]:
    """Return, by class, the ids of the clips to show: the lowest ids, and one of each video."""
    id_by_video: dict[str, dict[str, str]] = defaultdict(dict)  # for each class
    for clip in sorted(clips, key=lambda clip: clip.id):
        for label in clip.labels:
            if len(id_by_video[label]) < _CLIPS_PER_SHEET:
                id_by_video[label].setdefault(clip.video, clip.id)
    return {label: list(chosen.values()) for label, chosen in id_by_video.items()}


def _draw_middle_frame(path: Path) -> str | None:
    """Return the middle frame of a clip's file as a data URI, or None if it cannot be decoded."""
    from vidi_tools.media.frames import sample_frames

    try:
        _, frames = sample_frames(path, lambda duration: 1, _SHORT_SIDE_PIXELS)
    except MediaError:
        return None  # `vidi check --media` is what reports it.
    return _jpeg_data_uri(frames[0])


def _draw_scene(scene: Scene) -> Thumbnail:
    import cv2

    from vidi_tools.media.rasters import true_colour

    size = (_SHORT_SIDE_PIXELS, _SHORT_SIDE_PIXELS)
    picture = cv2.resize(true_colour(scene.path), size, interpolation=cv2.INTER_AREA)
    return Thumbnail(caption=str(scene.time.date()), data_uri=_jpeg_data_uri(picture))


def _jpeg_data_uri(rgb: NDArray[Any]) -> str:
    """Return a (height, width, 3) uint8 picture as a data URI."""
    import cv2

    bgr = cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR)
    _, jpeg = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()
