"""The `vidi` format: data/CLASS.csv as in the published dataset, and media in videos/CLASS/."""

from collections import defaultdict

from vidi_tools.corpus.store.tables import as_csv
from vidi_tools.export.bundle import Bundle
from vidi_tools.export.formats.kinetics_layout import COLUMNS, add_media_by_label, label_row
from vidi_tools.records.export_names import safe_file_name
from vidi_tools.records.videos import youtube_id


def add_files(bundle: Bundle) -> None:
    """Add a CSV for each class, with a `split` column if there is a split, and the clips' media."""
    split = bundle.split
    placed_groups = {split.groups[clip.video] for clip in split.clips if clip.id in split.parts}
    rows_by_file = defaultdict(list)
    for clip in split.clips:
        # The layout cannot say which clips are copies of each other. Whoever imported this clip
        # and split it could therefore part it from the rest of its group, which would leak.
        if clip.id not in split.parts and split.groups[clip.video] in placed_groups:
            bundle.missing[clip.id] = "has no part in the split, and its group has"
            continue
        source_id = youtube_id(clip.video) or clip.video
        extra_cells = [(clip.lang or "").upper()]
        if split.parts:
            extra_cells.append(split.parts.get(clip.id, ""))
        for label in clip.labels:
            rows_by_file[_csv_path(label)].append(label_row(clip, label, source_id) + extra_cells)
        add_media_by_label(bundle, clip, folder="videos")
        bundle.count += 1

    header = [*COLUMNS, "lang"]
    if split.parts:
        header.append("split")
    for path, rows in rows_by_file.items():
        bundle.files[path] = as_csv([header, *rows]).encode()


def _csv_path(label: str) -> str:
    name = safe_file_name(label).replace(" ", "_")
    return f"data/{name}.csv"
