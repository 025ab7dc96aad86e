"""Run an export: load the split, let a format choose the files, and write them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.local.exports import remembering_export
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.corpus.splits.loading import NO_CLIPS, LoadedSplit, load_split
from vidi_tools.corpus.splits.parts import missing_split_error, stored_parts
from vidi_tools.corpus.splits.settings import DEFAULT_SPLIT, has_split
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.export.bundle import Bundle
from vidi_tools.export.formats import (
    cvat,
    fiftyone,
    kinetics,
    label_studio,
    mmaction,
    stac,
    table,
    videofolder,
    vidi,
    webdataset,
)
from vidi_tools.export.writing import write_folder
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Status

MISSING_FILE = "missing.txt"  # lists what an export lacks, and why
_TASK_STATUSES: tuple[Status, ...] = ("proposed", "accepted")


@dataclass(frozen=True)
class Format:
    """An export format: the function that lists its files, and the kind of thing that it holds."""

    add_files: Callable[[Bundle], None]
    unit: Literal["clip", "sequence"] = "clip"
    is_for_labelling: bool = False  # Its clips are to be corrected, and not to be trained on.


FORMATS = {
    "videofolder": Format(videofolder.add_files),
    "webdataset": Format(webdataset.add_files),
    "kinetics": Format(kinetics.add_files),
    "mmaction": Format(mmaction.add_files),
    "fiftyone": Format(fiftyone.add_files),
    "vidi": Format(vidi.add_files),
    "stac": Format(stac.add_files, unit="sequence"),
    "table": Format(table.add_files, is_for_labelling=True),
    "labelstudio": Format(label_studio.add_files, is_for_labelling=True),
    "cvat": Format(cvat.add_files, is_for_labelling=True),
}


@dataclass(frozen=True)
class ExportResult:
    """What an export holds, and what it lacks."""

    count: int  # of the clips, or for `stac` the sequences
    lacking: dict[str, str]  # by id, the reason why a clip or sequence, or its media, is missing
    notes: list[str]  # what the user should know about this export


def write_export(
    corpus: Corpus,
    format: str,
    folder: Path | str,
    *,
    media: bool,
    split: str,
    statuses: Sequence[Status],
    compare_footage: Callable[[], None],
    progress: Progress,
) -> ExportResult:
    """Write the accepted clips, or the satellite sequences, to `folder` in one of `FORMATS`.

    `compare_footage` brings the pairs of copies up to date. It is called before a split of clips
    is trusted. A format for labelling takes the clips with `statuses`, and trusts no split.
    """
    if format not in FORMATS:
        raise UsageError(f"there is no format {format!r}. Use one of: {', '.join(FORMATS)}.")
    folder = Path(folder).resolve()
    if folder == corpus.root or folder.is_relative_to(corpus.root / "annotations"):
        raise UsageError("an export needs a folder of its own, outside annotations/.")

    if FORMATS[format].is_for_labelling:
        clip_split = _clips_to_label(corpus, split, statuses or _TASK_STATUSES)
    elif statuses:
        raise UsageError(f"{format} holds accepted clips only. Leave out --status.")
    elif FORMATS[format].unit == "clip":
        is_split = has_split(corpus, split)
        if is_split:
            compare_footage()
        clip_split = load_split(corpus, split, needs_split=False, was_just_compared=is_split)
    else:
        clip_split = NO_CLIPS
    bundle = Bundle(corpus, split_name=split, split=clip_split, with_media=media)
    FORMATS[format].add_files(bundle)

    if not bundle.count:
        hint = "Run `vidi fetch`, or give --no-media." if bundle.missing else "See `vidi status`."
        raise VidiError(f"there is nothing that {format} can hold. {hint}")
    if leaking := clip_split.leaking_groups:
        bundle.notes.append(
            f"This split is by clip, and has {leaking:,} videos in more than one part."
        )
    if clip_split.evidence.not_compared:
        bundle.notes.append(f"The split was checked {clip_split.evidence.describe()}.")
    if bundle.missing:
        lines = [f"{item_id} {reason}\n" for item_id, reason in bundle.missing.items()]
        bundle.files[MISSING_FILE] = "".join(lines).encode()
    with remembering_export(corpus.root, folder, bundle.videos):
        write_folder(folder, bundle.files, progress)
    return ExportResult(count=bundle.count, lacking=bundle.missing, notes=bundle.notes)


def _clips_to_label(corpus: Corpus, split: str, statuses: Sequence[Status]) -> LoadedSplit:
    """Return the clips with these statuses, and any parts that they have, leaking or not."""
    if split != DEFAULT_SPLIT and not has_split(corpus, split):
        raise missing_split_error(split)
    clips = sorted(Filter(statuses=statuses).select(corpus), key=lambda clip: clip.sort_key)
    parts = stored_parts(corpus, clips, split)
    return replace(NO_CLIPS, clips=clips, parts=parts, files=files_on_disk(corpus, clips))
