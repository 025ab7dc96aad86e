"""Read Label Studio's annotations.

Label Studio calls one media file with its annotations a task. A task comes in three forms:

- a full export: `{"data": {...}, "annotations": [{"result": [{"value": {...}}]}]}`
- JSON-MIN, which is flat: `{"annotation_id": ..., "video": ..., "anyName": [{...}]}`
- a webhook's single annotation: `{"task": {...}, "annotation": {...}, "project": {...}}`

A result value holds labels with either ranges of frames, a span in seconds, or no times at all.
The label config is the project's XML, whose `<Video>` tag may state the frame rate.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from vidi_tools.curate.formats.entry import Entry, Origin, ReadItem, ReadOptions, Remark, as_text
from vidi_tools.curate.formats.tool_paths import exported_task_error
from vidi_tools.errors import InvalidError
from vidi_tools.records.tasks import ID_FIELD, VERSION_FIELD
from vidi_tools.records.videos import IMAGE_SUFFIXES, VIDEO_SUFFIXES

_DEFAULT_FPS = "24"  # of a <Video> tag that states none
_FPS_FIELDS = ("fps", "framerate", "frameRate", "frame_rate")
_CLOUD_SCHEMES = ("s3", "gs", "azure-blob")
_UPLOAD_PREFIX = re.compile(r"^([0-9a-f]{8})-")  # random digits before the name of an upload
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_TELLING_KEYS = (b'"from_name"', b'"timelinelabels"', b'"annotation_id"')


def is_export(data: bytes) -> bool:
    """Return whether a file is JSON with keys that Label Studio writes."""
    return bool(_JSON_START.match(data)) and any(key in data for key in _TELLING_KEYS)


def is_task(record: Mapping[str, Any]) -> bool:
    """Return whether a JSON object is a task, in any of the three forms."""
    if isinstance(record.get("data"), dict) and record.keys() & {"id", "annotations"}:
        return True
    return {"annotation", "task"} <= record.keys() or "annotation_id" in record


def read_task(record: Any, options: ReadOptions, origin: Origin) -> Iterator[ReadItem]:
    """Yield an entry for each range of frames, span in seconds and whole-file choice of a task."""
    task = record["task"] if "annotation" in record else record
    task_data = task.get("data", record)
    if ID_FIELD in task_data and VERSION_FIELD in task_data:
        raise exported_task_error(origin.file)
    project = record.get("project")
    config = project.get("label_config", "") if isinstance(project, dict) else ""
    source = _link_to_source(_media_link(task_data, config))
    values = [
        value for value in _result_values(record) if value.keys() & {"ranges", "start", "choices"}
    ]
    if not values:
        yield Remark("left out: a Label Studio task with no span or choice")
    for value in values:
        labels = value.get("timelinelabels") or value.get("labels") or value.get("choices") or ()
        if "ranges" in value:
            fps = _frame_rate(task_data, config, options, origin)
            spans = [_frames_to_seconds(frames, fps) for frames in value["ranges"]]
        else:
            spans = [(value.get("start"), value.get("end"))]
        for start, end in spans:
            yield Entry(
                origin.file,
                origin.line,
                video=source,
                start=as_text(start),
                end=as_text(end),
                labels=tuple(map(as_text, labels)),
                may_be_absent=True,
            )


def _result_values(record: Any) -> Iterator[Any]:
    """Yield the result values of a task's annotations, except those that were cancelled."""
    if "annotation_id" in record:  # JSON-MIN keeps them in lists that the project names.
        for field in record.values():
            if isinstance(field, list):
                yield from (value for value in field if isinstance(value, dict))
        return
    is_webhook = "annotation" in record
    annotations = [record["annotation"]] if is_webhook else record.get("annotations", [])
    for annotation in annotations:
        if not annotation.get("was_cancelled"):
            yield from (result["value"] for result in annotation["result"] if "value" in result)


def _frames_to_seconds(frames: Mapping[str, int], fps: float) -> tuple[float, float]:
    """Return the start and end of a range whose frames count from 1, with both ends included."""
    return (frames["start"] - 1) / fps, frames["end"] / fps


def _video_tag_attribute(config: str, name: str) -> str:
    """Return an attribute of the label config's `<Video>` tag, or "" if it has none."""
    match = re.search(rf"""<Video\b[^>]*?\s{name}\s*=\s*["']([^"']*)""", config, re.IGNORECASE)
    return match[1] if match else ""


def _frame_rate(task_data: Any, config: str, options: ReadOptions, origin: Origin) -> float:
    """Return a task's frames per second: from the label config, else --fps, else the task."""
    fields: tuple[str, ...] = _FPS_FIELDS
    if config:
        stated = _video_tag_attribute(config, "framerate") or _DEFAULT_FPS
        if not stated.startswith("$"):
            return float(stated)
        fields = (stated.removeprefix("$"),)  # `$name` points at a field of the task.
    fps = options.fps or next((task_data[field] for field in fields if field in task_data), None)
    if fps:
        return float(fps)
    # With the file's name, the error refuses the whole file once, and not each task in turn.
    raise InvalidError(
        "frame-rate",
        "this Label Studio export counts frames and states no frame rate. Give the `framerate` of "
        f"the project's <Video> tag with --fps; it is {_DEFAULT_FPS} if the tag has none.",
        origin.file,
    )


def _media_link(task_data: Any, config: str) -> str:
    """Return the field that the label config plays, else the first that names a media file."""
    played_field = _video_tag_attribute(config, "value").lstrip("$")
    media_names = filter(_names_media_file, task_data.values())
    link = task_data.get(played_field) or next(media_names, None) or task_data["video"]
    return as_text(link)


def _names_media_file(value: object) -> bool:
    if not isinstance(value, str):
        return False
    return any(suffix in value.lower() for suffix in VIDEO_SUFFIXES + IMAGE_SUFFIXES)


def _link_to_source(link: str) -> str:
    """Return a public link as it is, and a link into Label Studio's storage as a path."""
    url = urlsplit(link)
    if "/data/local-files" in url.path:
        return parse_qs(url.query)["d"][0]
    if "/data/upload/" in url.path:
        # As a folder, the digits still tell two uploads of one name apart.
        return _UPLOAD_PREFIX.sub(r"\1/", unquote(url.path.rpartition("/")[2]))
    is_in_cloud_storage = url.scheme in _CLOUD_SCHEMES or "signature" in url.query.lower()
    return f"{url.hostname}{unquote(url.path)}" if is_in_cloud_storage else link
