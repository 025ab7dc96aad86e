"""Make clips from copies that people pass around, instead of downloading them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.fileio.mp4 import is_whole_mp4
from vidi_tools.records.clips import Clip
from vidi_tools.records.sources import Source
from vidi_tools.records.videos import (
    IMAGE_SUFFIXES,
    VIDEO_SUFFIXES,
    is_local,
    local_hash,
    parse_span_name,
    printable_name,
    short_name,
    youtube_id,
)
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.local import content_hash, files_under

if TYPE_CHECKING:
    from vidi_tools.fetch.work import Event, Worker

_ID = r"([A-Za-z0-9_-]{11})"
# ID, v_ID, yt-dlp's "title [ID]" and youtube-dl's "title-ID".
_WHOLE = re.compile(rf"(?:v_|.*-)?{_ID}|.*\[{_ID}\]")
_SAME_VIDEO = 2.0  # seconds by which a copy's length may differ from the original's


@dataclass(frozen=True)
class _Copy:
    path: Path
    span: tuple[float, float] | None = None  # of the source; None for all of it
    is_clip: bool = False  # another corpus's file of this very clip


class Copies:
    """The files under a folder, by what their names say that they hold."""

    def __init__(self, folder: Path, sources: dict[str, Source]) -> None:
        self._folder, self._sources = folder.resolve(), sources
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        self._by_id: dict[str | None, list[_Copy]] = defaultdict(list)
        for path in files_under(self._folder):
            if path.suffix.lower() not in VIDEO_SUFFIXES + IMAGE_SUFFIXES:
                continue
            self._by_name[printable_name(path.name)].append(path)
            if piece := parse_span_name(path.name):
                self._by_id[youtube_id(piece[0])].append(_Copy(path, piece[1:]))
            elif (whole := _WHOLE.fullmatch(path.stem)) and path.suffix.lower() in VIDEO_SUFFIXES:
                self._by_id[whole[1] or whole[2]].append(_Copy(path))

    def of(self, clip: Clip) -> list[_Copy]:
        """The files that should hold a clip, the most faithful first."""
        copies = [_Copy(path, is_clip=True) for path in self._by_name.get(clip_file_name(clip), [])]
        if is_local(clip.video):
            copies += map(_Copy, self._by_name.get(short_name(clip.video), []))
        for copy in sorted(self._by_id.get(youtube_id(clip.video), []), key=lambda c: bool(c.span)):
            if not copy.span or copy.span[0] <= (clip.start or 0) < (clip.end or 0) <= copy.span[1]:
                copies.append(copy)
        return copies

    def fill(self, worker: Worker, clips: Sequence[Clip]) -> Iterator[Event]:
        """Make each of one source's clips from the first of its copies that is sound."""
        from vidi_tools.fetch.work import Learned, Outcome
        from vidi_tools.media.probe import MediaError

        hash_of = cache(content_hash)
        for clip in clips:
            for copy in self.of(clip):
                name = copy.path.relative_to(self._folder.parent).as_posix()
                try:
                    content = None if copy.is_clip else local_hash(clip.video)
                    if content and hash_of(copy.path) != content:
                        raise SourceError("changed", f"{name} is another file of that name")
                    staged = worker.cutters.submit(self._make, worker, clip, copy, name).result()
                except SourceError as error:
                    failure = error
                except MediaError:
                    failure = SourceError("damaged", f"{name} cannot be decoded")
                else:
                    yield Learned(clip.video, {"copied_from": printable_name(name)})
                    yield Outcome(clip, staged)
                    break
            else:
                yield Outcome(clip, failure)

    def _make(self, worker: Worker, clip: Clip, copy: _Copy, name: str) -> Path:
        from vidi_tools.media.cut import Track
        from vidi_tools.media.probe import MediaError, probe

        media, start, end = probe(copy.path), clip.start, clip.end
        if media.is_image != (start is None):
            raise MediaError
        if start is None or end is None:
            return worker.stage(clip, copy.path.copy)
        known = self._sources.get(clip.video, Source(video=clip.video)).duration
        if span := (start, end) if copy.is_clip else copy.span:
            fits = media.lasts(min(span[1], known or span[1]) - span[0])
        else:
            # A copy that is cut short, or has an intro added, says nothing about the video.
            is_short = Source(video=clip.video, duration=media.duration).is_short_for(clip)
            fits = not is_short and abs(media.duration - (known or media.duration)) <= _SAME_VIDEO
        if not fits:
            raise SourceError(
                "wrong length", f"{name} lasts {media.duration:.1f} s, which is wrong"
            )
        if copy.is_clip and is_whole_mp4(copy.path):
            return worker.stage(clip, copy.path.copy)
        track = Track(copy.path, Fraction(str(span[0])) if span else Fraction(0))
        return worker.stage(clip, lambda to: worker.cut(track, None, start, end, to))
