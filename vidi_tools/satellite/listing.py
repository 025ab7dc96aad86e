"""List and count the stored patches. This module imports without the `satellite` extra."""

from collections import Counter
from collections.abc import Iterable

from vidi_tools.corpus import Corpus
from vidi_tools.records.patches import Patch


def list_patches(corpus: Corpus) -> list[Patch]:
    """Return every patch of annotations/sequences.csv, whether or not its scenes are on disk."""
    return corpus.rows(Patch)


def count_patch_labels(patches: Iterable[Patch]) -> dict[str, int]:
    """Return the number of patches by label: "flooded", "none" or "unlabelled"."""
    return Counter(patch.labels[0] if patch.labels else "unlabelled" for patch in patches)
