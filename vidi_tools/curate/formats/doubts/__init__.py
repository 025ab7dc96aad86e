"""Look for signs that a table would be misread, and guess at the layout that would read it.

A guess is only ever shown to the user. It is written so that, given back as options, it raises no
doubt again.
"""

from vidi_tools.curate.formats.doubts import labels, times, videos
from vidi_tools.curate.formats.doubts.columns import Columns
from vidi_tools.curate.formats.entry import ReadOptions
from vidi_tools.curate.formats.table import Layout, Table


def find_doubts(table: Table, layout: Layout, options: ReadOptions) -> list[str]:
    """Return why a table may be misread, as sentences, and change `layout` to the best guess.

    Raises an error with the rule `NO_TABLE` if no column could be the video.
    """
    columns = Columns(table, layout, options)
    videos.check_video(columns)
    times.check_start(columns)
    times.check_end(columns)
    times.check_other_spans(columns)
    times.check_unit(columns)
    times.check_frame_rate(columns)
    labels.check_labels(columns)
    labels.check_other_labels(columns)
    return columns.doubts
