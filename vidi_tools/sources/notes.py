"""Keep what is learned of sources in annotations/sources.csv."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from vidi_tools.corpus import Edit
from vidi_tools.records.sources import Source
from vidi_tools.sources.failures import SourceError


def gone_facts(failure: SourceError) -> dict[str, Any]:
    """The fields of a source that was found gone today."""
    return {"gone": failure.reason, "since": datetime.now(UTC).date().isoformat()}


def note_sources(edit: Edit, facts: Mapping[str, Mapping[str, Any]]) -> None:
    """Update each video's row. One that was gone already keeps its first date."""
    sources = edit.table(Source)
    for video, fields in facts.items():
        known = sources.get(video) or Source(video=video)
        still_gone = {"since": known.since} if known.since and fields.get("gone") else {}
        edit.put(known.replace(**{**fields, **still_gone}))
