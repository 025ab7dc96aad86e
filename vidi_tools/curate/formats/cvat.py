"""Read CVAT's annotations: a clip for each appearance of a track, and one for each image."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from vidi_tools.curate.formats.cvat_xml import VideoTask, parse_cvat, video_tasks
from vidi_tools.curate.formats.entry import Entry, ReadItem, ReadOptions, Remark, as_text
from vidi_tools.curate.formats.tool_paths import exported_task_error, file_name
from vidi_tools.curate.formats.xml_files import line_of
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import find_part
from vidi_tools.records.tasks import MARKER_LABEL


def read_cvat(data: bytes, name: str, options: ReadOptions) -> Iterator[ReadItem]:
    """Yield the items of CVAT for video or CVAT for images, as XML or in a ZIP archive."""
    root = parse_cvat(data, name)
    if any(element.get("label") == MARKER_LABEL for element in root.iter()):
        raise exported_task_error(name)
    tasks = video_tasks(root, name)
    images = root.findall("image")
    if images and root.findtext("meta/*/mode") == "interpolation":
        message = "this lists a video's frames as images. Export it as CVAT for video 1.1."
        raise InvalidError("unreadable", message, name)
    if not tasks and not images:
        yield Remark(f"{name} has no track and no image.")
    for task in tasks:
        yield from _read_video(task, name, options)
    for image in images:
        yield _read_image(image, name)


def _read_video(task: VideoTask, name: str, options: ReadOptions) -> Iterator[ReadItem]:
    if not task.source:
        message = "this names no video, as the export of a job does not. Export the whole task."
        raise InvalidError("video", message, name)
    fps = options.fps or _rate_of_video_beside(name, task.source)
    for track in task.tracks:
        if not track.appearances:
            yield Remark("left out: a CVAT track that is never visible")
        for appearance in track.appearances:
            yield Entry(
                name,
                track.line,
                video=task.source,
                start=as_text(appearance.first / fps),
                end=as_text(appearance.stop / fps),
                labels=(track.label,),
                split=find_part(task.subset) or "",
                may_be_absent=True,
            )


def _rate_of_video_beside(name: str, source: str) -> float:
    """Return the frame rate of a task's video, if that lies beside the file `name`. Else raise."""
    from vidi_tools.media.probe import steady_frame_rate

    for path in (source, file_name(source)):
        if fps := steady_frame_rate(Path(name).parent / path):
            return fps
    raise InvalidError(
        "frame-rate",
        f"CVAT counts frames and states no frame rate. Give that of {file_name(source)[:80]!r} "
        "with --fps, or put the video beside this file if its rate is constant.",
        name,
    )


def _read_image(image: Element, name: str) -> Entry:
    """Return the entry of an image, whose labels are those of its tags and shapes."""
    return Entry(
        name,
        line_of(image),
        video=image.get("name", ""),
        labels=tuple(shape.get("label", "") for shape in image),
        split=find_part(image.get("subset", "")) or "",
        is_image=True,
        may_be_absent=True,
    )
