"""Make the clips of one source. Nothing here touches the corpus."""

import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.fetch.tracks import Tracks, open_stream, whole_file
from vidi_tools.fileio.atomic import flush_to_disk
from vidi_tools.media.cut import NoFramesError, Track
from vidi_tools.media.probe import MediaError, probe
from vidi_tools.records.clips import Clip
from vidi_tools.records.sources import Source
from vidi_tools.records.times import floor_time
from vidi_tools.records.videos import is_local
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.local import LocalFiles
from vidi_tools.sources.youtube import Sites

_MAX_IMAGE_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Learned:
    """New values for a source's row."""

    video: str
    facts: dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """A clip's finished file, not yet in its place, or why there is none."""

    clip: Clip
    result: Path | SourceError


type Event = Learned | Outcome


@dataclass
class Worker:
    """Downloads on the calling thread while `cutters` cut what has arrived."""

    sites: Sites
    files: LocalFiles
    cutters: Executor
    scratch: Path
    cut: Callable[[Track, Track | None, float, float, Path], object]  # on the engine

    def __call__(self, clips: Sequence[Clip]) -> Iterator[Event]:
        """What becomes of each of one source's clips."""
        left = {clip.media_key: clip for clip in clips}
        renew, renewed_with = False, None
        while left:
            try:
                with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
                    for event in self._attempt(list(left.values()), Path(folder), renew):
                        if isinstance(event, Outcome):
                            del left[event.clip.media_key]
                        yield event
            except (SourceError, MediaError) as error:
                failure = _as_failure(error)
                # A 403 is usually an expired URL. Renew it for as long as that gets us further.
                if failure.reason == "forbidden" and renewed_with != len(left):
                    renew, renewed_with = True, len(left)
                    continue
                yield from (Outcome(clip, failure) for clip in left.values())
                return

    def _attempt(self, clips: list[Clip], folder: Path, renew: bool) -> Iterator[Event]:
        video = clips[0].video
        if clips[0].start is None:
            yield Outcome(clips[0], self._image(clips[0]))
        elif is_local(video):
            yield from self.cut_all(clips, {}, whole_file(self.files.find(video)), None)
        else:
            found = self.sites.video(video, fresh=renew)
            picture = open_stream(self.sites.client, found.picture, clips, folder / "picture")
            sound = found.sound and open_stream(
                self.sites.client, found.sound, clips, folder / "sound"
            )
            facts = {**found.facts, "gone": "", "since": ""}
            yield from self.cut_all(clips, facts, picture, sound or None)

    def cut_all(
        self, clips: list[Clip], facts: dict[str, Any], picture: Tracks, sound: Tracks | None
    ) -> Iterator[Event]:
        """Cut each clip from the streams, as soon as its part of them is here."""
        source = Source(video=clips[0].video, duration=floor_time(picture.duration()))
        yield Learned(source.video, {**facts, "duration": source.duration})
        cuts = deque[Future[Outcome]]()
        try:
            for clip in clips:
                if source.is_short_for(clip):
                    short = SourceError("short", f"the video ends at {source.duration:g} s")
                    yield Outcome(clip, short)
                    continue
                tracks = picture.track(clip), sound.track(clip) if sound else None
                cuts.append(self.cutters.submit(self._cut, clip, *tracks))
                while cuts and cuts[0].done():
                    yield cuts.popleft().result()
        finally:
            # Also after a failed download: what has arrived is not thrown away.
            yield from (future.result() for future in cuts)

    def _cut(self, clip: Clip, picture: Track, sound: Track | None) -> Outcome:
        start, end = clip.start or 0, clip.end or 0
        try:
            return Outcome(
                clip, self.stage(clip, lambda to: self.cut(picture, sound, start, end, to))
            )
        except MediaError as error:
            return Outcome(clip, _as_failure(error))

    def _image(self, clip: Clip) -> Path:
        if is_local(clip.video):
            return self.stage(clip, lambda to: self.files.find(clip.video).copy(to))
        data = self.sites.client.get(clip.video, _MAX_IMAGE_BYTES)
        staged = self.stage(clip, lambda to: to.write_bytes(data))
        if not probe(staged).is_image:
            raise SourceError("damaged", "the link is to a video. Give the clip a start and an end")
        return staged

    def stage(self, clip: Clip, write: Callable[[Path], object]) -> Path:
        """Write a clip's file where it does not yet count as done."""
        path = self.scratch / clip_file_name(clip)
        write(path)
        flush_to_disk(path)
        return path


def _as_failure(error: SourceError | MediaError) -> SourceError:
    if isinstance(error, SourceError):
        return error
    return SourceError("empty" if isinstance(error, NoFramesError) else "damaged", str(error))
