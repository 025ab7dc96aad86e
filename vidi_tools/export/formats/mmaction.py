"""The `mmaction` format: the annotation lists of MMAction2's `VideoDataset`."""

from collections.abc import Mapping
from itertools import chain

from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.export.bundle import Bundle
from vidi_tools.records.clips import Clip

_MEDIA_FOLDER = "videos"


def add_files(bundle: Bundle) -> None:
    """Add classes.txt, the media, and for each part PART.txt and the clips' records."""
    classes = bundle.classes
    class_indices = {label: index for index, label in enumerate(classes)}
    bundle.files["classes.txt"] = "".join(f"{label}\n" for label in classes).encode()

    clips_by_part = bundle.take_clips_by_part()
    for part, clips in clips_by_part.items():
        lines = [_annotation_line(clip, class_indices) for clip in clips]
        bundle.files[f"{part}.txt"] = "".join(lines).encode()
        bundle.files[f"{part}.jsonl"] = bundle.clip_index(clips, file_key="file")
        bundle.add_media(clips, _MEDIA_FOLDER)

    exported = chain.from_iterable(clips_by_part.values())
    if any(len(clip.labels) > 1 for clip in exported):
        bundle.notes.append(
            f"Some clips have several labels: set multi_class=True and num_classes={len(classes)}."
        )


def _annotation_line(clip: Clip, class_indices: Mapping[str, int]) -> str:
    """Return a line with a clip's path and the index of each of its labels."""
    indices = " ".join(str(class_indices[label]) for label in clip.labels)
    return f"{_MEDIA_FOLDER}/{clip_file_name(clip)} {indices}\n"
