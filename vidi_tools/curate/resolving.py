"""Turn an entry, which is text as a file spells it, into a clip with checked values.

An entry's video is one of three things: a link or YouTube id, a file on disk, or a file that an
annotation tool named but that is not on this machine.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import PureWindowsPath

from vidi_tools.curate.classes import clean_class_name
from vidi_tools.curate.formats.entry import Entry, RawLabels
from vidi_tools.curate.local_media import LocalMedia, missing_file_error
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import parse_lang, split_labels
from vidi_tools.records.clips import Clip, check_labels, parse_status
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import parse_time
from vidi_tools.records.videos import (
    IMAGE_SUFFIXES,
    is_local,
    is_path,
    local_video,
    parse_video,
    printable_name,
    source_suffix,
)


class EntryResolver:
    """A converter from entries to clips, for one taxonomy and one set of local files."""

    def __init__(self, taxonomy: Taxonomy, local_media: LocalMedia) -> None:
        self._taxonomy = taxonomy
        self._local_media = local_media
        # Cells repeat a lot over a million rows, so each distinct one is parsed once.
        self._parse_labels = cache(self._classes_of)
        self._parse_time = cache(parse_time)
        self._parse_video = cache(parse_video)
        self._parse_lang = cache(parse_lang)

    def resolve(self, entry: Entry) -> Clip:
        """Return the clip that an entry describes. Raise InvalidError for a bad value."""
        labels = self._parse_labels(entry.labels)
        start = self._parse_time(entry.start)
        end = self._parse_time(entry.end)
        has_times = start is not None or end is not None
        if entry.may_be_absent and self._is_absent_file(entry):
            source = _absent_file_source(entry, has_times)
        elif is_path(entry.video):
            file = self._local_media.file_of(entry)
            source = file.source
            if has_times and file.duration is None:
                raise InvalidError("span", "an image has no times. Leave start and end empty.")
            if not has_times and file.duration:  # Empty times mean the whole video.
                start = 0.0
                end = file.duration
        else:
            source = self._parse_video(entry.video)
            if not has_times and _needs_times(source, entry):
                raise InvalidError("span", "a link needs a start and an end. Give both times.")
        status = parse_status(entry.status)
        if status == "accepted" and not labels:
            status = "proposed"
        lang = self._parse_lang(entry.lang)
        return Clip.of(source, start, end, labels=labels, lang=lang, status=status)

    def _classes_of(self, labels: RawLabels) -> tuple[str, ...]:
        """Return the classes that an entry's labels name, sorted."""
        names = label_names(self._taxonomy, labels)
        return join_labels(self._taxonomy.resolve(name) for name in names)

    def _is_absent_file(self, entry: Entry) -> bool:
        return "://" not in entry.video and not self._local_media.path_of(entry)


def label_names(taxonomy: Taxonomy, labels: RawLabels) -> list[str]:
    """Return an entry's labels one by one, as typed. They need not be classes of `taxonomy`."""
    if isinstance(labels, str):
        return split_labels(taxonomy, labels)
    return [name for name in map(clean_class_name, labels) if name]


def join_labels(*label_sets: Iterable[str]) -> tuple[str, ...]:
    """Return the sorted union of labels. Raise InvalidError if `none` stands beside a class."""
    labels = tuple(sorted(set[str]().union(*label_sets)))
    check_labels(labels)
    return labels


def _absent_file_source(entry: Entry, has_times: bool) -> str:
    """Return the source `local:NAME` for a file that is not on this machine."""
    # A Windows path splits at both kinds of slash.
    name = printable_name(PureWindowsPath(entry.video).name)
    if not name:
        raise missing_file_error(entry)
    source = local_video(None, name)
    if not has_times and source_suffix(source) not in IMAGE_SUFFIXES:
        raise missing_file_error(entry)  # Only the file could tell where the whole video ends.
    return source


def _needs_times(source: str, entry: Entry) -> bool:
    """Return whether a source is a link to a video, whose length is unknown until it is fetched."""
    return not (is_local(source) or entry.is_image or source_suffix(source) in IMAGE_SUFFIXES)
