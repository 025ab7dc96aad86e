"""Label Studio: exported tasks, their JSON-MIN form, and a webhook's single annotation."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from vidi_tools.curate.formats.entry import Context, Entries, Entry, Remark, as_text
from vidi_tools.errors import InvalidError
from vidi_tools.records.videos import IMAGE_SUFFIXES, VIDEO_SUFFIXES

_DEFAULT_RATE = "24"  # of a <Video> tag that states none
_RATE_FIELDS = ("fps", "framerate", "frameRate", "frame_rate")


def is_task(record: Mapping[str, Any]) -> bool:
    """Whether a JSON object is a task, in any of the three forms."""
    is_full = isinstance(record.get("data"), dict) and bool(record.keys() & {"id", "annotations"})
    return is_full or {"annotation", "task"} <= record.keys() or "annotation_id" in record


def read_task(record: Any, context: Context, entry: Callable[..., Entry]) -> Entries:
    """Ranges of frames, spans in seconds, and choices for a whole file."""
    data = (record["task"] if "annotation" in record else record).get("data", record)
    project = record.get("project")
    config = project.get("label_config", "") if isinstance(project, dict) else ""
    source = _source(data, _attribute(config, "value"))
    values = [value for value in _values(record) if value.keys() & {"ranges", "start", "choices"}]
    if not values:
        yield Remark("left out: a Label Studio task with no span or choice")
    for value in values:
        labels = value.get("timelinelabels") or value.get("labels") or value.get("choices") or ()
        spans = [(value.get("start"), value.get("end"))]
        if "ranges" in value:
            rate = _rate(data, config, context, entry("").file)
            # Frames count from 1, and both ends are in.
            spans = [((r["start"] - 1) / rate, r["end"] / rate) for r in value["ranges"]]
        for span in spans:
            yield entry(
                source, *map(as_text, span), tuple(map(as_text, labels)), may_be_absent=True
            )


def _values(record: Any) -> list[Any]:
    if "annotation_id" in record:
        lists = (field for field in record.values() if isinstance(field, list))
        return [value for field in lists for value in field if isinstance(value, dict)]
    annotations = (
        [record["annotation"]] if "annotation" in record else record.get("annotations", [])
    )
    kept = (annotation for annotation in annotations if not annotation.get("was_cancelled"))
    return [result["value"] for each in kept for result in each["result"] if "value" in result]


def _attribute(config: str, name: str) -> str:
    found = re.search(rf"""<Video\b[^>]*?\s{name}\s*=\s*["']([^"']*)""", config, re.IGNORECASE)
    return found[1] if found else ""


def _rate(data: Any, config: str, context: Context, file: str) -> float:
    stated = (_attribute(config, "framerate") or _DEFAULT_RATE) if config else ""
    fields = [stated[1:]] if stated.startswith("$") else _RATE_FIELDS
    if stated and not stated.startswith("$"):
        return float(stated)
    if rate := context.fps or next((data[field] for field in fields if field in data), None):
        return float(rate)
    raise InvalidError(
        "frame-rate",
        "this Label Studio export counts frames and states no frame rate. Give the `framerate` of "
        f"the project's <Video> tag with --fps; it is {_DEFAULT_RATE} if the tag has none.",
        file,
    )


def _source(data: Any, field: str) -> str:
    media = (
        text
        for text in data.values()
        if isinstance(text, str) and any(s in text.lower() for s in VIDEO_SUFFIXES + IMAGE_SUFFIXES)
    )
    link = as_text(data.get(field.lstrip("$")) or next(media, None) or data["video"])
    parts = urlsplit(link)
    if "/data/local-files" in parts.path:
        return parse_qs(parts.query)["d"][0]
    if "/data/upload/" in parts.path:  # It puts eight random digits before an upload's name.
        return re.sub(r"^[0-9a-f]{8}-", "", unquote(parts.path.rpartition("/")[2]))
    is_stored = parts.scheme in ("s3", "gs", "azure-blob") or "signature" in parts.query.lower()
    return unquote(parts.path.rpartition("/")[2]) if is_stored else link
