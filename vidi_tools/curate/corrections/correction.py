"""The correction of one clip, which the readers of all kinds of file give."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from vidi_tools.errors import InvalidError
from vidi_tools.records import tasks
from vidi_tools.records.times import floor_time, parse_time


@dataclass(frozen=True, kw_only=True)
class Correction:
    """A clip as a file has it now, edited or not. A field is None if the file does not say."""

    file: str
    line: int
    id: str
    version: str | None  # the clip's `task_version` when it was exported
    video: str | None = None
    start: float | None = None
    end: float | None = None
    labels: tuple[str, ...] | None = None  # as they are typed
    status: str | None = None


type CorrectionItem = Correction | InvalidError


class ExportedSpan(NamedTuple):
    """The span that a clip had when its task was made. An image has no times."""

    start: float | None
    end: float | None

    @classmethod
    def of_task(cls, fields: Mapping[str, str]) -> Self:
        return cls(parse_time(fields[tasks.START_FIELD]), parse_time(fields[tasks.END_FIELD]))

    def trimmed(self, first: int, stop: int | None, fps: float) -> ExportedSpan:
        """Return the part from frame `first` of the clip, from 0, up to `stop` or else its end.

        An end that was not moved keeps its exact time, which need not be that of a frame.
        """
        if self.start is None or self.end is None:
            return self
        start = floor_time(self.start + max(first, 0) / fps)
        if stop is None or stop >= tasks.whole_frames(self.end - self.start, fps):
            return ExportedSpan(start, self.end)
        return ExportedSpan(start, floor_time(self.start + stop / fps))


def several_spans_error() -> InvalidError:
    message = f"{tasks.MARKER_LABEL!r} must cover one stretch of the clip. Leave exactly one."
    return InvalidError("span", message)
