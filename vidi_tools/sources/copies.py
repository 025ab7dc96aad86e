"""The provider behind `fetch --from`: a folder of copies that people pass around.

A *copy* is a file whose name says that it holds a whole source, an excerpt of one, or another
corpus's file of one clip. Exports hold the last kind. A name can be wrong, so each copy is checked
before it is used.
"""

import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.fileio.mp4 import is_whole_mp4
from vidi_tools.media.errors import MediaError
from vidi_tools.records.clips import Clip
from vidi_tools.records.sources import Source
from vidi_tools.records.videos import (
    MEDIA_SUFFIXES,
    VIDEO_SUFFIXES,
    YOUTUBE_ID,
    YOUTUBE_PREFIX,
    is_local,
    local_hash,
    parse_span_name,
    printable_name,
    short_name,
)
from vidi_tools.sources.exported import ExportedFile, find_exported
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.local import Namesakes, files_under
from vidi_tools.sources.provider import Candidate, Footage, OpenSource, Provider, TracksToCut

# ID, v_ID and youtube-dl's "title-ID"; or yt-dlp's "title [ID]".
_WHOLE_VIDEO_NAME = re.compile(
    rf"(?:v_|.*-)?(?P<bare>{YOUTUBE_ID.pattern})|.*\[(?P<bracketed>{YOUTUBE_ID.pattern})\]"
)
_DURATION_TOLERANCE_SECONDS = 2.0  # between a whole copy and the original


class _Span(NamedTuple):
    """A stretch of a source, in seconds."""

    start: float
    end: float

    def contains(self, other: _Span) -> bool:
        return self.start <= other.start < other.end <= self.end


@dataclass(frozen=True)
class _Copy:
    """A file, and the part of a source that its name says that it holds."""

    path: Path
    span: _Span | None = None  # None for the whole source
    is_clip_file: bool = False  # whether it is another corpus's file of this very clip


class Copies(Provider):
    """Opens sources of every kind from the copies at any depth under a folder."""

    def __init__(self, folder: Path, source_rows: Mapping[str, Source]) -> None:
        self._index = _CopyIndex(folder.resolve())
        self._source_rows = source_rows

    def handles(self, video: str) -> bool:
        return True

    def has_copy_of(self, clip: Clip) -> bool:
        """Return whether some file is named as if it held the clip. No file is read."""
        return bool(
            self._index.clip_files_of(clip)
            or self._index.namesakes_of(clip)
            or self._index.youtube_copies_of(clip)
        )

    def open(self, clips: Sequence[Clip], folder: Path, *, refresh: bool = False) -> OpenSource:
        row = self._source_rows.get(clips[0].video)
        return _CopiedSource(self._index, folder, known_duration=row.duration if row else None)


class _CopyIndex:
    """The videos and images under a folder, indexed by what their names say."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._clip_files_by_key: dict[str, list[ExportedFile]] = defaultdict(list)
        self._files_by_name: dict[str, Namesakes] = defaultdict(Namesakes)
        self._videos_by_stem: dict[str, Namesakes] = defaultdict(Namesakes)
        self._images_by_stem: dict[str, Namesakes] = defaultdict(Namesakes)
        self._whole_by_video: dict[str, list[_Copy]] = defaultdict(list)
        self._excerpts_by_video: dict[str, list[_Copy]] = defaultdict(list)

        paths = files_under(folder)
        exported_paths = set()
        for exported in find_exported(paths):
            exported_paths.add(exported.path)
            if exported.media_key:
                self._clip_files_by_key[exported.media_key].append(exported)
        for path in paths:
            if path.suffix.lower() in MEDIA_SUFFIXES:
                self._add_as_local_source(path)
                if path not in exported_paths:
                    self._add_by_name(path)

    def _add_as_local_source(self, path: Path) -> None:
        is_video = path.suffix.lower() in VIDEO_SUFFIXES
        files_by_stem = self._videos_by_stem if is_video else self._images_by_stem
        files_by_stem[printable_name(path.stem)].paths.append(path)
        self._files_by_name[printable_name(path.name)].paths.append(path)

    def _add_by_name(self, path: Path) -> None:
        """Index a file as a corpus's clip, and as the YouTube video or excerpt that it names."""
        self._clip_files_by_key[path.stem].append(ExportedFile(path, media_key=path.stem))
        if excerpt := parse_span_name(path.name):
            video, start, end = excerpt
            self._excerpts_by_video[video].append(_Copy(path, _Span(start, end)))
            return
        match = _WHOLE_VIDEO_NAME.fullmatch(path.stem)
        if match and path.suffix.lower() in VIDEO_SUFFIXES:
            video_id = match["bare"] or match["bracketed"]
            self._whole_by_video[YOUTUBE_PREFIX + video_id].append(_Copy(path))

    def clip_files_of(self, clip: Clip) -> list[ExportedFile]:
        """Return other corpora's files of this very clip."""
        suffix = Path(clip_file_name(clip)).suffix
        files = self._clip_files_by_key.get(clip.media_key, [])
        times = (clip.start, clip.end)
        return [file for file in files if file.suffix == suffix and file.times in (None, times)]

    def youtube_copies_of(self, clip: Clip) -> list[_Copy]:
        """Return the copies of a clip's whole video, and then the excerpts that hold the clip."""
        span = _span_of(clip)
        copies = list(self._whole_by_video.get(clip.video, []))
        for excerpt in self._excerpts_by_video.get(clip.video, []):
            if span and excerpt.span and excerpt.span.contains(span):
                copies.append(excerpt)
        return copies

    def namesakes_of(self, clip: Clip) -> Namesakes | None:
        """Return the files named as a clip's local source, whose name may lack an extension."""
        if not is_local(clip.video):
            return None
        name = short_name(clip.video)
        if name in self._files_by_name or local_hash(clip.video):
            return self._files_by_name.get(name)
        files_by_stem = self._images_by_stem if clip.start is None else self._videos_by_stem
        return files_by_stem.get(name)

    def display_name(self, path: Path) -> str:
        """Return a path from the folder's own name on, which does not say where that is."""
        return path.relative_to(self._folder.parent).as_posix()


