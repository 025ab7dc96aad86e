"""Clips as users see them: each with its split, group and file."""

from collections.abc import Sequence

from pydantic import ConfigDict
from pydantic.dataclasses import dataclass as model

from vidi_tools.corpus.local.clip_files import fetch_failures, files_on_disk
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.parts import stored_parts
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.corpus.store.database import keys_or_all
from vidi_tools.records.clips import Clip, Status
from vidi_tools.records.pairs import Pair
from vidi_tools.records.videos import local_hash, short_name


@model(frozen=True, slots=True, config=ConfigDict(defer_build=True))
class ListedClip:
    """A line of `vidi list --json`."""

    id: str
    video: str
    start: float | None
    end: float | None
    labels: list[str]
    lang: str | None
    status: Status
    split: str | None
    group: str
    file: str | None
    failure: str | None
    query: str | None
    title: str | None
    channel: str | None
    licence: str | None


def list_clips(corpus: Corpus, only: Filter | None = None) -> list[ListedClip]:
    """The clips that match `only`, or all of them, by source and time."""
    only = only or Filter()
    clips = sorted(only.select(corpus), key=lambda clip: clip.order)
    groups, parts = (
        _groups_of(corpus, clips, only == Filter()),
        stored_parts(corpus, clips, only.split_name),
    )
    files = files_on_disk(corpus, clips)
    failed = fetch_failures(corpus, (clip for clip in clips if clip.id not in files))
    sources = corpus.sources(keys_or_all([clip.video for clip in clips]))
    listed = []
    for clip in clips:
        source, group = sources.get(clip.video), groups[clip.video]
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
                # Two local files may share a name, so their groups keep the hash.
                group=group if local_hash(group) else short_name(group),
                file=str(files[clip.id]) if clip.id in files else None,
                failure=failed.get(clip.id),
                query=clip.query or None,
                title=(source and source.title) or None,
                channel=(source and source.channel) or None,
                licence=(source and source.licence) or None,
            )
        )
    return listed


def _groups_of(corpus: Corpus, clips: Sequence[Clip], are_all: bool) -> dict[str, str]:
    """The groups of some clips' sources, from only those clips that may share one with them."""
    if are_all:
        return find_groups(clips, corpus.rows(Pair))
    corpus.update_index(Pair)
    related = corpus.rows(Clip, list(corpus.index.tied_to(clip.video for clip in clips)), "video")
    return find_groups(related, corpus.rows(Pair, keys_or_all([clip.id for clip in related]), "a"))
