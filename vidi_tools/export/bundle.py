"""The bundle that an export format fills with files, and the clip records that formats share."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypedDict
from xml.etree import ElementTree

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.corpus.splits.loading import LoadedSplit
from vidi_tools.corpus.splits.settings import TRAIN
from vidi_tools.corpus.store.database import keys_or_all
from vidi_tools.export.contents import FileContent, MediaFile
from vidi_tools.export.identity import Identity
from vidi_tools.records.clips import Clip
from vidi_tools.records.sources import Source
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.records.videos import youtube_id

# Reasons for which something is missing from an export. Each follows an id in a sentence.
HAS_NO_PART = "has no part in the split"
LISTED_WITHOUT_MEDIA = "is listed, but is not on disk"


class ClipRecord(TypedDict):
    """A clip as JSON. No field is ever null, so readers infer the same types for every part."""

    id: str
    source: str
    youtube_id: str  # "" for other sources
    start: float  # in seconds; both times are 0 for an image
    end: float
    labels: list[str]
    lang: str  # "und" if it is unknown
    group: str  # shared by the clips that a split keeps together


@dataclass
class Bundle:
    """An export in the making. A format reads the first five fields, and fills the others."""

    corpus: Corpus
    split_name: str
    split: LoadedSplit  # the clips to export, with their parts and files
    with_media: bool
    identity: Identity

    files: dict[str, FileContent] = field(default_factory=dict)  # by path within the export
    notes: list[str] = field(default_factory=list)  # for the user
    missing: dict[str, str] = field(default_factory=dict)  # the reason, by clip or patch id
    version: int | None = None  # of a frozen split
    count: int = 0  # of the clips or sequences exported

    @property
    def classes(self) -> list[str]:
        """The labels that the accepted clips have, sorted."""
        return sorted({label for clip in self.split.clips for label in clip.labels})

    @property
    def label_choices(self) -> list[str]:
        """Every label that an annotator may give: the classes of the taxonomy, and `none`."""
        return [*sorted(self.corpus.taxonomy.classes), NEGATIVE]

    @property
    def exported_clips(self) -> list[Clip]:
        """The clips that the export lists, with or without their media, once a format has run."""
        listed = (None, LISTED_WITHOUT_MEDIA)
        return [clip for clip in self.split.clips if self.missing.get(clip.id) in listed]

    @property
    def videos(self) -> set[str]:
        """The sources of the exported clips."""
        return {clip.video for clip in self.exported_clips}

    @cached_property
    def sources(self) -> list[Source]:
        """What is known of each source of the exported clips, sorted, once a format has run."""
        videos = sorted(self.videos)
        rows = self.corpus.sources(keys_or_all(videos))
        return [rows.get(video) or Source(video=video) for video in videos]

    @property
    def missing_test_clips(self) -> int:
        """The number of the test set's clips that the export lacks, once a format has run."""
        return len(self.identity.test_clips - {clip.id for clip in self.exported_clips})

    def part_of(self, clip: Clip) -> str | None:
        """Return a clip's part, or None if the split leaves it out. With no split, all is train."""
        return self.split.parts.get(clip.id) if self.split.parts else TRAIN

    def take_clips_by_part(self, allow_images: bool = False) -> dict[str, list[Clip]]:
        """Return the clips that can be exported with their media, by part, and count them.

        The other clips are recorded in `missing`, so a format calls this once. Readers take videos
        or images and not both, so `allow_images` holds only in a corpus that has no video.
        """
        if not self.split.parts:
            self.notes.append("There is no split, so every clip is in train. Run `vidi split`.")
        takes_images = allow_images and all(map(is_image, self.split.clips))
        clips_by_part = defaultdict(list)
        for clip in self.split.clips:
            part = self.part_of(clip)
            if part is None:
                self.missing[clip.id] = HAS_NO_PART
            elif self.with_media and clip.id not in self.split.files:
                self.missing[clip.id] = "is not on disk"
            elif is_image(clip) and not takes_images:
                self.missing[clip.id] = "is an image, which this export cannot hold"
            else:
                clips_by_part[part].append(clip)
                self.count += 1
        return dict(sorted(clips_by_part.items()))

    def clip_record(self, clip: Clip) -> ClipRecord:
        return ClipRecord(
            id=clip.id,
            source=clip.video,
            youtube_id=youtube_id(clip.video) or "",
            start=float(clip.start or 0),
            end=float(clip.end or 0),
            labels=list(clip.labels),
            lang=clip.lang or "und",
            group=self.split.groups[clip.video],
        )

    def clip_index(self, clips: Sequence[Clip], file_key: str | None) -> bytes:
        """Return the clips' records as JSON Lines, with each clip's file name under `file_key`."""
        if not file_key:
            return json_lines(map(self.clip_record, clips))
        records = ({file_key: clip_file_name(clip), **self.clip_record(clip)} for clip in clips)
        return json_lines(records)

    def add_media(self, clips: Iterable[Clip], folder: str) -> None:
        """Add the clips' files to a folder under the corpus's names, if the export has media."""
        if self.with_media:
            for clip in clips:
                media = MediaFile(self.split.files[clip.id])
                self.files[f"{folder}/{clip_file_name(clip)}"] = media


def is_image(clip: Clip) -> bool:
    return clip.start is None


def duration_seconds(clip: Clip) -> float:
    """Return a clip's length, which is 0 for an image."""
    return (clip.end or 0) - (clip.start or 0)


def json_line(document: object) -> bytes:
    """Return a document as one line of UTF-8 JSON, with its newline."""
    return f"{json.dumps(document, ensure_ascii=False)}\n".encode()


def json_lines(documents: Iterable[object]) -> bytes:
    return b"".join(map(json_line, documents))


def xml_document(root: ElementTree.Element) -> bytes:
    """Return an element as indented XML, in UTF-8."""
    ElementTree.indent(root)
    return f"{ElementTree.tostring(root, encoding='unicode')}\n".encode()
