"""The `videofolder` format of Hugging Face `datasets`, with a dataset card and Croissant file."""

import hashlib
from datetime import UTC, datetime
from pathlib import Path

from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.git import git
from vidi_tools.corpus.store.team_settings import Settings
from vidi_tools.corpus.store.text_files import read_toml
from vidi_tools.export.bundle import Bundle
from vidi_tools.export.formats.croissant import IndexFile, croissant_json
from vidi_tools.export.formats.dataset_card import dataset_card
from vidi_tools.export.formats.provenance import find_provenance
from vidi_tools.records.licences import UNKNOWN

_HUGGING_FACE_PART_NAMES = {"val": "validation"}


def add_files(bundle: Bundle) -> None:
    """Add a folder of media and records for each part, README.md and croissant.json.

    No folder is named after a class: `datasets` would take "train accident" for a split.
    """
    clips_by_part = {
        _HUGGING_FACE_PART_NAMES.get(part, part): clips
        for part, clips in bundle.take_clips_by_part(allow_images=True).items()
    }
    # `datasets` expects a metadata.jsonl to name media files.
    index_name = "metadata.jsonl" if bundle.with_media else "clips.jsonl"
    file_key = "file_name" if bundle.with_media else None
    index_files = []
    for part, clips in clips_by_part.items():
        path = f"{part}/{index_name}"
        index = bundle.clip_index(clips, file_key)
        bundle.files[path] = index
        bundle.add_media(clips, folder=part)
        index_files.append(IndexFile(part, path, sha256=hashlib.sha256(index).hexdigest()))

    root = bundle.corpus.root
    settings = read_toml(Settings, root, layout.SETTINGS) or Settings()
    dataset = settings.dataset
    provenance = find_provenance(bundle, dataset.license)
    if provenance.own_clips and provenance.own_licence == UNKNOWN:
        bundle.notes.append(
            "The card names no licence for the annotations. Set it under [dataset] in vidi.toml."
        )
    bundle.files["README.md"] = dataset_card(bundle, dataset, provenance, clips_by_part).encode()
    bundle.files["croissant.json"] = croissant_json(
        bundle,
        dataset,
        provenance,
        index_files,
        date_published=dataset.published or _last_change_day(root),
    )


def _last_change_day(root: Path) -> str:
    """Return the day, as YYYY-MM-DD, of the annotations' last commit, or else of their last edit.

    Today's date would not do, because the same corpus must give the same bytes.
    """
    committed = git(root, "log", "-1", "--no-show-signature", "--format=%cs", "--", "annotations")
    if committed:
        return committed.decode().strip()
    newest = max(path.stat().st_mtime for path in (root / "annotations").rglob("*.csv"))
    return datetime.fromtimestamp(newest, UTC).date().isoformat()
