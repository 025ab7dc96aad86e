"""Clips as users see them: each with its split, group and file."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from pydantic import ConfigDict
from pydantic.dataclasses import dataclass as model

from vidi_tools.corpus.database import among, few
from vidi_tools.corpus.files import failures, on_disk
from vidi_tools.corpus.groups import find_groups
from vidi_tools.corpus.sequences import scenes_of
from vidi_tools.corpus.splits import placements_file, stored_parts
from vidi_tools.corpus.store import Corpus
from vidi_tools.corpus.tables import table_files
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.records.cells import parse_lang, parse_part
from vidi_tools.records.patches import Patch
from vidi_tools.records.rows import STATUSES, Clip, FrozenClip, Pair, Placement, Status
from vidi_tools.records.videos import YOUTUBE, local_hash, local_video, parse_video, short_name

_UNITS = "(SELECT unit FROM placements WHERE part IN (SELECT value FROM json_each(?)))"
_MAY_BE_IN = f"video IN {_UNITS} OR key IN {_UNITS} OR key IN (SELECT id FROM frozen)"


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


@dataclass(frozen=True)
class Filter:
    """Which clips. A clip must match every field that is set, and any one value of it."""

    labels: Sequence[str] = ()
    langs: Sequence[str] = ()
    statuses: Sequence[str] = ()
    splits: Sequence[str] = ()
    videos: Sequence[str] = ()
    split_name: str = "default"

    def select(self, corpus: Corpus, ids: Sequence[str] | None = None) -> list[Clip]:
        """The clips that match, of all or of some ids."""
        try:
            labels = {corpus.taxonomy.resolve(label) for label in self.labels}
            langs = {parse_lang(lang) for lang in self.langs}
            splits = {None if part == "none" else parse_part(part) for part in self.splits}
        except InvalidError as error:
            raise (error if error.file else UsageError(error.message)) from None
        name = self.split_name
        if name != "default" and placements_file(name) not in table_files(corpus.root, Placement):
            raise UsageError(f"there is no split {name!r}. Check the name, or run `vidi split`.")
        videos = {_short_name(video) for video in self.videos}
        corpus.update_index(Clip, *[Pair] * bool(videos), *[Placement, FrozenClip] * bool(splits))
        names = {
            spelling
            for name in videos
            for spelling in (name, YOUTUBE + name, local_video(None, name))
        }
        clauses = [
            among(ids),
            among(list(corpus.index.tied_to(names)) if videos else None, "video"),
            among([lang or "" for lang in langs] or None, "ifnull(lang, '')"),
            among(self.statuses or None, "status"),
            (" OR ".join(["instr(labels, ?)"] * len(labels)) or "1", list(map(json.dumps, labels))),
            (_MAY_BE_IN, [json.dumps(list(splits))] * 2)
            if splits and None not in splits
            else among(None),
        ]
        where = " AND ".join(f"({clause})" for clause, _ in clauses)
        found = corpus.index.rows(Clip, where, [value for _, values in clauses for value in values])
        matches = [
            clip
            for clip in found
            if (not labels or labels.intersection(clip.labels))
            and (not videos or short_name(clip.video) in videos)
        ]
        parts = stored_parts(corpus, matches, self.split_name) if splits else {}
        return [clip for clip in matches if not splits or parts.get(clip.id) in splits]


def _short_name(typed: str) -> str:
    try:
        return short_name(parse_video(typed))
    except InvalidError:
        if PurePath(typed).name != typed:
            message = "is no video id or address. Give a local file by its name alone."
            raise UsageError(f"{typed[:200]!r} {message}") from None
        return typed


def list_clips(corpus: Corpus, only: Filter | None = None) -> list[ListedClip]:
    """The clips that match `only`, or all of them, by source and time."""
    only = only or Filter()
    clips = sorted(only.select(corpus), key=lambda clip: clip.order)
    groups, parts = (
        _groups_of(corpus, clips, only == Filter()),
        stored_parts(corpus, clips, only.split_name),
    )
    files = on_disk(corpus, clips)
    failed = failures(corpus, (clip for clip in clips if clip.id not in files))
    sources = corpus.sources(few([clip.video for clip in clips]))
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
    return find_groups(related, corpus.rows(Pair, few([clip.id for clip in related]), "a"))


@dataclass(frozen=True)
class Summary:
    """A corpus in numbers. Rejected clips count only in `clips` and `statuses`."""

    clips: int
    videos: int
    seconds: float
    on_disk: int
    to_fetch: int
    statuses: dict[str, int]
    failures: dict[str, int]
    splits: dict[str, int]
    languages: dict[str, int]
    labels: dict[str, int]
    sequences: dict[str, int]  # satellite patches, by label
    sequences_on_disk: int


def summarise(corpus: Corpus) -> Summary:
    """Count the clips in each way that `vidi status` shows."""
    everything = corpus.clips()
    clips = [clip for clip in everything if clip.status != "rejected"]
    files = on_disk(corpus, clips)
    failed = failures(corpus, (clip for clip in clips if clip.id not in files))
    parts, patches = stored_parts(corpus, everything), corpus.rows(Patch)
    return Summary(
        clips=len(everything),
        videos=len({clip.video for clip in clips}),
        seconds=round(sum((clip.end or 0) - (clip.start or 0) for clip in clips), 3),
        on_disk=len(files),
        to_fetch=len(clips) - len(files) - len(failed),
        statuses={status: sum(c.status == status for c in everything) for status in STATUSES},
        failures=_count(failed.values()),
        splits=_count(parts.get(c.id, "none") for c in clips if c.status == "accepted"),
        languages=_count(clip.lang or "und" for clip in clips),
        labels=_count(label for clip in clips for label in clip.labels),
        sequences=_count("".join(patch.labels) or "unlabelled" for patch in patches),
        sequences_on_disk=sum(bool(scenes_of(corpus.root, patch)) for patch in patches),
    )


def _count(values: Iterable[str]) -> dict[str, int]:
    return dict(Counter(values).most_common())
