"""Label a split's examples for a task.

A *task* is what a run is asked: to name the corpus's classes, or to tell one *target* class from
everything else (a binary task). Either is asked of the clips, or of windows of whole videos.
"""

from collections.abc import Callable
from dataclasses import replace

from vidi_tools.bench.data.clips import load_clips
from vidi_tools.bench.data.examples import ClipData, Example
from vidi_tools.bench.options import BenchOptions
from vidi_tools.corpus import Corpus
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.jobs import Progress
from vidi_tools.records.taxonomy import NEGATIVE


def load_task(
    corpus: Corpus, options: BenchOptions, progress: Progress, *, needs_media: bool = True
) -> ClipData:
    """Return the split's examples, labelled as `options.windows` and `options.target` ask."""
    data = load_clips(corpus, options.split, options.fold, needs_media=needs_media)
    if options.windows:
        from vidi_tools.bench.data.windows import replace_clips_with_windows

        data = replace_clips_with_windows(corpus, data, progress)
    if options.target is None:
        return data
    try:
        target = corpus.taxonomy.resolve(options.target)
    except InvalidError as error:
        raise UsageError(f"--target: {error.message}") from None
    if target == NEGATIVE or target not in data.classes:
        raise UsageError(f"--target takes an incident that the split has, and {target} is not one.")
    return as_binary_task(data, target, lambda example: target in example.labels)


def as_binary_task(data: ClipData, target: str, is_positive: Callable[[Example], bool]) -> ClipData:
    """Return the same examples with the two classes `target` and `none`, in that order."""
    parts = {}
    for part, examples in data.parts.items():
        parts[part] = [each.with_binary_label(target, is_positive(each)) for each in examples]
    return replace(data, parts=parts, classes=[target, NEGATIVE])
