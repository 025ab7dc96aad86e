"""The names by which a clip is known in the labelling tasks that `export` writes.

A task is one clip, handed to a spreadsheet, Label Studio or CVAT to be corrected. It carries the
clip's id, its span, and its version, which shows later whether the corpus has changed meanwhile.
"""

from vidi_tools.records.clips import Clip
from vidi_tools.records.times import format_time

TABLE_FILE = "clips.csv"
TABLE_COLUMNS = (
    *("id", "video", "start", "end", "labels", "status"),
    *("lang", "split", "event", "watch", "media", "version"),
)

# The keys of a Label Studio task's data, and the attributes of CVAT's marker.
ID_FIELD = "clip_id"
VERSION_FIELD = "clip_version"
START_FIELD = "clip_start"
END_FIELD = "clip_end"
FPS_FIELD = "fps"

# The names of the inputs that an annotator changes.
LABELS_INPUT = "labels"
STATUS_INPUT = "status"
SPAN_INPUT = "span"
# The label of the track or range that covers the clip, and that is shortened to trim it.
MARKER_LABEL = "vidi clip"


def task_version(clip: Clip) -> str:
    """Return a clip's version after a letter, so that no spreadsheet takes it for a number."""
    return f"v{clip.version}"


def task_fields(clip: Clip) -> dict[str, str]:
    """Return the fields by which a task names its clip."""
    return {
        ID_FIELD: clip.id,
        VERSION_FIELD: task_version(clip),
        START_FIELD: format_time(clip.start),
        END_FIELD: format_time(clip.end),
    }


def whole_frames(seconds: float, fps: float) -> int:
    """Return the number of frames that a timeline of this length has, which is at least one."""
    return max(1, round(seconds * fps))
