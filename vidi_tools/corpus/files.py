"""The media under clips/: which clips are on disk, and why others are not."""

import os
import stat
import struct
from collections.abc import Iterable
from pathlib import Path

from vidi_tools.corpus.database import few
from vidi_tools.corpus.store import Corpus
from vidi_tools.records.rows import Clip, Span
from vidi_tools.records.videos import image_suffix

MEDIA = "clips"


def media_name(clip: Span) -> str:
    """The name of a clip's file."""
    return clip.media_key + (image_suffix(clip.video) if clip.start is None else ".mp4")


def on_disk(corpus: Corpus, clips: Iterable[Clip]) -> dict[str, Path]:
    """The file of each clip that is there and whole, by clip id."""
    if not (folder := corpus.root / MEDIA).is_dir():
        return {}
    names = {clip.id: (media_name(clip), clip) for clip in clips}
    sizes = corpus.index.state("downloads", few([name for name, _ in names.values()]))
    files, adopted = {}, {}
    for name, clip in names.values():
        try:
            status = os.stat(f"{folder}/{name}")  # noqa: PTH116 - quicker
        except OSError:
            continue
        if not stat.S_ISREG(status.st_mode):
            continue
        path, size = folder / name, status.st_size
        if sizes.get(name) != size:
            # Unknown to the database, or changed since: only its structure can vouch for it.
            whole = is_whole_mp4(path) if clip.start is not None else name not in sizes and size > 0
            if not whole:
                continue
            adopted[name] = size
        files[clip.id] = path
    corpus.index.set_state("downloads", adopted)
    return files


def is_whole_mp4(path: Path) -> bool:
    """Whether the file's boxes fill it exactly, which a truncated file's never do."""
    size, position, kinds = path.stat().st_size, 0, set()
    with path.open("rb") as file:
        while position + 8 <= size:
            file.seek(position)
            length, kind, long_length = struct.unpack(">I4sQ", file.read(16).ljust(16, b"\0"))
            length = long_length if length == 1 else length
            if length < 8:
                return False
            kinds.add(kind)
            position += length
    return position == size and {b"moov", b"mdat"} <= kinds


def failures(corpus: Corpus, clips: Iterable[Clip]) -> dict[str, str]:
    """Why each of these clips could not be fetched, for those that have a reason, by clip id."""
    clips, local = list(clips), corpus.index.state("failures")
    sources = corpus.sources(few([clip.video for clip in clips]))
    reasons = {}
    for clip in clips:
        source = sources.get(clip.video)
        if source and source.gone:
            reasons[clip.id] = source.gone
        elif source and source.is_short_for(clip):
            reasons[clip.id] = "short"
        elif local and (reason := local.get(clip.media_key)):
            reasons[clip.id] = reason
    return reasons
