"""The `labelstudio` format: tasks, and the labelling config of the project that shows them."""

from collections.abc import Iterator, Sequence
from typing import Literal
from xml.etree.ElementTree import Element, SubElement

from vidi_tools.export.bundle import Bundle, duration_seconds, is_image, json_line, xml_document
from vidi_tools.export.formats.table import add_playable_clips, media_path
from vidi_tools.records import tasks
from vidi_tools.records.clips import STATUSES, Clip
from vidi_tools.records.videos import short_name

type MediaKind = Literal["video", "image"]

# Label Studio divides its timeline by this rate, whatever the video's own rate is.
_TIMELINE_FPS = 25


def add_files(bundle: Bundle) -> None:
    """Add tasks.json and config.xml. Images get a second pair, as a project shows one kind."""
    clips = add_playable_clips(bundle)
    _add_project(bundle, [clip for clip in clips if not is_image(clip)], "video", prefix="")
    _add_project(bundle, [clip for clip in clips if is_image(clip)], "image", prefix="image-")


def _add_project(bundle: Bundle, clips: Sequence[Clip], kind: MediaKind, prefix: str) -> None:
    if clips:
        bundle.files[f"{prefix}tasks.json"] = json_line([_task(clip, kind) for clip in clips])
        bundle.files[f"{prefix}config.xml"] = xml_document(_config(bundle.label_choices, kind))


def _task(clip: Clip, kind: MediaKind) -> dict[str, object]:
    """Return a task whose prediction is the clip as it stands, so that its form starts filled."""
    data = {
        kind: f"/data/local-files/?d={media_path(clip)}",
        "source": short_name(clip.video),
        tasks.FPS_FIELD: _TIMELINE_FPS,
        **tasks.task_fields(clip),
    }
    prediction = {"model_version": "vidi", "result": list(_results(clip, kind))}
    return {"data": data, "predictions": [prediction]}


def _results(clip: Clip, kind: MediaKind) -> Iterator[dict[str, object]]:
    def result(name: str, result_type: str, value: object) -> dict[str, object]:
        return {"id": name, "from_name": name, "to_name": kind, "type": result_type, "value": value}

    if clip.labels:
        yield result(tasks.LABELS_INPUT, "choices", {"choices": clip.labels})
    yield result(tasks.STATUS_INPUT, "choices", {"choices": [clip.status]})
    if kind == "video":
        whole_clip = {"start": 1, "end": tasks.whole_frames(duration_seconds(clip), _TIMELINE_FPS)}
        value = {"ranges": [whole_clip], "timelinelabels": [tasks.MARKER_LABEL]}
        yield result(tasks.SPAN_INPUT, "timelinelabels", value)


def _config(labels: Sequence[str], kind: MediaKind) -> Element:
    view = Element("View")
    if kind == "video":
        SubElement(view, "Video", name=kind, value="$video", frameRate=str(_TIMELINE_FPS))
        timeline = SubElement(view, "TimelineLabels", name=tasks.SPAN_INPUT, toName=kind)
        SubElement(timeline, "Label", value=tasks.MARKER_LABEL)
    else:
        SubElement(view, "Image", name=kind, value="$image")
    inputs = [
        (tasks.STATUS_INPUT, "single-radio", STATUSES),
        (tasks.LABELS_INPUT, "multiple", labels),
    ]
    for name, mode, values in inputs:
        choices = SubElement(
            view, "Choices", name=name, toName=kind, choice=mode, showInline="true"
        )
        for value in values:
            SubElement(choices, "Choice", value=value)
    return view
