"""Find the files that no clip needs, and hold back those that could not be made again."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, files_on_disk
from vidi_tools.corpus.local.derived import (
    CHANGED_FOLDER,
    UNDO_FOLDER,
    MediaFile,
    forget_media,
    media_files,
    stale_cache_entries,
)
from vidi_tools.corpus.local.old_cuts import old_cuts
from vidi_tools.corpus.local.origins import origins
from vidi_tools.corpus.local.receipts import file_states, load_receipts
from vidi_tools.corpus.local.settings import local_folders
from vidi_tools.corpus.store.layout import CACHES
from vidi_tools.errors import UsageError
from vidi_tools.records.clips import Clip
from vidi_tools.records.source_keys import source_key
from vidi_tools.records.splits import FrozenClip
from vidi_tools.records.videos import is_local, short_name
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.local import LocalFiles
from vidi_tools.withdraw.branches import branches_needing
from vidi_tools.withdraw.traces import delete_files, total_bytes

Risk = Literal["only-copy", "branch", "shared", "foreign"]
RISKS: tuple[Risk, ...] = get_args(Risk)


@dataclass(frozen=True)
class UnneededFile:
    """A file under clips/ that no clip needs."""

    path: Path
    bytes: int
    why: str  # such as `its clip is rejected`
    risks: dict[Risk, str]  # what speaks against deleting it


@dataclass(frozen=True)
class PrunePlan:
    """What `prune` deletes, and what it holds back."""

    files: list[UnneededFile]
    held_back: list[UnneededFile]  # Each has a risk that was not accepted.
    cache_entries: list[Path]
    cache_bytes: int

    @property
    def bytes(self) -> int:
        """The size of all that is deleted."""
        return self.cache_bytes + sum(file.bytes for file in self.files)


def plan_prune(corpus: Corpus, also: Collection[Risk] = ()) -> PrunePlan:
    """Return the files that no clip needs. One with a risk is held back unless `also` names it.

    The risks are `only-copy` (its video is gone), `branch` (another git branch has its clip),
    `shared` (clips/ is a link, so another corpus may use it) and `foreign` (vidi did not make it).
    """
    if unknown := set(also).difference(RISKS):
        raise UsageError(f"{min(unknown)!r} is no risk. Use one of: {', '.join(RISKS)}.")
    all_files = media_files(corpus)
    clips = corpus.clips()
    needed = _needed_keys(corpus, clips)
    candidates = [file for file in all_files if not _is_needed(file, needed)]
    judge = _Judge(corpus, clips, candidates)
    unneeded = [judge.describe(file) for file in sorted(candidates)]
    files = [file for file in unneeded if file.risks.keys() <= set(also)]
    doomed = {file.path for file in files}
    staying = [file for file in all_files if file.path not in doomed]
    entries = stale_cache_entries(corpus, staying, corpus.withdrawals.source_keys)
    # A file outside the methods' folders, such as the classes' prototypes, serves all clips.
    entries = [path for path in entries if path.parent != corpus.root / CACHES]
    held_back = [file for file in unneeded if file.path not in doomed]
    return PrunePlan(files, held_back, entries, total_bytes(entries))


def carry_out(corpus: Corpus, plan: PrunePlan) -> PrunePlan:
    """Delete what a plan shows, unless a clip has come to need it, and return what was deleted."""
    with corpus.index.locked():  # No clip may be accepted or retimed in the meantime.
        needed = _needed_keys(corpus, corpus.clips())
        all_files = media_files(corpus)
        unneeded = {file.path for file in all_files if not _is_needed(file, needed)}
        files = [file for file in plan.files if file.path in unneeded]
        doomed = {file.path for file in files}
        delete_files([*doomed, *plan.cache_entries])
        freed_keys = {key for key, path in all_files if path in doomed}
        freed_keys -= {key for key, path in all_files if path not in doomed}
        forget_media(corpus, freed_keys - needed, is_gone=lambda _: False)
    return PrunePlan(files, plan.held_back, plan.cache_entries, plan.cache_bytes)


def _needed_keys(corpus: Corpus, clips: list[Clip]) -> set[str]:
    """Return the media keys of the clips in use and of the frozen ones, and those of old cuts."""
    in_use = [clip for clip in clips if clip.status != "rejected"]
    keys = {clip.media_key for clip in in_use}
    keys |= {row.media_key for row in corpus.rows(FrozenClip) if not row.withdrawn}
    # An old cut is all that there is of a clip until its new file is whole.
    cuts = old_cuts(corpus.root)
    retimed = corpus.rows(Clip, list(cuts.values()))
    waiting = {clip.id for clip in retimed if clip.status != "rejected"}
    waiting -= files_on_disk(corpus, retimed).keys()
    return keys | {Path(name).stem for name, clip_id in cuts.items() if clip_id in waiting}


def _is_needed(file: MediaFile, needed_keys: Collection[str]) -> bool:
    folder = file.path.parent.name
    if folder == UNDO_FOLDER:
        return True  # A review may be running, and clears this folder itself.
    return folder != CHANGED_FOLDER and file.media_key in needed_keys


class _Judge:
    """Says why some files are not needed, and what speaks against deleting each."""

    def __init__(self, corpus: Corpus, clips: list[Clip], files: list[MediaFile]) -> None:
        self._corpus = corpus
        self._clips = clips
        keys = {file.media_key for file in files}
        self._rejected = {key: clip for clip in clips if (key := clip.media_key) in keys}
        self._retimed = {clip.id: clip for clip in clips if clip.id in keys}
        self._origins = origins(corpus.root)
        self._sources = corpus.sources()
        self._branches = branches_needing(corpus.root, keys)
        self._local_files = LocalFiles(local_folders(corpus.root))
        paths = {path.name: path for _, path in files if path.is_file()}
        made_here = {*load_receipts(corpus.root, paths.values()), *corpus.index.state("downloads")}
        self._made_here = made_here - file_states(corpus.root, paths).changed.keys()

    def describe(self, file: MediaFile) -> UnneededFile:
        path = file.path
        size = total_bytes([path])
        if not file.media_key:
            return UnneededFile(path, size, "a killed run left it unfinished", risks={})
        if path.parent.name == CHANGED_FOLDER:
            why = "it was in a clip's place"
            return UnneededFile(path, size, why, {"foreign": "it may be someone's work"})
        risks: dict[Risk, str] = {}
        if loss := self._why_only_copy(file.media_key):
            risks["only-copy"] = loss
        if branches := self._branches.get(file.media_key):
            risks["branch"] = f"it is used on {', '.join(branches)}"
        if (self._corpus.root / CLIPS_FOLDER).is_symlink():
            risks["shared"] = "clips/ is a link, so another corpus may use it"
        if path.name not in self._made_here:
            risks["foreign"] = "this corpus did not make it"
        why = "its clip is rejected" if file.media_key in self._rejected else "no clip has its span"
        return UnneededFile(path, size, why, risks)

    def _why_only_copy(self, media_key: str) -> str | None:
        """Return why a file could not be fetched again, or None if nothing says so."""
        clip = self._rejected.get(media_key) or self._retimed.get(media_key)
        video = clip.video if clip else self._videos_by_key.get(self._origins.get(media_key, ""))
        if video:
            return self._why_lost(video)
        if self._has_lost_sources:
            return "its video is not known, and may be one that is gone"
        return None

    def _why_lost(self, video: str) -> str | None:
        source = self._sources.get(video)
        if source and source.gone:
            return f"{short_name(video)} is gone ({source.gone})"
        try:
            if is_local(video):
                self._local_files.find(video)
        except SourceError:
            return f"the original {short_name(video)} is not on this machine"
        return None

    @cached_property
    def _videos_by_key(self) -> dict[str, str]:
        videos = {*self._sources, *(clip.video for clip in self._clips)}
        return {source_key(video): video for video in videos}

    @cached_property
    def _has_lost_sources(self) -> bool:
        """Whether any source is gone, or may be: a local one may have left no row."""
        has_gone = any(source.gone for source in self._sources.values())
        return has_gone or bool(local_folders(self._corpus.root))
