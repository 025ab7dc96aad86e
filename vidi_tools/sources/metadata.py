"""Record what is learned about sources in their rows of annotations/sources.csv."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TypedDict

from vidi_tools.corpus import Edit
from vidi_tools.records.sources import Source
from vidi_tools.sources.failures import SourceError

# Earlier releases also gave these reasons to live videos, and they left `confirmed` empty.
_ONCE_GUESSED_REASONS = ("unavailable", "not found")


class SourceFields(TypedDict, total=False):
    """New values for some columns of a source's row. The other columns stay as they are."""

    title: str
    channel: str
    licence: str
    description: str
    duration: float  # seconds
    gone: str  # the reason, or "" for a source that is available
    since: str  # the day on which it was first found gone, as YYYY-MM-DD
    confirmed: str  # the last day on which the service said that it is gone
    copied_from: str


def gone_today(failure: SourceError) -> SourceFields:
    """Return the values that mark a source as gone since today, for the failure's reason."""
    today = datetime.now(UTC).date().isoformat()
    return {"gone": failure.reason, "since": today, "confirmed": today}


def needs_recheck(row: Source) -> bool:
    """Return whether a source is recorded as gone on grounds that may not have been about it."""
    return row.gone in _ONCE_GUESSED_REASONS and not row.confirmed


def update_source_rows(edit: Edit, fields_by_video: Mapping[str, SourceFields]) -> None:
    """Update or add the row of each video.

    One that was gone already keeps its first date. A licence stays too, since a person may have
    given or corrected it.
    """
    rows = edit.table(Source)
    for video, fields in fields_by_video.items():
        row = rows.get(video) or Source(video=video)
        changes = fields.copy()
        if row.since and fields.get("gone"):
            changes["since"] = row.since
        if row.licence:
            changes["licence"] = row.licence
        if fields.get("gone") == "":
            changes["confirmed"] = ""
        edit.put(row.replace(**changes))
