"""The `kinetics` format: PART.csv, and the media in PART/CLASS/, as in the Kinetics dataset."""

from collections import defaultdict
from collections.abc import Iterator

from vidi_tools.corpus.splits.loading import LoadedSplit
from vidi_tools.corpus.store.tables import as_csv
from vidi_tools.export.bundle import HAS_NO_PART, Bundle, is_image
from vidi_tools.export.formats.kinetics_layout import (
    COLUMNS,
    add_media_by_label,
    label_row,
    short_id,
)
from vidi_tools.records.export_names import has_fractional_time
from vidi_tools.records.videos import youtube_id


def add_files(bundle: Bundle) -> None:
    """Add a CSV for each part, with a row for each label of a clip, and the clips' media."""
    rows_by_part = defaultdict(list)
    # `youtube_id` cannot name another kind of source, so those need one more column.
    needs_sources = not all(youtube_id(clip.video) for clip in bundle.split.clips)
    for clip in bundle.split.clips:
        part = bundle.part_of(clip)
        if is_image(clip):
            bundle.missing[clip.id] = "is an image"
        elif part is None:
            bundle.missing[clip.id] = HAS_NO_PART
        else:
            last_cells = [part, clip.video] if needs_sources else [part]
            for label in clip.labels:
                rows_by_part[part].append(label_row(clip, label, short_id(clip)) + last_cells)
            add_media_by_label(bundle, clip, folder=part)
            bundle.count += 1

    header = [*COLUMNS, "split", "video"] if needs_sources else [*COLUMNS, "split"]
    for part, rows in rows_by_part.items():
        bundle.files[f"{part}.csv"] = as_csv([header, *rows]).encode()
    bundle.notes.extend(_caveats(bundle.split))


def _caveats(split: LoadedSplit) -> Iterator[str]:
    """Yield a note for each way in which these clips differ from what Kinetics' readers expect."""
    if not split.parts:
        yield "There is no split, so every clip is in train."
    if any(len(clip.labels) > 1 for clip in split.clips):
        yield "A clip with several labels has a row for each."
    if any(has_fractional_time(clip.start, clip.end) for clip in split.clips):
        yield "Some times have fractions, which file names drop. Such a name ends in a key."
    if not all(youtube_id(clip.video) for clip in split.clips):
        yield "A source that is not on YouTube has the clip's id, and is named under `video`."
