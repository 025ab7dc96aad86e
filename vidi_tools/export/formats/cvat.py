"""The `cvat` format: a project's labels, and the annotations of a task for each clip.

CVAT for video keeps no tags, so each label of a clip is the track of a small box. One more track,
the marker, holds the clip's id and status, and its length is the clip's. Images have tags instead.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement

from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.export.bundle import Bundle, is_image, json_line, xml_document
from vidi_tools.export.formats.table import add_playable_clips
from vidi_tools.records import tasks
from vidi_tools.records.clips import STATUSES, Clip

_BOX_PIXELS = 24
_TEXT_FIELDS = (
    *(tasks.ID_FIELD, tasks.VERSION_FIELD),
    *(tasks.START_FIELD, tasks.END_FIELD, tasks.FPS_FIELD),
)


def add_files(bundle: Bundle) -> None:
    """Add labels.json, tasks/NAME.xml for each video clips/NAME.mp4, and tasks/images.xml."""
    clips = add_playable_clips(bundle)
    bundle.files["labels.json"] = json_line(_project_labels(bundle.label_choices))
    for clip in clips:
        if not is_image(clip):
            task = _video_task(clip, bundle.split.files.get(clip.id))
            bundle.files[f"tasks/{clip.media_key}.xml"] = xml_document(task)
    if images := [clip for clip in clips if is_image(clip)]:
        bundle.files["tasks/images.xml"] = xml_document(_image_task(images))


def _project_labels(labels: Sequence[str]) -> list[dict[str, object]]:
    """Return the labels as the "Raw" tab of a project's label editor takes them."""

    def attribute(name: str, input_type: str, values: Sequence[str]) -> dict[str, object]:
        return {
            "name": name,
            "input_type": input_type,
            "mutable": False,
            "values": values,
            "default_value": values[0],
        }

    attributes = [attribute(tasks.STATUS_INPUT, "select", STATUSES)]
    attributes += [attribute(name, "text", [""]) for name in _TEXT_FIELDS]
    return [
        {
            "name": name,
            "type": "any",
            "attributes": attributes if name == tasks.MARKER_LABEL else [],
        }
        for name in [tasks.MARKER_LABEL, *labels]
    ]


def _video_task(clip: Clip, file: Path | None) -> Element:
    """Return the tracks of a clip. Each has one box, which CVAT carries on to the last frame."""
    from vidi_tools.media.probe import steady_frame_rate

    fps = steady_frame_rate(file) if file else None
    root = _annotations()
    for number, label in enumerate([tasks.MARKER_LABEL, *clip.labels]):
        track = SubElement(root, "track", id=str(number), label=label)
        left = number * _BOX_PIXELS
        corners = {
            "xtl": str(left),
            "ytl": "0",
            "xbr": str(left + _BOX_PIXELS),
            "ybr": str(_BOX_PIXELS),
        }
        box = SubElement(track, "box", corners, frame="0", keyframe="1", outside="0", occluded="0")
        if number == 0:
            _add_attributes(box, _marker_fields(clip) | {tasks.FPS_FIELD: str(fps or "")})
    return root


def _image_task(clips: Sequence[Clip]) -> Element:
    root = _annotations()
    for number, clip in enumerate(sorted(clips, key=clip_file_name)):
        image = SubElement(root, "image", id=str(number), name=clip_file_name(clip))
        _add_attributes(SubElement(image, "tag", label=tasks.MARKER_LABEL), _marker_fields(clip))
        for label in clip.labels:
            SubElement(image, "tag", label=label)
    return root


def _annotations() -> Element:
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    return root


def _marker_fields(clip: Clip) -> dict[str, str]:
    return {tasks.STATUS_INPUT: clip.status, **tasks.task_fields(clip)}


def _add_attributes(shape: Element, values: Mapping[str, str]) -> None:
    for name, value in values.items():
        SubElement(shape, "attribute", name=name).text = value
