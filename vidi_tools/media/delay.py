"""Record how long after the start of its span a clip's first frame comes.

A clip's file starts with that frame, so it is needed to turn the file's times into the source's.
At an even frame rate the delay is under one frame, and times that ignore it still select the same
frames. So only a clip of uneven video records it, in a comment of the file.
"""

import re
from fractions import Fraction
from pathlib import Path

from av.container import OutputContainer

from vidi_tools.media.reader import open_media
from vidi_tools.media.video import Video

_COMMENT = "The first frame comes {} s after the start of the span."
_COMMENT_PATTERN = re.compile(_COMMENT.format(r"(\d{1,20}(?:/[1-9]\d{0,20})?)"))


def record_delay(output: OutputContainer, source: Video, seconds: Fraction) -> None:
    """Put the delay of a clip of `source` into its file, if it matters."""
    is_over_a_frame = seconds > source.frame_interval * source.time_base
    if seconds > 0 and (is_over_a_frame or not source.opens_evenly):
        output.metadata["comment"] = _COMMENT.format(seconds)


def read_delay(clip_file: Path) -> Fraction:
    """Return the delay that a clip's file records, in seconds, or else 0."""
    with open_media(clip_file) as container:
        recorded = _COMMENT_PATTERN.fullmatch(container.metadata.get("comment", ""))
    return Fraction(recorded[1] if recorded else 0)
