"""Put on disk the part of a video that each clip needs, and no more.

A *track* is a file that holds a stream, or a stretch of one. A DASH stream consists of *fragments*
of a few seconds each, and has an index of them, so only the fragments under a clip are downloaded.
`segments` does the same for HLS. This module loads PyAV, so the providers import it late.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

from vidi_tools.media.cut import Track
from vidi_tools.media.dash import FragmentRun, SegmentIndex, read_index
from vidi_tools.media.probe import probe
from vidi_tools.media.reader import StreamKind
from vidi_tools.records.clips import Clip
from vidi_tools.records.sources import Source
from vidi_tools.records.times import floor_time
from vidi_tools.sources.extraction import Extraction
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.metadata import SourceFields
from vidi_tools.sources.network import Client, InfoDict
from vidi_tools.sources.offers import offer_of
from vidi_tools.sources.provider import Candidate, Footage, OpenSource, TracksToCut
from vidi_tools.sources.segments import UNUSABLE_SEGMENTS, SegmentDownloader
from vidi_tools.sources.streams import RangesUnsupportedError, RemoteStream


class TrackReader(Protocol):
    """One stream of a video, which gives a track for each clip."""

    def duration(self) -> float:
        """Return the length of the whole stream in seconds."""

    def track_for(self, clip: Clip) -> Track:
        """Return a track that covers the clip, after downloading it if need be."""


class OpenVideo(OpenSource):
    """A video, local or online, whose streams are ready to give tracks."""

    def __init__(
        self,
        video: str,
        picture: TrackReader,
        sound: TrackReader | None = None,
        metadata: SourceFields | None = None,
    ) -> None:
        self._picture = picture
        self._sound = sound
        self._duration = floor_time(picture.duration())
        self._row = Source(video=video, duration=self._duration)
        self._metadata: SourceFields = metadata or {}

    def metadata(self) -> SourceFields:
        return {**self._metadata, "duration": self._duration}

    def footage_for(self, clip: Clip) -> list[Candidate]:
        if self._row.is_short_for(clip):
            return [SourceError("short", f"the video ends at {self._duration:g} s")]
        video_track = self._picture.track_for(clip)
        audio_track = self._sound.track_for(clip) if self._sound else None
        return [Footage(TracksToCut(video_track, audio_track))]


def open_online_video(
    client: Client, extraction: Extraction, clips: Sequence[Clip], folder: Path
) -> OpenSource:
    """Open an extracted video, to download the tracks of `clips` into `folder`."""
    return _OnlineVideo(client, extraction, clips, folder)


class _OnlineVideo(OpenSource):
    """An extracted video. Its streams are opened on first use, so its `offer` costs no download."""

    def __init__(
        self, client: Client, extraction: Extraction, clips: Sequence[Clip], folder: Path
    ) -> None:
        self._client = client
        self._extraction = extraction
        self._clips = clips
        self._folder = folder
        has_audio_stream = extraction.audio_stream is not None
        self.offer = offer_of(extraction.video_stream, has_audio_stream=has_audio_stream)

    def metadata(self) -> SourceFields:
        return self._video.metadata()

    def footage_for(self, clip: Clip) -> list[Candidate]:
        return self._video.footage_for(clip)

    @cached_property
    def _video(self) -> OpenVideo:
        extraction = self._extraction
        picture = self._open_stream(extraction.video_stream, "video")
        sound = None
        if extraction.audio_stream:
            sound = self._open_stream(extraction.audio_stream, "audio")
        # The video has answered, so it is not gone, whatever its row said before.
        metadata: SourceFields = {**extraction.metadata, "gone": "", "since": ""}
        return OpenVideo(self._clips[0].video, picture, sound, metadata)

    def _open_stream(self, description: InfoDict, kind: StreamKind) -> TrackReader:
        """Read a stream's index or playlist. If it has none that can be used, download it all."""
        stream = RemoteStream(self._client, description)
        path = self._folder / kind
        with suppress(*UNUSABLE_SEGMENTS):
            if stream.may_have_index and (index := read_index(stream.read)):
                return _FragmentDownloader(stream, index, self._clips, path)
            if playlist := stream.read_playlist():
                return SegmentDownloader(stream, playlist, kind, path)
        stream.save_whole(path)
        return WholeFile(path)


class WholeFile:
    """A stream that is all on disk, so that one track serves every clip."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def duration(self) -> float:
        return probe(self._path).duration

    def track_for(self, clip: Clip) -> Track:
        return Track(self._path)


class _FragmentDownloader:
    """A DASH stream, whose fragments are downloaded when a clip first needs them."""

    def __init__(
        self, stream: RemoteStream, index: SegmentIndex, clips: Sequence[Clip], path: Path
    ) -> None:
        self._stream = stream
        self._index = index
        self._path = path
        self._needed_by_clip = {
            clip.media_key: index.fragments_covering(clip.start, clip.end)
            for clip in clips
            if clip.start is not None and clip.end is not None
        }
        # Clips that share a fragment share a file, so that no byte is downloaded twice.
        self._runs = _merge_overlapping(self._needed_by_clip.values())
        self._downloaded: dict[FragmentRun, Track] = {}

    def duration(self) -> float:
        return self._index.duration

    def track_for(self, clip: Clip) -> Track:
        first_byte = self._needed_by_clip[clip.media_key].first
        run = next(run for run in self._runs if run.first <= first_byte < run.stop)
        if run not in self._downloaded:
            self._downloaded[run] = self._download_run(run) or self._whole_stream
        return self._downloaded[run]

    def _download_run(self, run: FragmentRun) -> Track | None:
        """Download a run of fragments. Return None if the index is wrong or ranges are refused."""
        path = self._path.with_suffix(f".{run.first}")
        try:
            if not self._index.verify_run(run, self._stream.read):
                return None
            self._stream.save_range(path, run.first, run.stop, header=self._index.header)
        except RangesUnsupportedError:  # A server may stop honouring them at any request.
            return None
        return Track(path, run.starts_at)

    @cached_property
    def _whole_stream(self) -> Track:
        """The track of the whole stream, which is downloaded on first use."""
        self._stream.save_whole(self._path)
        return Track(self._path)


def _merge_overlapping(runs: Iterable[FragmentRun]) -> list[FragmentRun]:
    """Return the runs in order, with those that share a fragment joined into one."""
    merged: list[FragmentRun] = []
    for run in sorted(runs, key=lambda run: run.first):
        if merged and run.first < merged[-1].stop:
            previous = merged.pop()
            merged.append(replace(previous, stop=max(previous.stop, run.stop)))
        else:
            merged.append(run)
    return merged
