"""Load the clips of a split as examples."""

from collections import Counter
from pathlib import Path

from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.data.folds import resolve_folds
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.content import content_keys
from vidi_tools.corpus.splits.loading import load_split
from vidi_tools.errors import VidiError


def load_clips(
    corpus: Corpus, split_name: str, fold: int | None, *, needs_media: bool = True
) -> ClipData:
    """Return the clips of a split that are on disk. Raise VidiError if no test clip is.

    Without `needs_media` it returns every clip, and one that is not on disk has no content key.
    """
    split = load_split(corpus, split_name)
    part_of_clip = resolve_folds(split.parts, fold)
    clips = [clip for clip in split.clips if clip.id in part_of_clip]
    files = {clip.id: split.files[clip.id] for clip in clips if clip.id in split.files}
    contents = content_keys(corpus, files)
    group_of_video = split.groups
    text_of_video = {
        video: f"{source.title} {source.description}".strip()
        for video, source in corpus.sources().items()
    }

    parts: dict[str, list[Example]] = {"train": [], "val": [], "test": []}
    for clip in clips:
        if needs_media and clip.id not in files:
            continue
        example = Example(
            id=clip.id,
            media_key=clip.media_key,
            path=files.get(clip.id, Path()),
            content=contents.get(clip.id, ""),
            labels=clip.labels,
            group=group_of_video[clip.video],
            lang=clip.lang or "und",
            is_image=clip.start is None,
            video=clip.video,
            text=text_of_video.get(clip.video, ""),
            original_labels=clip.labels,
        )
        parts[part_of_clip[clip.id]].append(example)
    if "test" not in part_of_clip.values():
        raise VidiError(
            f"the split {split_name!r} has no test clip. Make one with `vidi split --name`."
        )
    if not parts["test"]:
        raise VidiError(
            f"no test clip of the split {split_name!r} is on disk. Run `vidi fetch` first."
        )

    training_groups = {
        group_of_video[clip.video] for clip in clips if part_of_clip[clip.id] == "train"
    }
    leaked_count = sum(example.group in training_groups for example in parts["test"])
    clips_per_part = Counter(part_of_clip.values())
    return ClipData(
        parts=parts,
        expected_counts={part: clips_per_part[part] for part in parts},
        classes=sorted({label for clip in clips for label in clip.labels}),
        leak_percent=100 * leaked_count / len(parts["test"]),
        group_of_video=group_of_video,
        withdrawn=tuple(row for row in split.withdrawn if row.part in ("test", f"fold{fold}")),
    )
