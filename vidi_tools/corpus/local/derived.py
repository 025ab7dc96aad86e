"""The one place that knows where a clip's file, and all that is derived from it, can be.

No cache or table has to be listed here, since each is found by where it lies and how it is keyed:

- A media file lies under clips/, and its name starts with its media key.
- An entry under .vidi/cache/ is *stale* unless its name starts with the content key of a file that
  stays, or with the key of a source that stays and a dash. So a cache that is keyed in any other
  way is emptied, not overlooked.
- A row of vidi.db's local state, or of .vidi/clips.db, is keyed by a media key, a file's name or a
  source.
"""

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Set
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus.local.clip_database import clip_database
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER
from vidi_tools.corpus.local.content import content_key, content_keys
from vidi_tools.corpus.local.settings import local_folders
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.corpus.store.database import sql_in
from vidi_tools.corpus.store.layout import CACHES
from vidi_tools.records.videos import is_local, local_video, short_name

CHANGED_FOLDER = "changed"  # in clips/, for files that someone had put in a clip's place
UNDO_FOLDER = ".undo"  # in clips/, for the files that a review has replaced

_MEDIA_KEY_LENGTH = 16
_MEDIA_FILE = re.compile(r"(?P<key>c[0-9a-f]{15})(-[0-9a-f]{24})?\.\w+")
_UNFINISHED_FILE = re.compile(r"\.[0-9a-f]{32}\.part")  # as `atomic_file` names it
_CACHE_ENTRY = re.compile(r"(?P<content>[0-9a-f]{24})(?![0-9a-f])|(?P<source>[0-9a-f]{16})-")
# The methods whose caches hold nothing of any footage.
_NOT_OF_FOOTAGE = re.compile(r"(texts|file-hashes)-v\d")


class MediaFile(NamedTuple):
    """A file under clips/ that is named as vidi names them."""

    media_key: str  # "" for one that a killed run left unfinished
    path: Path


def media_files(corpus: Corpus) -> list[MediaFile]:
    """Return the media files under clips/. A user's own original is never among them."""
    top = corpus.root / CLIPS_FOLDER
    files = []
    for folder in filter(Path.is_dir, [top, top / CHANGED_FOLDER, top / UNDO_FOLDER]):
        originals = _originals_in(corpus, folder)
        for entry in os.scandir(folder):
            if entry.name in originals or entry.is_dir():
                continue
            if match := _MEDIA_FILE.fullmatch(entry.name):
                files.append(MediaFile(match["key"], folder / entry.name))
            elif _UNFINISHED_FILE.fullmatch(entry.name):
                files.append(MediaFile("", folder / entry.name))
    return files


def _originals_in(corpus: Corpus, folder: Path) -> set[str]:
    """Return the names of the local sources, withdrawn or not, that may lie in a folder."""
    if folder.resolve() not in {each.resolve() for each in local_folders(corpus.root)}:
        return set()
    names = {short_name(clip.video) for clip in corpus.clips() if is_local(clip.video)}
    is_withdrawn = corpus.withdrawals.covers
    return names | {
        path.name for path in folder.iterdir() if is_withdrawn(local_video(None, path.name))
    }


def stale_cache_entries(
    corpus: Corpus, staying: Iterable[MediaFile], withdrawn_sources: Container[str]
) -> list[Path]:
    """Return the cache entries of none of the `staying` files, and of no source that stays.

    `withdrawn_sources` has source keys.
    """
    stale = []
    by_content = []
    cuts = []  # the videos that are cut from a source into a cache, and have entries of their own
    for path in _cache_entries(corpus.root):
        match = _CACHE_ENTRY.match(path.name)
        if match and match["content"]:
            by_content.append((match["content"], path))
        elif not match or match["source"] in withdrawn_sources:
            stale.append(path)
        elif path.suffix == ".mp4":
            cuts.append(path)
    if not by_content:
        return stale
    top = corpus.root / CLIPS_FOLDER
    files = {path.name: path for _, path in staying if path.parent == top and path.is_file()}
    contents = {*content_keys(corpus, files).values(), *map(content_key, cuts)}
    return stale + [path for content, path in by_content if content not in contents]


def _cache_entries(root: Path) -> Iterator[Path]:
    for top in (root / CACHES).glob("*"):
        if not top.is_dir():
            yield top
        elif not _NOT_OF_FOOTAGE.match(top.name):
            for folder, _, names in top.walk():
                yield from (folder / name for name in names)


def forget_media(corpus: Corpus, media_keys: Set[str], is_gone: Callable[[str], bool]) -> None:
    """Delete what both databases say of some media keys, and of the sources that are gone."""

    def is_doomed(key: str) -> bool:
        source = key.partition(" cookies=")[0]  # A refusal has the access profile after it.
        return key[:_MEDIA_KEY_LENGTH] in media_keys or is_gone(source)

    for table in corpus.index.state_tables():
        doomed = filter(is_doomed, corpus.index.distinct(table))
        corpus.index.set_state(table, dict.fromkeys(doomed))
    named = sql_in(f"substr(name, 1, {_MEDIA_KEY_LENGTH})", list(media_keys))
    with clip_database(corpus.root) as database:
        database.execute("PRAGMA secure_delete = ON")
        tables = database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        for (table,) in tables:
            database.execute(f"DELETE FROM {table} WHERE {named.sql}", named.parameters)
