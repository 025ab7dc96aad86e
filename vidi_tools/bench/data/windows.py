"""Cut long videos into windows of 5 s, to train on them and to detect incidents in them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidi_tools import jobs
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.local.settings import local_folders
from vidi_tools.errors import UsageError
from vidi_tools.fileio.atomic import atomic_file
from vidi_tools.media.cut import Track, cut_clip
from vidi_tools.media.probe import probe
from vidi_tools.media.timing import TimeSpan
from vidi_tools.records.cells import derive_id
from vidi_tools.records.clips import Clip
from vidi_tools.records.source_keys import source_key
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.records.times import floor_time
from vidi_tools.records.videos import is_local, local_hash
from vidi_tools.sources.local import LocalFiles, content_hash

_VERSION = 2  # of the windows' files; see `corpus.local.cache`
_WINDOW_SECONDS = 5
_MIN_TAIL_SECONDS = 1  # A shorter remainder at the end of a video gets no window.
_MIN_COVERAGE = 0.8  # the share of a window that decides its label
_COVERAGE_SAMPLES = 1000  # the moments of a window at which coverage is measured


def window_spans(duration: float) -> list[TimeSpan]:
    """Return consecutive windows over a video of `duration` seconds.

    A remainder of a second or more gets a window that ends with the video, and so overlaps the one
    before it. A video that is shorter than a window gets one window of its own length.
    """
    end = floor_time(duration)
    last_whole_start = int(end) - _WINDOW_SECONDS
    starts = [float(start) for start in range(0, last_whole_start + 1, _WINDOW_SECONDS)]
    if not starts or end - starts[-1] >= _WINDOW_SECONDS + _MIN_TAIL_SECONDS:
        starts.append(floor_time(max(end - _WINDOW_SECONDS, 0)))
    return [TimeSpan(start, min(floor_time(start + _WINDOW_SECONDS), end)) for start in starts]


def cut_windows(path: Path, video: str, spans: Sequence[TimeSpan], folder: Path) -> list[Example]:
    """Cut each span of a video into a file in `folder`, and return them as unlabelled examples.

    `path` is the video's file and `video` its name in the corpus. Existing files are kept.
    """
    # A local video's name has a hash of its content, unless it was imported without its file.
    video_hash = local_hash(video) or content_hash(path)

    def cut(span: TimeSpan) -> Example:
        key = derive_id(video, span.start, span.end)
        target = folder / f"{source_key(video)}-{derive_id(video_hash, span.start, span.end)}.mp4"
        if not target.exists():
            with atomic_file(target) as staged:
                cut_clip(Track(path), None, span.start, span.end, staged)
        return Example(id=key, media_key=key, path=target, content=content_key(target))

    folder.mkdir(parents=True, exist_ok=True)
    return jobs.map_on_engine(cut, spans, jobs.Progress(), "cutting")


def window_labels(span: TimeSpan, clips: Sequence[Clip]) -> tuple[str, ...]:
    """Return the labels of a window, given the accepted clips of its video.

    These are the classes that cover at least 80% of it, or `none` if no class covers more than 20%.
    A window in between is ambiguous, and gets no label.
    """
    half_step = (span.end - span.start) / (2 * _COVERAGE_SAMPLES)
    moments = np.linspace(span.start, span.end, _COVERAGE_SAMPLES, endpoint=False) + half_step
    is_covered: dict[str, Array] = defaultdict(lambda: np.zeros(len(moments), dtype=bool))
    for clip in clips:
        is_in_clip = (moments >= (clip.start or 0)) & (moments < (clip.end or 0))
        for label in clip.labels:
            is_covered[label] |= is_in_clip
    coverage = {label: mask.mean() for label, mask in is_covered.items() if label != NEGATIVE}
    if all(1 - share >= _MIN_COVERAGE for share in coverage.values()):
        return (NEGATIVE,)
    return tuple(sorted(label for label, share in coverage.items() if share >= _MIN_COVERAGE))


def replace_clips_with_windows(corpus: Corpus, data: ClipData, progress: jobs.Progress) -> ClipData:
    """Return the data with the windows of each whole local video in place of its clips.

    Other sources keep their clips, and so does an incident that is too short to label a window.
    """
    if data.leak_percent:
        raise UsageError("--windows uses whole videos, so it needs a split that is not by clip.")
    cutter = _WindowCutter(corpus)
    parts = {}
    expected_counts = {}
    for part, examples in data.parts.items():
        parts[part] = cutter.replace_clips(examples, f"cutting {part} windows", progress)
        missing_count = data.expected_counts[part] - len(examples)
        expected_counts[part] = len(parts[part]) + missing_count
    classes = sorted({*data.classes, NEGATIVE})
    return replace(data, parts=parts, expected_counts=expected_counts, classes=classes)


class _WindowCutter:
    """Cuts a corpus's local videos into windows, and labels those from the accepted clips."""

    def __init__(self, corpus: Corpus) -> None:
        self._local_files = LocalFiles(local_folders(corpus.root))
        self._folder = Cache.for_method(corpus.root, "windows", _VERSION).folder
        self._clip_by_id = {clip.id: clip for clip in corpus.clips()}
        self._accepted_clips: dict[str, list[Clip]] = defaultdict(list)
        for clip in self._clip_by_id.values():
            if clip.status == "accepted":
                self._accepted_clips[clip.video].append(clip)

    def replace_clips(
        self, examples: Sequence[Example], title: str, progress: jobs.Progress
    ) -> list[Example]:
        """Return the clips that no window stands for, followed by the windows."""
        # A window inherits its group, language and text from one clip of its video.
        templates = {
            example.video: example
            for example in examples
            if is_local(example.video) and not example.is_image
        }
        windows_of_video: dict[str, dict[TimeSpan, Example]] = {}
        progress.start(title, len(templates), "video")
        for video, template in templates.items():
            windows_of_video[video] = self._labelled_windows(template)
            progress.advance()

        result = []
        for example in examples:
            windows = windows_of_video.get(example.video, {})
            if not _windows_stand_for(self._clip_by_id[example.id], windows):
                result.append(example)
        for windows in windows_of_video.values():
            result.extend(windows.values())
        return result

    def _labelled_windows(self, template: Example) -> dict[TimeSpan, Example]:
        """Return the unambiguous windows of the template's video, by their spans."""
        path = self._local_files.find(template.video)
        clips = self._accepted_clips[template.video]
        labels = {span: window_labels(span, clips) for span in window_spans(probe(path).duration)}
        spans = [span for span in labels if labels[span]]
        cuts = cut_windows(path, template.video, spans, self._folder)
        return {
            span: replace(
                template,
                id=cut.id,
                media_key=cut.media_key,
                path=cut.path,
                content=cut.content,
                labels=labels[span],
                original_labels=labels[span],
            )
            for span, cut in zip(spans, cuts, strict=True)
        }


def _windows_stand_for(clip: Clip, windows: Mapping[TimeSpan, Example]) -> bool:
    """Return whether each of a clip's labels is on some window that overlaps the clip."""
    overlapping_labels: set[str] = set()
    for span, window in windows.items():
        if span.start < (clip.end or 0) and (clip.start or 0) < span.end:
            overlapping_labels.update(window.labels)
    return overlapping_labels.issuperset(clip.labels)
