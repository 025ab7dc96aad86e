"""Export a corpus, once its new footage is compared."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from vidi_tools.api.comparing import compare_new_footage
from vidi_tools.corpus import Corpus
from vidi_tools.export.stage import ExportResult, write_export
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Status


def export(
    corpus: Corpus,
    format: str,
    folder: Path | str,
    media: bool = True,
    split: str = "default",
    progress: Progress | None = None,
    statuses: Sequence[Status] = (),
    link: bool = False,
    licences: Sequence[str] = (),
) -> ExportResult:
    """Write the accepted clips, or the satellite sequences, to `folder` in one of the formats.

    With `media`, the media files are copied, without their location and device data. With `link`,
    those that have no such data are hard-linked instead, and editing one then edits the corpus's.
    With `licences`, such as `cc-by`, only the clips of sources under one of them are exported.

    An earlier export in the folder is replaced. The clips on disk that are new are compared first.
    A split is refused if its frozen part has changed, or if it leaks and was not made by clip.

    The formats `table`, `labelstudio` and `cvat` are for labelling. They hold the proposed clips
    too, or else those with `statuses`, and no split is refused for them.
    """
    return write_export(
        corpus,
        format,
        folder,
        media=media,
        link=link,
        licences=licences,
        split=split,
        statuses=statuses,
        compare_footage=partial(compare_new_footage, corpus, progress),
        progress=progress or Progress(),
    )
