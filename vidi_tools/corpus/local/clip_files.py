"""Find which clips have their media under clips/, and why others could not be fetched."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.corpus.store.database import keys_or_all
from vidi_tools.fileio.mp4 import is_whole_mp4
from vidi_tools.records.clips import Clip, Span
from vidi_tools.records.videos import image_suffix

CLIPS_FOLDER = "clips"


def clip_file_name(clip: Span) -> str:
    """Return the name that a clip's media file has in the clips/ folder."""
    is_image = clip.start is None
    return clip.media_key + (image_suffix(clip.video) if is_image else ".mp4")


def files_on_disk(corpus: Corpus, clips: Iterable[Clip]) -> dict[str, Path]:
    """Return the path of each clip's media file, by clip id, for the files that are complete.

    A file is trusted if it has the size that vidi.db recorded for it. Any other file, such as one
    that was copied in, is inspected, and its size is recorded if it is complete.
    """
    folder = corpus.root / CLIPS_FOLDER
    if not folder.is_dir():
        return {}
    clips = list(clips)
    names = [clip_file_name(clip) for clip in clips]
    recorded_sizes = corpus.index.state("downloads", keys_or_all(names))
    files = {}
    new_sizes = {}
    for clip, name in zip(clips, names, strict=True):
        size = _file_size(f"{folder}/{name}")
        if size is None:
            continue
        path = folder / name
        recorded_size = recorded_sizes.get(name)
        if size != recorded_size:
            if not _looks_complete(clip, path, size, recorded_size):
                continue
            new_sizes[name] = size
        files[clip.id] = path
    corpus.index.set_state("downloads", new_sizes)
    return files


def _file_size(path: str) -> int | None:
    """Return the size in bytes of a regular file, or None if there is none at `path`."""
    try:
        status = os.stat(path)  # noqa: PTH116 - quicker than a `Path` for each of a million clips
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def _looks_complete(clip: Clip, path: Path, size: int, recorded_size: int | None) -> bool:
    """Return whether a file that is unknown to vidi.db, or has changed size, can be used."""
    if clip.start is not None:
        return is_whole_mp4(path)
    # An image's structure is not checked, so one whose size has changed counts as damaged.
    return recorded_size is None and size > 0


def fetch_failures(corpus: Corpus, clips: Iterable[Clip]) -> dict[str, str]:
    """Return why each clip could not be fetched, by clip id, for the clips with a known reason.

    A reason from sources.csv (gone, or too short) wins over one recorded on this machine.
    """
    clips = list(clips)
    local_failures = corpus.index.state("failures")
    sources = corpus.sources(keys_or_all([clip.video for clip in clips]))
    reasons = {}
    for clip in clips:
        source = sources.get(clip.video)
        if source and source.gone:
            reasons[clip.id] = source.gone
        elif source and source.is_short_for(clip):
            reasons[clip.id] = "short"
        elif local_failures:  # Skip hashing the media key when nothing has failed.
            reason = local_failures.get(clip.media_key)
            if reason:
                reasons[clip.id] = reason
    return reasons
