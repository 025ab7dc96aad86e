"""What a run is asked: the corpus's classes or one question, of clips or of windows."""

from collections.abc import Callable
from dataclasses import replace

from vidi_tools.bench.data import Data, Example, as_target, gather
from vidi_tools.bench.options import FLOOD_LEVEL, BenchOptions
from vidi_tools.corpus import Corpus
from vidi_tools.errors import InvalidError, UsageError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.boxes import ABOVE_KNEE, Box
from vidi_tools.records.taxonomy import NEGATIVE


def data_for(corpus: Corpus, options: BenchOptions, progress: Progress) -> Data:
    """The split's clips, labelled for the task."""
    data = gather(corpus, options.split, options.fold)
    if options.windows:
        from vidi_tools.bench.windows import in_windows

        data = in_windows(corpus, data, progress)
    if options.model == FLOOD_LEVEL:
        if not (boxes := corpus.rows(Box)):
            raise VidiError("no image has a box with a depth. Import a VIA project first.")
        deep = {box.id for box in boxes if box.is_above_knee}
        return _binary(data, ABOVE_KNEE, lambda example: example.id in deep)
    if options.target is None:
        return data
    try:
        target = corpus.taxonomy.resolve(options.target)
    except InvalidError as error:
        raise UsageError(f"--target: {error.message}") from None
    if target == NEGATIVE or target not in data.classes:
        raise UsageError(f"--target takes an incident that the split has, and {target} is not one.")
    return _binary(data, target, lambda example: target in example.labels)


def _binary(data: Data, name: str, is_positive: Callable[[Example], bool]) -> Data:
    parts = {
        part: [as_target(e, name, is_positive(e)) for e in each]
        for part, each in data.parts.items()
    }
    return replace(data, parts=parts, classes=[name, NEGATIVE])
