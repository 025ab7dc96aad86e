"""Turn files, folders, lists of links, playlists and channels into the videos that they name."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER
from vidi_tools.corpus.store.decoding import decode_unicode
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.records.videos import VIDEO_SUFFIXES, is_local, is_path, parse_video
from vidi_tools.sources.local import files_under
from vidi_tools.sources.playlists import youtube_list_url

_LIST_SUFFIXES = (".txt", ".list", ".lst", ".urls", ".m3u")


@dataclass
class Inputs:
    """The videos to scan, in the order in which they were given. Some may be repeated."""

    files: list[Path] = field(default_factory=list)
    links: list[str] = field(default_factory=list)  # to videos, playlists and channels


def read_inputs(given: Iterable[str | Path], corpus_root: Path) -> Inputs:
    """Return the files and links that the arguments name, without using the network.

    Raise an error at the first that names nothing, so that no long run starts on a misspelling.
    """
    reader = _InputReader(corpus_root / CLIPS_FOLDER)
    for argument in given:
        path = _existing_path(str(argument), Path())
        if path and path.is_file() and path.suffix.lower() in _LIST_SUFFIXES:
            reader.add_list(path)
            continue
        try:
            reader.add(str(argument), Path())
        except InvalidError as error:
            raise UsageError(error.message) from None
    if not reader.inputs.files and not reader.inputs.links:
        raise UsageError("there is nothing to scan. Give a video, a folder or a link.")
    return reader.inputs


class _InputReader:
    """Collects inputs. No search of a folder enters `clips_folder`, the corpus's own media."""

    def __init__(self, clips_folder: Path) -> None:
        self.inputs = Inputs()
        self._clips_folder = clips_folder.resolve()

    def add_list(self, path: Path) -> None:
        """Add the link or the path on each line of a text file. `#` starts a line of comment."""
        lines = decode_unicode(path.read_bytes(), str(path)).split("\n")
        for number, line in enumerate(map(str.strip, lines), start=1):
            if not line or line.startswith("#"):
                continue
            try:
                self.add(line, path.parent)
            except InvalidError as error:
                raise error.at(str(path), number) from None

    def add(self, text: str, base: Path) -> None:
        """Add a link, a video or a folder. A relative path starts at `base`."""
        if path := _existing_path(text, base):
            self.inputs.files += self._videos_under(path) if path.is_dir() else [path]
        elif url := youtube_list_url(text):
            self.inputs.links.append(url)
        elif is_path(text) or is_local(text):
            raise InvalidError("video", f"there is no file or folder {text!r}. Check the path.")
        else:
            self.inputs.links.append(parse_video(text))

    def _videos_under(self, folder: Path) -> list[Path]:
        videos = [
            path
            for path in files_under(folder)
            if path.suffix.lower() in VIDEO_SUFFIXES and not path.is_relative_to(self._clips_folder)
        ]
        if not videos:
            message = f"{folder} holds no video to scan. Name a file with another suffix itself."
            raise InvalidError("video", message)
        return videos


def _existing_path(text: str, base: Path) -> Path | None:
    """Return the absolute path that a text names, or None if there is nothing there."""
    try:
        path = (base / Path(text).expanduser()).resolve(strict=True)
    except OSError, RuntimeError, ValueError:  # Also: too long for a path, ~nobody, or a NUL.
        return None
    return path if text else None
