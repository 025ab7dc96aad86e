"""Read ActivityNet's JSON, and its relatives: ActivityNet Captions, HACS and Kinetics.

These files map a video's id to an object. Its labelled spans are under `annotations`, each as
`{"label": ..., "segment": [start, end]}` in seconds. Captions has bare spans, under `timestamps`.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from vidi_tools.curate.formats.entry import Entry, Origin, as_text
from vidi_tools.records.videos import YOUTUBE_ID


def is_video(record: Mapping[str, Any]) -> bool:
    """Return whether a JSON object describes a video in one of these formats."""
    has_spans = bool(record.keys() & {"annotations", "timestamps"})
    return has_spans or record.keys() >= {"subset", "duration"}


def read_video(key: str, video: Any, origin: Origin) -> Iterator[Entry]:
    """Yield an entry for each span of the video that the file has under `key`."""
    # Captions writes v_ before an id, but an id itself may start so too.
    video_id = key if YOUTUBE_ID.fullmatch(key) else key.removeprefix("v_")
    source = as_text(video.get("url")) or video_id
    for annotation in _annotations(video):
        start, end = annotation["segment"]
        yield Entry(
            origin.file,
            origin.line,
            video=source,
            start=as_text(start),
            end=as_text(end),
            labels=(as_text(annotation.get("label")),),
            split=as_text(video.get("subset")),
        )


def _annotations(video: Any) -> Any:
    """Return a video's spans as a list of objects that each have a `segment`."""
    if annotations := video.get("annotations"):
        # Kinetics has one annotation a video, with no list around it.
        return [annotations] if isinstance(annotations, dict) else annotations
    unlabelled = [{"segment": span} for span in video.get("timestamps", [])]
    # A test video comes with no spans, and is taken whole.
    return unlabelled or [{"segment": [0, video["duration"]]}]
