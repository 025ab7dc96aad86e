"""Load a split's satellite patches for training or export, and refuse a split that is unsound."""

from vidi_tools.corpus.splits.contents import read_contents, read_records
from vidi_tools.corpus.splits.parts import missing_split_error
from vidi_tools.corpus.splits.settings import DEFAULT_SPLIT
from vidi_tools.corpus.splits.trust import assess_split
from vidi_tools.corpus.store.corpus import Corpus


def stored_patch_parts(corpus: Corpus, split: str) -> dict[str, str]:
    """Return the part of each labelled patch that has one, by id.

    Raises an error if the patches leak, or if the frozen ones have changed.
    """
    contents = read_contents(corpus, split, read_records(corpus))
    parts = contents.units
    if not parts and split != DEFAULT_SPLIT:
        raise missing_split_error(split)
    assess_split(contents).require_sound_sequences()
    return {patch.id: parts[patch.id] for patch in contents.records.patches if patch.id in parts}
