"""Load the satellite sequences of a split as examples."""

from vidi_tools.bench.data.examples import SequenceExample
from vidi_tools.bench.data.folds import resolve_folds
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.scenes import scenes_of
from vidi_tools.corpus.splits.sequences import stored_patch_parts
from vidi_tools.records.patches import FLOODED, Patch


def load_sequences(
    corpus: Corpus, split_name: str, fold: int | None, only_part: str | None = None
) -> list[SequenceExample]:
    """Return the sequences of a split, or of one part. One that is not on disk has no scenes."""
    part_of_patch = resolve_folds(stored_patch_parts(corpus, split_name), fold)
    sequences = []
    for patch in corpus.rows(Patch):
        part = part_of_patch.get(patch.id)
        if part and only_part in (None, part):
            scenes = scenes_of(corpus.root, patch)
            is_flooded = FLOODED in patch.labels
            sequences.append(SequenceExample(patch, scenes, part, is_flooded))
    return sequences
