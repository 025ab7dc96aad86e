"""Turn an entry, which is text as a file spells it, into a clip with checked values.

An entry's video is one of three things: a link or YouTube id, a file on disk, or a file that is
not on this machine.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, cast

from vidi_tools.corpus.store.csv_sheets import name_columns
from vidi_tools.curate.classes import clean_class_name
from vidi_tools.curate.formats.entry import Entry, RawLabels
from vidi_tools.curate.local_media import LocalMedia, missing_file_error
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import (
    derive_id,
    escape_formula,
    event_of_group,
    one_line,
    parse_lang,
    parse_text,
    split_labels,
)
from vidi_tools.records.clips import Clip, Status, check_labels, parse_status
from vidi_tools.records.sources import Credit
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import check_span, parse_time
from vidi_tools.records.videos import (
    IMAGE_SUFFIXES,
    cannot_be_image,
    is_local,
    is_path,
    local_video,
    parse_video,
    printable_name,
    short_name,
    source_suffix,
)

_MAX_KEPT_CHARACTERS = 100_000  # A CSV reader refuses a cell that is much longer.
_LINK = re.compile(r"https?://\S+", re.IGNORECASE)
_HOST_BEFORE_PATH = re.compile(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}/")  # a link without https://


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
        self._parse_status = cache(parse_status)
        self._parse_event = cache(event_of_group)
        self._is_path = cache(is_path)
        self._absent_source = cache(self._name_absent_file)
        self._kept_name = cache(_kept_column_name)
        self._kept_cell = cache(_kept_cell)
        self._path_of_absent: dict[tuple[str, str], str] = {}  # by annotation file and source

    def resolve(self, entry: Entry) -> Clip:
        """Return the clip that an entry describes. Raise InvalidError for a bad value."""
        labels = self._parse_labels(entry.labels)
        start = self._parse_time(entry.start)
        end = self._parse_time(entry.end)
        has_times = start is not None or end is not None
        is_file = self._is_path(entry.video) or (entry.may_be_absent and _is_bare_name(entry.video))
        if is_file and entry.may_be_absent and not self._local_media.path_of(entry):
            source = self._absent_source(entry.file, entry.video)
            if not has_times and source_suffix(source) not in IMAGE_SUFFIXES:
                raise _unknown_length_error(source)
        elif is_file:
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
        status = self._parse_status(entry.status)
        if status == "accepted" and not labels:
            status = "proposed"
        check_span(start, end)
        if start is None and cannot_be_image(source):
            raise _unknown_length_error(source)
        return Clip(
            id=derive_id(source, start, end),
            video=source,
            start=start,
            end=end,
            labels=labels,
            lang=self._parse_lang(entry.lang),
            status=cast(Status, status),
            event=self._parse_event(entry.event),
            **(self._kept_fields(entry.extra) if entry.extra else {}),
        )

    def credit_of(self, entry: Entry) -> Credit | None:
        """Return the credit of an entry's source as it is stored, or None if it gives none."""
        if not entry.credit or not any(entry.credit):
            return None
        return Credit(*(parse_text(self._kept_cell(text)) for text in entry.credit))

    def _classes_of(self, labels: RawLabels) -> tuple[str, ...]:
        """Return the classes that an entry's labels name, sorted."""
        names = label_names(self._taxonomy, labels)
        return join_labels(self._taxonomy.resolve(name) for name in names)

    def _kept_fields(self, cells: Mapping[str, str]) -> dict[str, Any]:
        """Return the fields of a clip that hold the other cells of its row."""
        fields: dict[str, Any] = {}
        extra = {}
        for column, cell in cells.items():
            if column in Clip.incidental_columns:
                fields[column] = parse_text(self._kept_cell(cell))
            else:
                extra[self._kept_name(column)] = self._kept_cell(cell)
        return fields | {"extra": extra}

    def _name_absent_file(self, annotation_file: str, typed_path: str) -> str:
        """Return the source `local:NAME` for a file that is not on this machine."""
        path = typed_path.replace("\\", "/").removeprefix("./")
        name = printable_name(path.rpartition("/")[2])
        if not name.strip(".") or _HOST_BEFORE_PATH.match(path):
            raise missing_file_error(Entry(annotation_file, 1, typed_path))
        source = local_video(None, name)
        first_path = self._path_of_absent.setdefault((annotation_file, source), path)
        if first_path != path:
            message = (
                f"{path[:200]!r} and {first_path[:200]!r} have one name, and are not at hand to "
                "be told apart. Put the table where its paths lead to the files."
            )
            raise InvalidError("video", message)
        return source


def _kept_column_name(typed: str) -> str:
    """Return the name under which a column is kept, which must not be read as one of a clip's."""
    name = one_line(typed).lstrip("#=+-@ ") or "column"
    is_taken = name_columns([*Clip.columns(), name], Clip.columns())[-1] in Clip.columns()
    return f"original {name}" if is_taken else name


def _kept_cell(cell: str) -> str:
    """Return a cell as it is stored: on one line, as no formula, and with no secret link."""
    if len(cell) > _MAX_KEPT_CHARACTERS:
        return "(too long to keep)"
    return escape_formula(parse_text(_LINK.sub(_link_unless_secret, cell)))


def _link_unless_secret(link: re.Match[str]) -> str:
    try:
        parse_video(link[0])
    except InvalidError as error:
        if error.rule == "secret-url":
            return "(secret link)"
    return link[0]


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


def _is_bare_name(video: str) -> bool:
    return "://" not in video and not is_local(video)


def _unknown_length_error(source: str) -> InvalidError:
    message = (
        f"there is no file {short_name(source)[:200]!r}, and only it can tell where a row with no "
        "times ends. Run this where the table's paths lead to the files, or give --length SECONDS."
    )
    return InvalidError("video", message)


def _needs_times(source: str, entry: Entry) -> bool:
    """Return whether a source is a link to a video, whose length is unknown until it is fetched."""
    return not (is_local(source) or entry.is_image or source_suffix(source) in IMAGE_SUFFIXES)
