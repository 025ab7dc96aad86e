"""Long videos as windows of 5 s: to learn from, and to detect in."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidi_tools import jobs
from vidi_tools.bench.data import Data, Example
from vidi_tools.bench.metrics import Array
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.settings import local_folders
from vidi_tools.errors import UsageError
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.media.cut import Track, cut_clip
from vidi_tools.media.probe import probe
from vidi_tools.records.cells import derive_id
from vidi_tools.records.clips import Clip
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.records.times import floor_time
from vidi_tools.records.videos import is_local
from vidi_tools.sources.local import LocalFiles

SECONDS, COVERED = 5, 0.8
type Span = tuple[float, float]


def spans_of(duration: float) -> list[Span]:
    """End to end. A last piece of a second or more has a window that ends with the video."""
    end = floor_time(duration)
    starts = [float(start) for start in range(0, int(end) - SECONDS + 1, SECONDS)]
    if not starts or end - starts[-1] >= SECONDS + 1:
        starts.append(floor_time(max(end - SECONDS, 0)))
    return [(start, min(floor_time(start + SECONDS), end)) for start in starts]


def cut_windows(path: Path, video: str, spans: Sequence[Span], folder: Path) -> list[Example]:
    """Each span as a clip of its own, unless the folder has it."""
    keys = [derive_id(video, *span) for span in spans]

    def work(number: int) -> None:
        if not (target := folder / f"{keys[number]}.mp4").exists():
            with atomic_file(target) as staged:
                cut_clip(Track(path), None, *spans[number], staged)

    folder.mkdir(parents=True, exist_ok=True)
    jobs.map_on_engine(work, range(len(spans)), jobs.Progress(), "cutting")
    return [Example(key, key, folder / f"{key}.mp4") for key in keys]


def labels_of(span: Span, clips: Sequence[Clip]) -> tuple[str, ...]:
    """The classes that cover 80% of a window; `none` if 80% is free of each; or else nothing."""
    moments = np.linspace(*span, 1001)[:-1] + (span[1] - span[0]) / 2000
    covered: dict[str, Array] = defaultdict(lambda: np.zeros(len(moments), bool))
    for clip in clips:
        for label in clip.labels:
            covered[label] |= (moments >= (clip.start or 0)) & (moments < (clip.end or 0))
    shares = {name: np.mean(inside) for name, inside in covered.items() if name != NEGATIVE}
    if all(1 - share >= COVERED for share in shares.values()):
        return (NEGATIVE,)
    return tuple(sorted(name for name, share in shares.items() if share >= COVERED))


def in_windows(corpus: Corpus, data: Data, progress: jobs.Progress) -> Data:
    """Each local video whole, in place of its clips. Other sources keep theirs."""
    if data.leak:
        raise UsageError("--windows uses whole videos, so it needs a split that is not by clip.")
    files, folder = LocalFiles(local_folders(corpus.root)), corpus.root / ".vidi/cache/windows"
    clips, of_video = {clip.id: clip for clip in corpus.clips()}, defaultdict[str, list[Clip]](list)
    for clip in clips.values():
        of_video[clip.video] += [clip] * (clip.status == "accepted")
    parts, promised = {}, {}
    for part, examples in data.parts.items():
        whole = {e.video: e for e in examples if is_local(e.video) and not e.is_image}
        labelled, windows = dict[str, dict[Span, tuple[str, ...]]](), []
        progress.start(f"cutting {part} windows", len(whole), "video")
        for video, example in whole.items():
            spans = spans_of(probe(path := files.find(video)).duration)
            labelled[video] = found = {s: n for s in spans if (n := labels_of(s, of_video[video]))}
            windows += [
                replace(example, id=each.id, key=each.key, path=each.path, labels=n, shows=n)
                for each, n in zip(
                    cut_windows(path, video, list(found), folder), found.values(), strict=True
                )
            ]
            progress.advance()
        kept = [e for e in examples if not _is_shown(clips[e.id], labelled.get(e.video, {}))]
        parts[part] = kept + windows
        promised[part] = data.promised[part] + len(parts[part]) - len(examples)
    return replace(data, parts=parts, promised=promised, classes=sorted({*data.classes, NEGATIVE}))


def _is_shown(clip: Clip, windows: Mapping[Span, tuple[str, ...]]) -> bool:
    """Whether windows stand for a clip. An incident that is too short for any stays as it is."""
    start, end = clip.start or 0, clip.end or 0
    over = (labels for (a, b), labels in windows.items() if a < end and start < b)
    return set(clip.labels) <= set().union(*over)