class _CopiedSource(OpenSource):
    """One source, as far as the copies hold it."""

    def __init__(self, index: _CopyIndex, scratch: Path, known_duration: float | None) -> None:
        self._index = index
        self._scratch = scratch
        self._known_duration = known_duration  # seconds, from sources.csv

    def footage_for(self, clip: Clip) -> Iterator[Candidate]:
        """Yield the footage of each of a clip's copies, the most faithful first, or its fault."""
        for file in self._index.clip_files_of(clip):
            yield self._footage_of_clip_file(file, clip)
        if namesakes := self._index.namesakes_of(clip):
            yield self._footage_of_local_source(namesakes, clip)
        for copy in self._index.youtube_copies_of(clip):
            yield self._footage(copy, self._index.display_name(copy.path), clip)

    def _footage_of_clip_file(self, file: ExportedFile, clip: Clip) -> Candidate:
        name = self._index.display_name(file.path)
        try:
            path = file.on_disk(self._scratch)
        except tarfile.TarError:
            return SourceError("damaged", f"{name} is cut short")
        return self._footage(_Copy(path, _span_of(clip), is_clip_file=True), name, clip)

    def _footage_of_local_source(self, namesakes: Namesakes, clip: Clip) -> Candidate:
        """Return the footage of the file that has a local source's content as well as its name."""
        first = namesakes.paths[0]
        first_name = self._index.display_name(first)
        expected_hash = local_hash(clip.video)
        if expected_hash is None and namesakes.differ():
            message = f"{first_name} is one of several files of that name. Move one"
            return SourceError("ambiguous", message)
        path = namesakes.with_content(expected_hash) if expected_hash else first
        if path is None:
            return SourceError("changed", f"{first_name} is another file of that name")
        return self._footage(_Copy(path), self._index.display_name(path), clip)

    def _footage(self, copy: _Copy, name: str, clip: Clip) -> Candidate:
        """Return a copy's footage, or why it is refused. `name` is what messages call the copy."""

        undecodable = SourceError("damaged", f"{name} cannot be decoded")
        try:
            self._verify(copy, name, clip)
        except SourceError as refusal:
            return refusal
        except MediaError:
            return undecodable
        return Footage(
            _content_of(copy, clip),
            fields_if_used={"copied_from": printable_name(name)},
            error_if_damaged=undecodable,
        )

    def _verify(self, copy: _Copy, name: str, clip: Clip) -> None:
        """Raise an error unless a copy has the kind and length that its name promises."""
        from vidi_tools.media.probe import probe

        media = probe(copy.path)
        clip_is_image = clip.start is None
        if media.is_image != clip_is_image:
            raise MediaError
        if clip_is_image:
            return

        if copy.span:
            has_right_length = media.has_duration(self._expected_seconds(copy.span))
            if copy.is_clip_file and not self._known_duration:
                has_right_length |= _could_end_with_source(copy.span, media.duration, clip)
        else:
            has_right_length = self._could_be_whole_source(media.duration, clip)
        if not has_right_length:
            message = f"{name} lasts {media.duration:.1f} s, which is wrong"
            raise SourceError("wrong length", message)

    def _expected_seconds(self, span: _Span) -> float:
        """Return how long a copy of a span should last, given that the source may end within it."""
        end = min(span.end, self._known_duration) if self._known_duration else span.end
        return end - span.start

    def _could_be_whole_source(self, duration: float, clip: Clip) -> bool:
        """Return whether a copy of this many seconds reaches the clip and matches the original.

        A copy may be cut short, or have an intro added, so its duration is never recorded as the
        source's.
        """
        if Source(video=clip.video, duration=duration).is_short_for(clip):
            return False
        if not self._known_duration:
            return True
        return abs(duration - self._known_duration) <= _DURATION_TOLERANCE_SECONDS


def _could_end_with_source(span: _Span, duration: float, clip: Clip) -> bool:
    """Return whether a clip's file is only as much too short as a source that ends early allows."""
    end = span.start + duration
    return end < span.end and not Source(video=clip.video, duration=end).is_short_for(clip)


def _span_of(clip: Clip) -> _Span | None:
    """Return a clip's span, or None for an image."""
    if clip.start is None or clip.end is None:
        return None
    return _Span(clip.start, clip.end)


def _content_of(copy: _Copy, clip: Clip) -> TracksToCut | Path:
    """Return the copy's path if the file is the clip already, or else the track to cut it from."""
    from vidi_tools.media.cut import Track

    if clip.start is None or (copy.is_clip_file and is_whole_mp4(copy.path)):
        return copy.path
    starts_at = Fraction(str(copy.span.start)) if copy.span else Fraction(0)
    return TracksToCut(Track(copy.path, starts_at))
