"""Apply the least share of flood that a user asks for, and keep frozen labels from changing."""

from collections.abc import Sequence

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits.parts import parts_by_unit, rows_of_split, split_names_by_file
from vidi_tools.corpus.splits.patches import held_out_patches
from vidi_tools.corpus.splits.settings import read_settings, settings_file
from vidi_tools.errors import UsageError
from vidi_tools.records.patches import FLOODED, Patch
from vidi_tools.records.splits import Placement
from vidi_tools.records.taxonomy import NEGATIVE


def apply_min_flood(patch: Patch, min_flood: float | None) -> Patch:
    """Return a patch labelled flooded if at least `min_flood` of it is, and with no label if less.

    A patch with a little flood is no negative. One with no flood at all is returned as it is, and
    so is one that a person has labelled dry against its map.
    """
    if min_flood is None or not patch.flood_fraction or NEGATIVE in patch.labels:
        return patch
    return patch.replace(labels=(FLOODED,) if patch.flood_fraction >= min_flood else ())


def refuse_to_relabel_frozen(corpus: Corpus, relabelled: Sequence[Patch]) -> None:
    """Raise a `UsageError` if a split has frozen the label of one of these patches."""
    if not relabelled:
        return
    placements = corpus.rows(Placement)
    for name in sorted(split_names_by_file(placements).values()):
        held_out = held_out_patches(relabelled, parts_by_unit(rows_of_split(name, placements)))
        if held_out and read_settings(corpus, name).frozen_sequences:
            raise UsageError(
                f"this would change the label of {held_out[0].id}, which is frozen. To allow it, "
                f"delete the `frozen_sequences` line of {settings_file(name)}."
            )
