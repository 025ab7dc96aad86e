"""The errors of reading media. Unlike the readers, this module is quick to import."""

from pathlib import Path

from vidi_tools.errors import VidiError


class MediaError(VidiError):
    """A media file is unreadable or damaged."""


def damaged_error(path: Path) -> MediaError:
    """Return the error to raise for a file that opens but cannot be read to its end."""
    return MediaError(f"{path} is damaged or cut short. Get a new copy of it.")
