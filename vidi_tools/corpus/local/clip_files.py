"""The media under clips/: which clips are on disk, and why others are not."""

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
    """The name of a clip's file."""
    return clip.media_key + (image_suffix(clip.video) if clip.start is None else ".mp4")


def files_on_disk(corpus: Corpus, clips: Iterable[Clip]) -> dict[str, Path]:
    """The file of each clip that is there and whole, by clip id."""
    if not (folder := corpus.root / CLIPS_FOLDER).is_dir():
        return {}
    names = {clip.id: (clip_file_name(clip), clip) for clip in clips}
    sizes = corpus.index.state("downloads", keys_or_all([name for name, _ in names.values()]))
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


def fetch_failures(corpus: Corpus, clips: Iterable[Clip]) -> dict[str, str]:
    """Why each of these clips could not be fetched, for those that have a reason, by clip id."""
    clips, local = list(clips), corpus.index.state("failures")
    sources = corpus.sources(keys_or_all([clip.video for clip in clips]))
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
