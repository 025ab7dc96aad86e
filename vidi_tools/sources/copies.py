"""The provider behind `fetch --from`: a folder of copies that people pass around.

A *copy* is a file whose name says that it holds a whole source, an excerpt of one, or another
corpus's file of one clip. A name can be wrong, so each copy is checked before it is used.
"""

import re
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.fileio.mp4 import is_whole_mp4
from vidi_tools.records.clips import Clip
from vidi_tools.records.sources import Source
from vidi_tools.records.videos import (
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    YOUTUBE_ID,
    YOUTUBE_PREFIX,
    is_local,
    local_hash,
    parse_span_name,
    printable_name,
    short_name,
)
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.local import content_hash, files_under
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
        return bool(self._index.copies_of(clip))

    def open(self, clips: Sequence[Clip], folder: Path, *, refresh: bool = False) -> OpenSource:
        row = self._source_rows.get(clips[0].video)
        return _CopiedSource(self._index, known_duration=row.duration if row else None)


class _CopyIndex:
    """The videos and images under a folder, indexed by what their names say."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._paths_by_name: dict[str, list[Path]] = defaultdict(list)
        self._paths_by_stem: dict[str, list[Path]] = defaultdict(list)
        self._whole_by_video: dict[str, list[_Copy]] = defaultdict(list)
        self._excerpts_by_video: dict[str, list[_Copy]] = defaultdict(list)
        for path in files_under(folder):
            if path.suffix.lower() in VIDEO_SUFFIXES + IMAGE_SUFFIXES:
                self._add(path)

    def _add(self, path: Path) -> None:
        self._paths_by_name[printable_name(path.name)].append(path)
        self._paths_by_stem[printable_name(path.stem)].append(path)
        if excerpt := parse_span_name(path.name):
            video, start, end = excerpt
            self._excerpts_by_video[video].append(_Copy(path, _Span(start, end)))
            return
        match = _WHOLE_VIDEO_NAME.fullmatch(path.stem)
        if match and path.suffix.lower() in VIDEO_SUFFIXES:
            video_id = match["bare"] or match["bracketed"]
            self._whole_by_video[YOUTUBE_PREFIX + video_id].append(_Copy(path))

    def copies_of(self, clip: Clip) -> list[_Copy]:
        """Return the copies that should hold a clip, the most faithful first."""
        span = _span_of(clip)
        clip_files = self._paths_by_name.get(clip_file_name(clip), [])
        copies = [_Copy(path, span, is_clip_file=True) for path in clip_files]
        if is_local(clip.video):
            copies += map(_Copy, self.namesakes_of(clip))
        copies += self._whole_by_video.get(clip.video, [])
        for excerpt in self._excerpts_by_video.get(clip.video, []):
            if span and excerpt.span and excerpt.span.contains(span):
                copies.append(excerpt)
        return copies

    def namesakes_of(self, clip: Clip) -> list[Path]:
        """Return the files named as a clip's local source, whose name may lack an extension."""
        name = short_name(clip.video)
        if name in self._paths_by_name or local_hash(clip.video):
            return self._paths_by_name.get(name, [])
        suffixes = IMAGE_SUFFIXES if clip.start is None else VIDEO_SUFFIXES
        return [
            path for path in self._paths_by_stem.get(name, []) if path.suffix.lower() in suffixes
        ]

    def display_name(self, copy: _Copy) -> str:
        """Return a copy's path from the folder's own name on, which does not say where that is."""
        return copy.path.relative_to(self._folder.parent).as_posix()


class _CopiedSource(OpenSource):
    """One source, as far as the copies hold it."""

    def __init__(self, index: _CopyIndex, known_duration: float | None) -> None:
        self._index = index
        self._known_duration = known_duration  # seconds, from sources.csv
        self._content_hash = cache(content_hash)
        self._hashing = threading.Lock()  # so that clips which are cut at once share one reading

    def footage_for(self, clip: Clip) -> Iterator[Candidate]:
        """Yield the footage of each of a clip's copies, or why that copy is refused."""
        from vidi_tools.media.probe import MediaError

        for copy in self._index.copies_of(clip):
            name = self._index.display_name(copy)
            undecodable = SourceError("damaged", f"{name} cannot be decoded")
            try:
                self._verify(copy, clip)
            except SourceError as refusal:
                yield refusal
            except MediaError:
                yield undecodable
            else:
                yield Footage(
                    _content_of(copy, clip),
                    fields_if_used={"copied_from": printable_name(name)},
                    error_if_damaged=undecodable,
                )

    def _verify(self, copy: _Copy, clip: Clip) -> None:
        """Raise an error unless a copy has the content, kind and length that its name promises."""
        from vidi_tools.media.probe import MediaError, probe

        name = self._index.display_name(copy)
        if self._has_other_content(copy, clip):
            raise SourceError("changed", f"{name} is another file of that name")
        if self._is_one_of_several(copy, clip):
            raise SourceError("ambiguous", f"{name} is one of several files of that name. Move one")

        media = probe(copy.path)
        clip_is_image = clip.start is None
        if media.is_image != clip_is_image:
            raise MediaError
        if clip_is_image:
            return

        if copy.span:
            has_right_length = media.has_duration(self._expected_seconds(copy.span))
        else:
            has_right_length = self._could_be_whole_source(media.duration, clip)
        if not has_right_length:
            message = f"{name} lasts {media.duration:.1f} s, which is wrong"
            raise SourceError("wrong length", message)

    def _has_other_content(self, copy: _Copy, clip: Clip) -> bool:
        """Return whether a file has the name of a local source, but not its content hash."""
        expected_hash = local_hash(clip.video)
        if expected_hash is None or copy.is_clip_file:
            return False
        with self._hashing:
            return self._content_hash(copy.path) != expected_hash

    def _is_one_of_several(self, copy: _Copy, clip: Clip) -> bool:
        """Return whether different files have the name of a source that is known by name alone."""
        if not is_local(clip.video) or local_hash(clip.video) or copy.is_clip_file:
            return False
        namesakes = self._index.namesakes_of(clip)
        with self._hashing:
            return len(namesakes) > 1 and len(set(map(self._content_hash, namesakes))) > 1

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
