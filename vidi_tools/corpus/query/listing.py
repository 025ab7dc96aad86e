"""List clips as `vidi list` shows them, each joined with its part, group, file and source."""

from collections.abc import Sequence

from pydantic import ConfigDict
from pydantic.dataclasses import dataclass

from vidi_tools.corpus.local.clip_database import file_stamps
from vidi_tools.corpus.local.clip_files import fetch_failures, files_on_disk
from vidi_tools.corpus.local.properties import media_properties
from vidi_tools.corpus.local.quality import recorded_quality
from vidi_tools.corpus.local.receipts import provisional_files
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.parts import stored_parts
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.corpus.store.database import keys_or_all
from vidi_tools.fileio.media_headers import MediaProperties
from vidi_tools.records.clips import Clip, Status
from vidi_tools.records.pairs import Pair
from vidi_tools.records.picture_quality import Defect, Quality
from vidi_tools.records.sources import Source
from vidi_tools.records.videos import local_hash, short_name


@dataclass(frozen=True, slots=True, config=ConfigDict(defer_build=True))
class ListedClip:
    """A clip with all that the corpus knows about it: one line of `vidi list --json`."""

    id: str
    video: str  # a YouTube id, a local file's name or a URL
    start: float | None  # in seconds; None for an image
    end: float | None
    labels: list[str]
    lang: str | None
    status: Status
    split: str | None  # the clip's part, such as `train`
    group: str  # the first of the sources that a split keeps together with this clip's
    file: str | None  # the absolute path of the media, once it is fetched
    failure: str | None  # why it could not be fetched, such as `private`
    query: str | None  # the search that proposed it
    # These describe the clip's source.
    title: str | None
    channel: str | None
    licence: str | None
    # These describe the clip's file, and are None without one.
    width: int | None = None  # in pixels
    height: int | None = None
    fps: float | None = None  # the average frame rate; None for an image
    codec: str | None = None  # of the picture, such as `h264` or `jpeg`
    has_audio: bool | None = None
    provisional: bool = False  # whether a better stream was withheld, which `fetch` will ask for
    # These are None until the file has been measured.
    quality: Quality | None = None
    defects: list[Defect] | None = None  # such as `black`, the chief one first
    reviewer: str | None = None  # who last judged the clip on the review page
    # These credit the source, where its channel and its own address do not.
    author: str | None = None
    link: str | None = None


def list_clips(corpus: Corpus, only: Filter | None = None) -> list[ListedClip]:
    """Return the clips that match `only`, or all clips, sorted by source and time."""
    only = only or Filter()
    clips = sorted(only.select(corpus), key=lambda clip: clip.sort_key)
    if only == Filter():
        groups = find_groups(clips, corpus.rows(Pair))
    else:
        groups = _groups_of_subset(corpus, clips)
    return _join(corpus, clips, groups, only.split_name)


def describe_clips(corpus: Corpus, clips: Sequence[Clip]) -> list[ListedClip]:
    """Return some clips as `list_clips` does, in their own order. They need not be stored."""
    groups = {clip.video: clip.video for clip in clips} | _groups_of_subset(corpus, clips)
    return _join(corpus, clips, groups, Filter.split_name)


def _join(
    corpus: Corpus, clips: Sequence[Clip], groups: dict[str, str], split_name: str
) -> list[ListedClip]:
    parts = stored_parts(corpus, clips, split_name)
    files = files_on_disk(corpus, clips)
    failures = fetch_failures(corpus, (clip for clip in clips if clip.id not in files))
    sources = corpus.sources(keys_or_all([clip.video for clip in clips]))
    unknown_source = Source(video="")
    stamps = file_stamps(files)
    properties = media_properties(corpus.root, files, stamps)
    qualities = recorded_quality(corpus.root, files, stamps)
    no_media = MediaProperties()
    provisional = provisional_files(corpus.root, files)
    listed = []
    for clip in clips:
        source = sources.get(clip.video, unknown_source)
        media = properties.get(clip.id, no_media)
        quality = qualities.get(clip.id)
        listed.append(
            ListedClip(
                id=clip.id,
                video=short_name(clip.video),
                start=clip.start,
                end=clip.end,
                labels=list(clip.labels),
                lang=clip.lang,
                status=clip.status,
                split=parts.get(clip.id),
                group=_group_name(groups[clip.video]),
                file=str(files[clip.id]) if clip.id in files else None,
                failure=failures.get(clip.id),
                query=clip.query or None,
                title=source.title or None,
                channel=source.channel or None,
                licence=source.licence or None,
                author=source.author or None,
                link=source.link or None,
                width=media.width,
                height=media.height,
                fps=media.fps,
                codec=media.codec,
                has_audio=media.has_audio,
                provisional=clip.id in provisional,
                quality=quality,
                defects=list(quality.defects) if quality else None,
                reviewer=clip.reviewer or None,
            )
        )
    return listed


def _group_name(first_source: str) -> str:
    """Return the name that a group is listed under: the short name of its first source."""
    # Two local files may share a name, so their groups keep the hash.
    return first_source if local_hash(first_source) else short_name(first_source)


def _groups_of_subset(corpus: Corpus, clips: Sequence[Clip]) -> dict[str, str]:
    """Return the group of each source of `clips`, reading only the clips that may share one."""
    corpus.update_index(Pair)
    related_sources = corpus.index.tied_to(clip.video for clip in clips)
    related_clips = corpus.rows(Clip, list(related_sources), column="video")
    related_ids = keys_or_all([clip.id for clip in related_clips])
    pairs = corpus.rows(Pair, related_ids, column="a")
    return find_groups(related_clips, pairs)
