"""Work out what one correction changes in its clip, or why it must be refused."""

from collections.abc import Sequence

from vidi_tools.curate.corrections.correction import Correction
from vidi_tools.curate.labelling import Change
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import STATUSES, Clip, Status, parse_status
from vidi_tools.records.tasks import task_version
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import local_hash, parse_video, short_name


def edited_clip(correction: Correction, clip: Clip, taxonomy: Taxonomy) -> Clip | None:
    """Return the clip as a correction has it, or None if nobody has edited the correction.

    Raises InvalidError if the result is no valid clip, or if the corpus has changed it too.
    """
    _refuse_other_video(correction, clip)
    start = clip.start if correction.start is None else correction.start
    end = clip.end if correction.end is None else correction.end
    status = _status(correction, clip)
    if _is_as_exported(correction, clip, status):
        return None
    is_retimed = (start, end) != (clip.start, clip.end)
    change = Change(
        labels=None if correction.labels is None else _classes(correction.labels, taxonomy),
        status=status,
        span=(format_time(start), format_time(end)) if is_retimed else None,
    )
    edited = change.apply(clip, taxonomy)
    if correction.version == task_version(edited):
        return None  # Only its spelling differs from the export's.
    if edited != clip and correction.version not in (None, task_version(clip)):
        raise InvalidError(
            "stale",
            "it has changed in the corpus too, since the export. Export it again, and repeat "
            "the correction.",
        )
    _refuse_misread_point(clip.start, edited.start)
    _refuse_misread_point(clip.end, edited.end)
    return edited


def _classes(labels: Sequence[str], taxonomy: Taxonomy) -> list[str]:
    """Return the classes that some labels name. Corrections never add one, so any other raises."""
    for label in labels:
        if not taxonomy.find(label) and not taxonomy.nearest(label):
            message = f"unknown label {label[:80]!r}. Correct it, or add it with `vidi label new`."
            raise InvalidError("unknown-label", message)
    return [taxonomy.resolve(label) for label in labels]


def _status(correction: Correction, clip: Clip) -> Status:
    name = parse_status(correction.status or clip.status)
    return next(status for status in STATUSES if status == name)


def _is_as_exported(correction: Correction, clip: Clip, status: Status) -> bool:
    """Return whether a correction says nothing, or still has the version that it was given.

    Its labels are taken as they are typed, since a class may have been renamed in the meantime.
    """
    if correction.end == 0:
        return False  # No clip has this end, so it is an edit, which is refused later.
    stated = {
        "start": correction.start,
        "end": correction.end,
        "labels": None if correction.labels is None else tuple(sorted(correction.labels)),
        "status": correction.status and status,
    }
    changes = {field: value for field, value in stated.items() if value is not None}
    return not changes or correction.version == task_version(clip.replace(**changes))


def _refuse_other_video(correction: Correction, clip: Clip) -> None:
    """Raise if a row names another video than its clip's, as after sorting only some columns."""
    typed = correction.video
    if typed in (None, clip.video, short_name(clip.video)):
        return
    video = parse_video(typed or "")
    # A code page may have lost the letters of a file's name, but not its hash.
    if (local_hash(video) or video) != (local_hash(clip.video) or clip.video):
        raise InvalidError(
            "video",
            f"its video is {short_name(clip.video)}, and this row has another. Check that the "
            "rows were sorted whole.",
        )


def _refuse_misread_point(old: float | None, new: float | None) -> None:
    """Raise if 1.234 came back as 1234, or the reverse, as where a point groups thousands."""
    if old is None or new is None:
        return
    smaller, larger = sorted([old, new])
    if smaller >= 1 and larger == round(smaller * 1000, 3):
        raise InvalidError(
            "spreadsheet-damage",
            f"a spreadsheet turned the time {format_time(old)} into {format_time(new)}. "
            "Restore it, and open the column as text.",
        )
