"""Tell which clip each media file of a `vidi export` holds, where its name is not the corpus's.

Such a file starts at its clip's first frame, and not at the time in its name. It therefore serves
that one clip, as it is, and no other.
"""

import csv
import json
import re
import shutil
import tarfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import derive_id, parse_text
from vidi_tools.records.export_names import (
    EXPORTED_STEM,
    MANIFEST_FILE,
    MEDIA_KEY,
    MISSING_FILE,
    has_fractional_time,
    safe_file_name,
    whole_second_stem,
)
from vidi_tools.records.times import parse_time
from vidi_tools.records.videos import MEDIA_SUFFIXES, parse_video, youtube_id

_SHARD_NAME = re.compile(r".+-\d{6}\.tar")
_MAX_RECORD_BYTES = 2**20


@dataclass(frozen=True)
class ExportedFile:
    """Another corpus's file of a clip: a file of its own, or a member of a shard."""

    path: Path
    media_key: str | None  # None if the export does not tell which of several clips this is
    member: tarfile.TarInfo | None = None
    times: tuple[float | None, float | None] | None = None  # the start and end, if they are listed

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.member.name).suffix if self.member else self.path.suffix

    def on_disk(self, scratch: Path) -> Path:
        """Return the file's path. A member of a shard is first copied into the folder `scratch`."""
        if self.member is None:
            return self.path
        target = scratch / f"{self.media_key}{self.suffix}"
        with tarfile.open(self.path, "r:") as shard, target.open("wb") as file:
            content = shard.extractfile(self.member)
            assert content, "only regular files are listed"
            shutil.copyfileobj(content, file)
        return target


def find_exported(paths: Iterable[Path]) -> Iterator[ExportedFile]:
    """Yield those of the files, and of the members of the shards among them, that are exported."""
    paths = list(paths)
    records = {path for path in paths if path.suffix == ".json"}
    lists_of = cache(_ClipLists)
    for path in paths:
        if _SHARD_NAME.fullmatch(path.name):
            yield from _members_of(path)
        elif path.suffix.lower() not in MEDIA_SUFFIXES:
            continue
        elif match := EXPORTED_STEM.fullmatch(path.stem):
            if match["media_key"]:
                yield ExportedFile(path, match["media_key"])
            # The file lies in EXPORT/PART/CLASS/ or in EXPORT/videos/CLASS/.
            elif listed := lists_of(path.parent.parent.parent).identify(path):
                yield listed
        elif records and (record := path.with_suffix(".json")) in records:  # an unpacked shard
            with record.open("rb") as file:
                if media_key := _media_key_of(file.read(_MAX_RECORD_BYTES)):
                    yield ExportedFile(path, media_key)


def _members_of(path: Path) -> Iterator[ExportedFile]:
    """Yield the media in a shard, as far as it can be read. Each follows its own JSON record."""
    key_by_stem: dict[str, str | None] = {}
    with suppress(tarfile.TarError), tarfile.open(path, "r:") as shard:
        for member in filter(tarfile.TarInfo.isfile, shard):
            name = PurePosixPath(member.name)
            if name.suffix == ".json" and (record := shard.extractfile(member)):
                key_by_stem[name.stem] = _media_key_of(record.read(_MAX_RECORD_BYTES))
            elif name.suffix in MEDIA_SUFFIXES and (media_key := key_by_stem.get(name.stem)):
                yield ExportedFile(path, media_key, member)


def _media_key_of(text: bytes) -> str | None:
    """Return the media key of the clip in a JSON record, or None if the text is no such record.

    The record's id will not do, because a retimed clip keeps the id of its old span.
    """
    try:
        record = json.loads(text)
        if not {"id", "youtube_id", "group"} <= set(record):
            return None
        if record["start"] == record["end"] == 0:
            return derive_id(record["source"], None, None)
        return derive_id(record["source"], float(record["start"]), float(record["end"]))
    except ValueError, LookupError, TypeError, OverflowError, RecursionError:
        return None


class _ListedClip(NamedTuple):
    """A clip, as a row of an export's list gives it."""

    media_key: str
    start: float | None
    end: float | None
    is_as_published: bool  # whole seconds of a YouTube video, as the published datasets have


class _ClipLists:
    """The CSV lists of a folder, if it is a `kinetics` or a `vidi` export."""

    def __init__(self, folder: Path) -> None:
        self._has_manifest = (folder / MANIFEST_FILE).exists()
        self._ids_without_media = _first_words(folder / MISSING_FILE)
        # By the name of a class's folder, and the stem of a file in it.
        self._clips: dict[tuple[str, str], set[_ListedClip]] = defaultdict(set)
        for path in (*folder.glob("*.csv"), *folder.glob("data/*.csv")):
            with suppress(OSError, csv.Error):
                self._read(path)

    def _read(self, path: Path) -> None:
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            rows = csv.DictReader(file, restval="")
            if not {"label", "youtube_id", "time_start", "time_end"} <= set(rows.fieldnames or []):
                return
            for row in rows:
                with suppress(InvalidError):
                    self._add(row)

    def _add(self, row: dict[str, str]) -> None:
        start = parse_time(row["time_start"])
        end = parse_time(row["time_end"])
        short_id = row["youtube_id"]
        source = row.get("video") or short_id
        if re.fullmatch(MEDIA_KEY, source):
            # Early `kinetics` lists have only the clip's id. It is the key, unless the clip was
            # retimed, and then the listed times are not those of the clip with that key.
            clip = _ListedClip(source, start, end, is_as_published=False)
        else:
            video = parse_video(source)
            is_as_published = bool(youtube_id(video)) and not has_fractional_time(start, end)
            clip = _ListedClip(derive_id(video, start, end), start, end, is_as_published)
            if not row.get("video"):
                short_id = youtube_id(video) or clip.media_key
        stem = whole_second_stem(short_id, start, end)
        self._clips[safe_file_name(parse_text(row["label"])), stem].add(clip)

    def identify(self, path: Path) -> ExportedFile | None:
        """Return the clip that a file named ID_START_END holds, or None if no list has it."""
        listed = self._clips.get((path.parent.name, path.stem))
        if not listed:
            return None
        # The download scripts of VIDI and Kinetics leave the same layout, but with no manifest.
        if not self._has_manifest and all(clip.is_as_published for clip in listed):
            return None
        # Several clips can share their whole seconds. All but one then have their key in the name.
        candidates = [
            clip
            for clip in listed
            if clip.media_key not in self._ids_without_media
            and not path.with_stem(f"{path.stem}_{clip.media_key}").exists()
        ]
        if len(candidates) != 1:
            return ExportedFile(path, media_key=None)
        [clip] = candidates
        return ExportedFile(path, clip.media_key, times=(clip.start, clip.end))


def _first_words(path: Path) -> set[str]:
    """Return the first word of each line of a text file, or nothing if there is no such file."""
    if not path.is_file():
        return set()
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    return {line.partition(" ")[0] for line in lines}
