"""The `stac` format: the satellite sequences as a STAC catalogue, with their labels and parts."""

from vidi_tools import extras
from vidi_tools.corpus.local.scenes import scenes_of
from vidi_tools.corpus.splits.identity import identify_test_set
from vidi_tools.corpus.splits.sequences import stored_patch_parts
from vidi_tools.corpus.splits.settings import TEST
from vidi_tools.export.bundle import LISTED_WITHOUT_MEDIA, Bundle, json_lines
from vidi_tools.export.identity import Identity
from vidi_tools.records.patches import Patch


def add_files(bundle: Bundle) -> None:
    """Add sequences.jsonl, with a line for each patch, and the catalogue of the scenes on disk.

    With no media there is no scene to describe, so there is no catalogue either.
    """
    parts = stored_patch_parts(bundle.corpus, bundle.split_name)
    patches = sorted(bundle.corpus.rows(Patch), key=lambda patch: patch.id)
    bundle.count = len(patches)
    if tested := [(patch.id, patch.labels) for patch in patches if parts.get(patch.id) == TEST]:
        bundle.identity = Identity(identify_test_set(tested))
    bundle.files["sequences.jsonl"] = json_lines(
        patch.values() | {"split": parts.get(patch.id), "bounds": patch.bounds} for patch in patches
    )
    if not bundle.with_media:
        return

    scenes_by_id = {patch.id: scenes_of(bundle.corpus.root, patch) for patch in patches}
    on_disk = []
    for patch in patches:
        if scenes_by_id[patch.id]:
            on_disk.append(patch)
        else:
            bundle.missing[patch.id] = LISTED_WITHOUT_MEDIA
    if not on_disk:
        return

    extras.require("satellite", "`vidi export stac` with media")
    from vidi_tools.export.formats import stac_catalogue

    for patch in on_disk:
        stac_catalogue.add_sequence(bundle, patch, scenes_by_id[patch.id], parts.get(patch.id))
    stac_catalogue.add_root(bundle, on_disk)
