"""Derive an array from each of some files, once for each content."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import NDArray

from vidi_tools import jobs
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.corpus.local.content import content_key
from vidi_tools.errors import VidiError


class KeyedFile(NamedTuple):
    """A file, and its content key."""

    content: str
    path: Path


def fill_cache(
    cache: Cache,
    files: Iterable[KeyedFile],
    derive: Callable[[Path], NDArray[Any]],
    progress: jobs.Progress,
    title: str,
) -> int:
    """Store `derive(path)` under each content key that the cache lacks. Return the bytes added.

    `derive` may be sent to Ray. `title` names the work on the progress bar.
    """

    def derive_and_store(file: KeyedFile) -> int:
        array = derive(file.path)
        # Filling a cache can take hours, and the keys are from before it began.
        if content_key(file.path) != file.content:
            raise VidiError(f"{file.path} changed while vidi was at work. Run the command again.")
        cache.save(file.content, array)
        return array.nbytes

    cached_keys = cache.stored_keys()
    uncached = {file.content: file for file in files if file.content not in cached_keys}
    return sum(jobs.map_on_engine(derive_and_store, list(uncached.values()), progress, title))
