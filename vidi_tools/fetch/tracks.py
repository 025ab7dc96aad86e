"""Get the part of a stream that a clip needs onto the disk, and no more."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from vidi_tools.media.cut import Track
from vidi_tools.media.dash import FragmentRun, SegmentIndex, read_index
from vidi_tools.media.probe import probe
from vidi_tools.records.clips import Clip
from vidi_tools.sources.network import Client
from vidi_tools.sources.streams import NoRangesError, Stream
from vidi_tools.sources.youtube import Format


@dataclass(frozen=True)
class Tracks:
    """A stream's length, and a file to cut each clip from."""

    duration: Callable[[], float]
    track: Callable[[Clip], Track]


def whole_file(path: Path) -> Tracks:
    """A stream that is all on disk."""
    return Tracks(lambda: probe(path).duration, lambda clip: Track(path))


def open_stream(client: Client, format: Format, clips: Sequence[Clip], path: Path) -> Tracks:
    """Read a stream's index, so as to download only the clips' fragments. With none, take all."""
    stream = Stream(client, format)
    try:
        index = read_index(stream.read) if stream.may_have_index else None
    except NoRangesError:
        index = None
    if index:
        return _fragments(stream, index, clips, path)
    stream.save_whole(path)
    return whole_file(path)


def _fragments(stream: Stream, index: SegmentIndex, clips: Sequence[Clip], path: Path) -> Tracks:
    needs = {
        clip.media_key: index.cover(clip.start, clip.end)
        for clip in clips
        if clip.start is not None and clip.end is not None
    }
    # Clips that share a fragment share a file, so no byte is downloaded twice.
    runs: list[FragmentRun] = []
    for need in sorted(needs.values(), key=lambda run: run.first):
        if runs and need.first < runs[-1].stop:
            runs[-1] = replace(runs[-1], stop=max(runs[-1].stop, need.stop))
        else:
            runs.append(need)

    save_whole = cache(stream.save_whole)

    @cache
    def download(run: FragmentRun) -> Track:
        with suppress(NoRangesError):  # A server may stop honouring them at any request.
            if index.confirms(run, stream.read):
                stream.save(
                    part := path.with_suffix(f".{run.first}"), index.header, run.first, run.stop
                )
                return Track(part, run.starts_at)
        save_whole(path)
        return Track(path)

    def track(clip: Clip) -> Track:
        need = needs[clip.media_key]
        return download(next(run for run in runs if run.first <= need.first < run.stop))

    return Tracks(lambda: index.duration, track)
