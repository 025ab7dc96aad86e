"""Read the JSON of the Incidents Dataset, which labels images.

The file maps an image's file name to `{"url": ..., "incidents": {"flooded": 1, "fog": 0}}`. A 1
says that the image shows the class, and a 0 that someone checked and it does not.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from vidi_tools.curate.formats.entry import Entry, Origin, as_text
from vidi_tools.errors import InvalidError
from vidi_tools.records.taxonomy import NEGATIVE

_MAX_FILE_NAME_CHARS = 255


def is_image(record: Mapping[str, Any]) -> bool:
    """Return whether a JSON object describes an image of the Incidents Dataset."""
    return bool(record.keys() & {"incidents", "places"})


def read_image(file_name: str, image: Any, origin: Origin) -> Iterator[Entry]:
    """Yield the one entry of an image: the file beside the JSON if it is there, else its URL."""
    labels = _labels(image.get("incidents", {}))
    local_copy = Path(origin.file).parent / file_name[:_MAX_FILE_NAME_CHARS]
    url = image.get("url")
    source = as_text(url) if url and not local_copy.is_file() else file_name
    yield Entry(
        origin.file, origin.line, video=source, labels=labels, is_image=True, may_be_absent=True
    )


def _labels(incidents: Mapping[str, object]) -> tuple[str, ...]:
    """Return the classes that are marked 1, or `none` if the image lists no class at all.

    A 0 rules out only its own class, so an image with nothing but zeros still awaits a label.
    """
    if any(mark not in (0, 1) for mark in incidents.values()):
        raise InvalidError("unreadable", "an incident is neither 0 nor 1. Correct it.")
    if not incidents:
        return (NEGATIVE,)
    return tuple(label for label, mark in incidents.items() if mark)
