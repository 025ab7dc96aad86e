"""The `fiftyone` format: a `FiftyOneTemporalDetectionDataset` in a folder for each part."""

from collections.abc import Mapping
from typing import TypedDict

from vidi_tools.export.bundle import Bundle, duration_seconds, json_line
from vidi_tools.records.clips import Clip


class _Detection(TypedDict):
    """One label over a span of a video file."""

    label: int  # an index into the dataset's classes
    timestamps: list[float]  # the start and the end, in seconds


def add_files(bundle: Bundle) -> None:
    """Add PART/labels.json, the clips' records in PART/clips.jsonl, and the media in PART/data/."""
    classes = bundle.classes
    class_indices = {label: index for index, label in enumerate(classes)}
    for part, clips in bundle.take_clips_by_part().items():
        # FiftyOne matches labels to a video by the stem of its file name.
        labels = {clip.media_key: _detections(clip, class_indices) for clip in clips}
        bundle.files[f"{part}/labels.json"] = json_line({"classes": classes, "labels": labels})
        bundle.files[f"{part}/clips.jsonl"] = bundle.clip_index(clips, file_key="file")
        bundle.add_media(clips, f"{part}/data")


def _detections(clip: Clip, class_indices: Mapping[str, int]) -> list[_Detection]:
    """Return a detection for each label of a clip, which spans the clip's whole file."""
    whole_file = [0.0, round(duration_seconds(clip), 3)]
    return [_Detection(label=class_indices[label], timestamps=whole_file) for label in clip.labels]
