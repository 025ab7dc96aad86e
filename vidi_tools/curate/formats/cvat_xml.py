"""Parse CVAT's own XML, version 1.1, into its videos and their tracks.

A track follows one object with a shape on each frame. A shape marked `outside` says that the object
has gone. The file holds one task, which is one video or a set of images, or a whole project.
"""

import io
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vidi_tools.corpus.store.decoding import MAX_FILE_BYTES
from vidi_tools.curate.formats.xml_files import line_of, parse_xml, root_tag
from vidi_tools.errors import InvalidError

_ARCHIVE_MEMBER = "annotations.xml"


class Appearance(NamedTuple):
    """The frames of its video, counted from 0, through which a track is visible."""

    first: int
    stop: int  # the frame after the last
    is_closed: bool  # Whether an `outside` shape ends it.


@dataclass(frozen=True)
class Track:
    """One labelled object in a video."""

    line: int
    label: str
    attributes: dict[str, str]  # those of its first shape
    appearances: list[Appearance]


@dataclass
class VideoTask:
    """One video and its tracks."""

    source: str = ""  # the video's file name, which the export of a single job lacks
    subset: str = ""
    frame_step: int = 1
    frame_offset: int = 0  # what a project's export has added to the numbers of its frames
    tracks: list[Track] = field(default_factory=list)


def is_cvat(data: bytes) -> bool:
    """Return whether a file is CVAT's XML, or the ZIP archive in which CVAT hands it out."""
    if data.startswith(b"PK"):
        return _ARCHIVE_MEMBER.encode() in data
    return root_tag(data) == "annotations"


def parse_cvat(data: bytes, name: str) -> Element:
    """Return the root element of a file for which `is_cvat` holds."""
    root = parse_xml(_unpack(data, name) if data.startswith(b"PK") else data, name)
    if root.findtext("version", "").strip() not in ("1.0", "1.1"):
        message = "this XML is not CVAT's, of version 1.1. Export it as CVAT for video 1.1."
        raise InvalidError("unreadable", message, name)
    return root


def _unpack(data: bytes, name: str) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, archive.open(_ARCHIVE_MEMBER) as member:
            content = member.read(MAX_FILE_BYTES + 1)
    except zipfile.BadZipFile, zlib.error, KeyError, RuntimeError, EOFError, ValueError, OSError:
        message = f"{_ARCHIVE_MEMBER} cannot be read from this archive. Unpack it, and give that."
        raise InvalidError("unreadable", message, name) from None
    if len(content) > MAX_FILE_BYTES:
        message = f"this unpacks to more than {MAX_FILE_BYTES // 2**20} MiB. Export it in parts."
        raise InvalidError("unreadable", message, name)
    return content


def video_tasks(root: Element, name: str) -> list[VideoTask]:
    """Return the videos that have tracks. Raise if a frame or a task cannot be made out."""
    element = root
    try:
        tasks = _tasks_by_id(root)
        for element in root.iterfind("track"):
            is_one_task = len(tasks) == 1
            task = next(iter(tasks.values())) if is_one_task else tasks[element.attrib["task_id"]]
            task.tracks.append(_track(element, task))
    except KeyError, ValueError:
        message = "this lacks a label, a task or a valid frame number. Export it again."
        raise InvalidError("unreadable", message, name, line_of(element)) from None
    return [task for task in tasks.values() if task.tracks]


def attributes_of(shape: Element) -> dict[str, str]:
    """Return the values of a shape's or a tag's attributes, by name."""
    return {each.get("name", ""): each.text or "" for each in shape.iterfind("attribute")}


def _tasks_by_id(root: Element) -> dict[str, VideoTask]:
    """Return the tasks that the file describes, or one unnamed task if it describes none."""
    descriptions = root.findall("meta/project/tasks/task") or root.findall("meta/task")
    tasks = {}
    # A project numbers its frames on from one task to the next, within each subset.
    frames_before: dict[str, int] = {}
    for task in descriptions or root.findall("meta/job"):
        subset = task.findtext("subset", "")
        step = int(task.findtext("frame_filter", "").removeprefix("step=") or 1)
        offset = frames_before.get(subset, 0)
        length = int(task.findtext("start_frame") or 0) + step * int(task.findtext("size") or 0)
        frames_before[subset] = offset + length
        source = (
            task.findtext("source") or root.findtext("meta/source") or task.findtext("name", "")
        )
        tasks[task.findtext("id", "")] = VideoTask(source, subset, step, offset)
    return tasks or {"": VideoTask()}


def _track(element: Element, task: VideoTask) -> Track:
    shapes = {int(shape.attrib["frame"]) - task.frame_offset: shape for shape in element}
    if min(shapes, default=0) < 0:
        raise ValueError("a frame lies before its task")
    return Track(
        line=line_of(element),
        label=element.attrib["label"],
        attributes=attributes_of(shapes[min(shapes)]) if shapes else {},
        appearances=list(_appearances(shapes, task.frame_step)),
    )


def _appearances(shapes: dict[int, Element], frame_step: int) -> Iterator[Appearance]:
    first = None
    for frame in sorted(shapes):
        is_outside = shapes[frame].get("outside") == "1"
        if first is None and not is_outside:
            first = frame
        elif first is not None and is_outside:
            yield Appearance(first, frame, is_closed=True)
            first = None
    if first is not None:
        yield Appearance(first, max(shapes) + frame_step, is_closed=False)
