"""Read corrections from Label Studio's JSON export of the tasks that vidi wrote."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from vidi_tools.curate.corrections.correction import (
    Correction,
    CorrectionItem,
    ExportedSpan,
    several_spans_error,
)
from vidi_tools.curate.formats.entry import as_text
from vidi_tools.errors import InvalidError
from vidi_tools.records import tasks

_SHAPE_ERRORS = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError)
_INPUTS = (tasks.LABELS_INPUT, tasks.STATUS_INPUT, tasks.SPAN_INPUT)


def read_label_studio(text: str, name: str) -> Iterator[CorrectionItem]:
    """Yield a correction or an error for each task. One that nobody has submitted says nothing."""
    for number, task in enumerate(_load_tasks(text, name), 1):
        try:
            yield _read_task(task, name)
        except InvalidError as error:
            yield InvalidError(error.rule, f"task {number}: {error.message}", name)
        except _SHAPE_ERRORS:
            message = f"task {number} is not one from `vidi export`. Import it without --update."
            yield InvalidError("unreadable", message, name)


def _load_tasks(text: str, name: str) -> list[Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        message = "this is not valid JSON. Give Label Studio's JSON export, or a table."
        raise InvalidError("unreadable", message, name, getattr(error, "lineno", 1)) from None
    records = document if isinstance(document, list) else [document]
    if records and not any(isinstance(record, dict) and "data" in record for record in records):
        message = "this has no Label Studio tasks. Export them as JSON, and not as JSON-MIN."
        raise InvalidError("unreadable", message, name)
    return records


def _read_task(task: Any, name: str) -> Correction:
    fields = {key: as_text(value) for key, value in task["data"].items()}
    submitted = [each for each in task.get("annotations", []) if not each.get("was_cancelled")]
    corrections = {_read_annotation(each["result"], fields, name) for each in submitted}
    if len(corrections) > 1:
        raise InvalidError("repeated-row", "its annotations disagree. Delete all but one.")
    if corrections:
        return corrections.pop()
    return Correction(
        file=name, line=1, id=fields[tasks.ID_FIELD], version=fields[tasks.VERSION_FIELD]
    )


def _read_annotation(results: Any, fields: dict[str, str], name: str) -> Correction:
    values = defaultdict(list)  # by the name of the input
    for result in results:
        if result.get("from_name") in _INPUTS:
            values[result["from_name"]].append(result["value"])
    if not values:
        message = "its annotation is empty, or is not of the config that `vidi export` wrote."
        raise InvalidError("unreadable", message)
    labels = {label for value in values[tasks.LABELS_INPUT] for label in value["choices"]}
    statuses = [status for value in values[tasks.STATUS_INPUT] for status in value["choices"]]
    span = _span(values[tasks.SPAN_INPUT], fields)
    return Correction(
        file=name,
        line=1,
        id=fields[tasks.ID_FIELD],
        version=fields[tasks.VERSION_FIELD],
        start=span.start,
        end=span.end,
        labels=tuple(sorted(map(as_text, labels))),
        status=";".join(statuses) or None,
    )


def _span(values: list[Any], fields: dict[str, str]) -> ExportedSpan:
    """Return the span that a timeline keeps. Its frames count from 1, with both ends included."""
    span = ExportedSpan.of_task(fields)
    ranges = [frames for value in values for frames in value["ranges"]]
    if not ranges:
        return span
    if len(ranges) > 1:
        raise several_spans_error()
    [frames] = ranges
    return span.trimmed(frames["start"] - 1, frames["end"], float(fields[tasks.FPS_FIELD]))
