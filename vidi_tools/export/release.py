"""Give the export of a frozen split that split's version, citation file and checksums."""

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits import releases
from vidi_tools.corpus.splits.parts import parts_by_unit, rows_of_split, split_command
from vidi_tools.corpus.splits.settings import read_settings
from vidi_tools.corpus.store.text_files import read_annotation_file
from vidi_tools.export.bundle import Bundle
from vidi_tools.records.patches import Patch
from vidi_tools.records.splits import FrozenClip, Placement

# The export's name of each file. At the top, the checksums would seem to be of the export's lists.
_EXPORTED_NAMES = {
    releases.CITATION_FILE: releases.CITATION_FILE,
    releases.CHECKSUMS_FILE: f"release/{releases.CHECKSUMS_FILE}",
}


def add_release(bundle: Bundle) -> None:
    """Set a bundle's version, and add that version's files, if its split is frozen and has one."""
    bundle.version = _frozen_version(bundle.corpus, bundle.split_name)
    if not bundle.version:
        if _is_frozen(bundle.corpus, bundle.split_name):
            bundle.notes.append(
                "This frozen split has no version, so the export has no citation file or "
                f"checksums. Run `{split_command(bundle.split_name)} --freeze`, and export again."
            )
        return
    folder = releases.version_folder(bundle.split_name, bundle.version)
    for file, exported_name in _EXPORTED_NAMES.items():
        path = bundle.corpus.root / folder / file
        if path.is_file():
            bundle.files[exported_name] = read_annotation_file(path, f"{folder}/{file}")
    if withdrawn := bundle.split.withdrawn:
        listed = releases.format_withdrawn(withdrawn)
        bundle.files[f"release/{releases.WITHDRAWN_FILE}"] = listed.encode()


def _is_frozen(corpus: Corpus, name: str) -> bool:
    settings = read_settings(corpus, name)
    return bool(settings.frozen or settings.frozen_sequences)


def _frozen_version(corpus: Corpus, name: str) -> int | None:
    if not releases.stored_versions(corpus.root, name):
        return None
    placed = ((row, row.part) for row in rows_of_split(name, corpus.rows(FrozenClip)))
    patches = []
    units = {}
    if read_settings(corpus, name).frozen_sequences:
        patches = [patch for patch in corpus.rows(Patch) if patch.labels]
        units = parts_by_unit(rows_of_split(name, corpus.rows(Placement)))
    return releases.find_version(corpus.root, name, releases.held_out_lists(placed, patches, units))
