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
from vidi_tools.corpus.splits.parts import missing_split_error, stored_parts, withdrawn_from
from vidi_tools.corpus.splits.settings import DEFAULT_SPLIT, has_split
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.export.bundle import Bundle
from vidi_tools.export.companions import add_credits, add_gitignores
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
from vidi_tools.export.identity import Identity, identify
from vidi_tools.export.release import add_release
from vidi_tools.export.writing import FolderWriter, locked_folder
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Status
from vidi_tools.records.export_names import MISSING_FILE
from vidi_tools.records.splits import FrozenClip

_OTHER_LICENCE = "is not under a licence that was asked for"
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
    test_id: str | None = None  # of the split's whole test part, if it has one


def write_export(
    corpus: Corpus,
    format: str,
    folder: Path | str,
    *,
    media: bool,
    link: bool,
    split: str,
    statuses: Sequence[Status],
    licences: Sequence[str],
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
    if licences and FORMATS[format].unit != "clip":
        raise UsageError(f"{format} holds no clips to choose by licence. Leave out --licence.")
    if link and not media:
        raise UsageError("--no-media leaves nothing to link. Leave out --link.")

    if FORMATS[format].is_for_labelling:
        clip_split = _clips_to_label(corpus, split, statuses or _TASK_STATUSES)
        accepted = Filter(statuses="accepted").select(corpus)
        withdrawn = withdrawn_from(split, corpus.rows(FrozenClip))
        identity = identify(accepted, stored_parts(corpus, accepted, split), withdrawn)
    elif statuses:
        raise UsageError(f"{format} holds accepted clips only. Leave out --status.")
    elif FORMATS[format].unit == "clip":
        is_split = has_split(corpus, split)
        if is_split:
            compare_footage()
        clip_split = load_split(corpus, split, needs_split=False, was_just_compared=is_split)
        identity = identify(clip_split.clips, clip_split.parts, clip_split.withdrawn)
    else:
        clip_split = NO_CLIPS
        identity = Identity()
    bundle = Bundle(corpus, split_name=split, split=clip_split, with_media=media, identity=identity)
    if licences:
        _keep_licensed(bundle, licences)
    if not FORMATS[format].is_for_labelling:
        add_release(bundle)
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
    if bundle.missing_test_clips and not statuses:
        bundle.notes.append(
            f"This export lacks {bundle.missing_test_clips:,} of the {len(identity.test_clips):,} "
            f"clips of the test set {identity.test_id}."
        )
    if media:
        add_credits(bundle)
        add_gitignores(bundle)
    _write(bundle, format, folder, link=link, progress=progress)
    return ExportResult(bundle.count, bundle.missing, bundle.notes, bundle.identity.test_id)


def _keep_licensed(bundle: Bundle, licences: Sequence[str]) -> None:
    """Leave out of a bundle the clips whose source has none of these licences."""
    licensed = {clip.id for clip in Filter(licences=licences).select(bundle.corpus)}
    clips = [clip for clip in bundle.split.clips if clip.id in licensed]
    if not clips:
        raise VidiError("no clip to export has such a licence. See `vidi list --json`.")
    others = (clip for clip in bundle.split.clips if clip.id not in licensed)
    bundle.missing |= {clip.id: _OTHER_LICENCE for clip in others}
    bundle.split = replace(bundle.split, clips=clips)


def _write(bundle: Bundle, format: str, folder: Path, *, link: bool, progress: Progress) -> None:
    facts = {
        "format": format,
        "split": bundle.split_name,
        "version": bundle.version,
        "test_id": bundle.identity.test_id,
        "missing_test_clips": bundle.missing_test_clips,
    }
    with locked_folder(folder, progress):
        writer = FolderWriter(folder, bundle.files, link=link)
        root = bundle.corpus.root
        with remembering_export(root, folder, bundle.videos, leaves_files=bool(writer.edited)):
            writer.write(facts, progress)


def _clips_to_label(corpus: Corpus, split: str, statuses: Sequence[Status]) -> LoadedSplit:
    """Return the clips with these statuses, and any parts that they have, leaking or not."""
    if split != DEFAULT_SPLIT and not has_split(corpus, split):
        raise missing_split_error(split)
    clips = sorted(Filter(statuses=statuses).select(corpus), key=lambda clip: clip.sort_key)
    parts = stored_parts(corpus, clips, split)
    return replace(NO_CLIPS, clips=clips, parts=parts, files=files_on_disk(corpus, clips))
