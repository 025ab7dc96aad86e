"""Export the accepted clips, or the satellite sequences."""

from dataclasses import dataclass
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits.selection import load_split
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.export import lists, shards, stac, videofolder
from vidi_tools.export.bundle import Bundle
from vidi_tools.export.writing import write_folder
from vidi_tools.jobs import Progress

_WRITERS = [
    videofolder.videofolder,
    shards.webdataset,
    lists.kinetics,
    lists.mmaction,
    lists.fiftyone,
    lists.vidi,
    stac.stac,
]
FORMATS = {writer.__name__: writer for writer in _WRITERS}
MISSING = "missing.txt"


@dataclass(frozen=True)
class ExportResult:
    """What an export holds, and what it could not."""

    count: int  # clips, or sequences
    lacking: dict[str, str]  # why, by id
    notes: list[str]


def export(
    corpus: Corpus,
    format: str,
    folder: Path | str,
    media: bool = True,
    split: str = "default",
    progress: Progress | None = None,
) -> ExportResult:
    """Write one of `FORMATS`. Media are hard-linked, or else copied."""
    if format not in FORMATS:
        raise UsageError(f"there is no format {format!r}. Use one of: {', '.join(FORMATS)}.")
    folder = Path(folder).resolve()
    if folder == corpus.root or folder.is_relative_to(corpus.root / "annotations"):
        raise UsageError("an export needs a folder of its own, outside annotations/.")
    bundle = Bundle(
        corpus,
        split,
        load_split(corpus, split if format != "stac" else "default", needs_split=False),
        media,
    )
    FORMATS[format](bundle)
    if not bundle.count:
        hint = "Run `vidi fetch`, or give --no-media." if bundle.lacking else "See `vidi status`."
        raise VidiError(f"there is nothing that {format} can hold. {hint}")
    if leaking := bundle.selection.leaking_groups:
        bundle.notes.append(
            f"This split is by clip, and has {leaking:,} videos in more than one part."
        )
    if bundle.lacking:
        bundle.files[MISSING] = "".join(
            f"{name} {why}\n" for name, why in bundle.lacking.items()
        ).encode()
    write_folder(folder, bundle.files, progress or Progress())
    return ExportResult(bundle.count, bundle.lacking, bundle.notes)
