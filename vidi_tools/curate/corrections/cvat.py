"""Read corrections from CVAT's export of the tasks that vidi wrote."""

from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

from vidi_tools.curate.corrections.correction import (
    Correction,
    CorrectionItem,
    ExportedSpan,
    several_spans_error,
)
from vidi_tools.curate.formats.cvat_xml import Track, attributes_of, parse_cvat, video_tasks
from vidi_tools.curate.formats.xml_files import line_of
from vidi_tools.errors import InvalidError
from vidi_tools.records import tasks

_MIN_FPS = 0.01
_MAX_FPS = 1000


def read_cvat(data: bytes, name: str, fps: float | None) -> Iterator[CorrectionItem]:
    """Yield a correction or an error for each video and each image.

    `fps` is for a trimmed clip whose task states no frame rate.
    """
    root = parse_cvat(data, name)
    for task in video_tasks(root, name):
        try:
            yield _read_video(task.tracks, name, fps)
        except InvalidError as error:
            yield error.at(name, task.tracks[0].line)
    for image in root.iterfind("image"):
        try:
            yield _read_image(image, name)
        except InvalidError as error:
            yield error.at(name, line_of(image))


def _read_video(tracks: Sequence[Track], name: str, fps: float | None) -> Correction:
    markers = [track for track in tracks if track.label == tasks.MARKER_LABEL]
    fields = _marker_fields([marker.attributes for marker in markers])
    labels = [track.label for track in tracks if track.appearances]
    return _correction(fields, labels, _span(markers[0], fps), name, markers[0].line)


def _read_image(image: Element, name: str) -> Correction:
    markers = [shape for shape in image if shape.get("label") == tasks.MARKER_LABEL]
    fields = _marker_fields([attributes_of(marker) for marker in markers])
    labels = [shape.get("label", "") for shape in image]
    return _correction(fields, labels, ExportedSpan(None, None), name, line_of(image))


def _marker_fields(markers: Sequence[Mapping[str, str]]) -> Mapping[str, str]:
    """Return the attributes of a clip's only marker. Raise if it is gone, doubled or blank."""
    required = {tasks.ID_FIELD, tasks.VERSION_FIELD, tasks.START_FIELD, tasks.END_FIELD}
    if len(markers) != 1 or not required <= markers[0].keys() or not markers[0][tasks.ID_FIELD]:
        raise InvalidError(
            "id",
            f"this needs one {tasks.MARKER_LABEL!r} with the clip's id. Upload its annotations "
            "from `vidi export cvat` again, or import it without --update.",
        )
    return markers[0]


def _span(marker: Track, given_fps: float | None) -> ExportedSpan:
    span = ExportedSpan.of_task(marker.attributes)
    if len(marker.appearances) != 1:
        raise several_spans_error()
    [appearance] = marker.appearances
    if appearance.first == 0 and not appearance.is_closed:
        return span
    fps = _stated_rate(marker) or given_fps
    if not fps:
        raise InvalidError(
            "frame-rate",
            "this clip was trimmed, but its frame rate is unknown or varies. Give --fps, or undo "
            "the trim and use `vidi label retime`.",
        )
    return span.trimmed(appearance.first, appearance.stop if appearance.is_closed else None, fps)


def _stated_rate(marker: Track) -> float | None:
    try:
        fps = float(marker.attributes.get(tasks.FPS_FIELD, ""))
    except ValueError:
        return None
    return fps if _MIN_FPS <= fps <= _MAX_FPS else None


def _correction(
    fields: Mapping[str, str], labels: Sequence[str], span: ExportedSpan, name: str, line: int
) -> Correction:
    return Correction(
        file=name,
        line=line,
        id=fields[tasks.ID_FIELD],
        version=fields[tasks.VERSION_FIELD],
        start=span.start,
        end=span.end,
        labels=tuple(label for label in labels if label != tasks.MARKER_LABEL),
        status=fields.get(tasks.STATUS_INPUT) or None,
    )
