"""Doubts about which column of a table names the video."""

from vidi_tools.curate.formats.doubts.columns import Columns
from vidi_tools.curate.formats.doubts.time_columns import find_time_pairs
from vidi_tools.curate.formats.table import COLUMNS_ADVICE, NO_TABLE, is_most
from vidi_tools.curate.formats.video_names import (
    could_be_id,
    find_file_names,
    is_link_or_media_file,
)
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import find_part

_VIDEO_WORDS = {"video", "clip", "movie", "film", "file", "recording", "key", "name", "id"}


def check_video(columns: Columns) -> None:
    if columns.layout.of("video"):
        _check_names_beside_links(columns)
        return
    video = _guess_video(columns)
    if video is None:
        message = f"no column is named as the video. {COLUMNS_ADVICE}"
        rule = "columns" if columns.options.columns else NO_TABLE
        raise InvalidError(rule, message, columns.table.sheet.name)
    columns.layout.columns["video"] = [video]
    has_header = columns.table.has_header
    columns.doubts.append("No column is named as the video." if has_header else "It has no header.")
    for index in columns.unused():
        if columns.cells(index) and all(map(find_part, set(columns.cells(index)))):
            columns.layout.columns.setdefault("split", [index])


def _check_names_beside_links(columns: Columns) -> None:
    """Doubt bare names that are not at hand, if another column has links or files."""
    [video] = columns.layout.of("video")
    cells = set(columns.cells(video))
    stems = columns.options.finder.media_stems_near(columns.table.path)
    file_names = find_file_names(cells, columns.table.header[video], stems)
    names = {name for name in file_names if name not in stems}
    if "video" in columns.options.columns or not is_most(cell in names for cell in cells):
        return
    for index in columns.unused():
        if is_most(map(is_link_or_media_file, columns.cells(index))):
            columns.layout.columns["video"] = [index]
            columns.doubts.append(f"Either of {columns.describe([video, index])} may be the video.")
            return


def _guess_video(columns: Columns) -> int | None:
    for index in columns.unused():
        if is_most(map(is_link_or_media_file, columns.cells(index))):
            return index
    for index in columns.unused():
        if is_most(map(could_be_id, columns.cells(index))) and not columns.holds_numbers(index):
            return index
    if not columns.layout.of("start") and not find_time_pairs(columns):
        return None  # Bare names with no times could be a table of anything.
    named = [index for index in columns.unused() if columns.has_word(index, _VIDEO_WORDS)]
    texts = [index for index in columns.unused() if not columns.holds_numbers(index)]
    return next(iter(named or texts), None)
