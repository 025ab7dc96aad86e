"""Choose clips by label, language, status, part of a split, source, or licence.

Clips are chosen in two passes. An SQL condition first narrows a million rows down to the
candidates, which may include a few too many. Python then applies the exact tests to those.
"""

import json
from collections.abc import Sequence, Set
from dataclasses import dataclass
from pathlib import PurePath

from vidi_tools.corpus.splits.parts import stored_parts
from vidi_tools.corpus.splits.settings import placements_file
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.corpus.store.database import Condition, sql_and, sql_in
from vidi_tools.corpus.store.tables import table_files
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.records.arguments import one_or_many
from vidi_tools.records.cells import choice_parser, find_part, parse_lang
from vidi_tools.records.clips import STATUSES, Clip
from vidi_tools.records.licences import Licence, parse_licence
from vidi_tools.records.pairs import Pair
from vidi_tools.records.splits import FrozenClip, Placement
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy, normalise_name
from vidi_tools.records.videos import YOUTUBE_PREFIX, local_video, parse_video, short_name

NO_PART = "none"  # what filters and counts call the clips that are in no part of a split
_MAX_CLASSES_IN_MESSAGE = 50
_SEQUENCE_FIELDS = ("labels", "langs", "statuses", "splits", "videos", "licences")

# Unlike a blank cell, a blank status in a filter does not mean `accepted`.
_parse_status = choice_parser("status", STATUSES)


@dataclass(frozen=True)
class Filter:
    """A choice of clips. A clip must match every field that is set, by any one of its values.

    Each field but `split_name` takes a sequence of strings, or a plain string as one value. Labels,
    languages, statuses and parts may be in any letter case.

    Attributes:
        labels: Classes or their aliases.
        langs: Language codes, or `und` for clips with no language.
        statuses: `proposed`, `accepted` or `rejected`.
        splits: Parts of the split: `train`, `val`, `test`, `foldN`, or `none` for clips in no part.
        videos: YouTube ids, links, or the names of local files.
        split_name: The split that `splits` refers to.
        licences: Licences of sources, such as `cc-by`, `CC BY-SA 4.0` or `unknown`. One with no
            version matches every version, and none matches a licence with other terms.
    """

    labels: Sequence[str] = ()
    langs: Sequence[str] = ()
    statuses: Sequence[str] = ()
    splits: Sequence[str] = ()
    videos: Sequence[str] = ()
    split_name: str = "default"
    licences: Sequence[str] = ()

    def __post_init__(self) -> None:
        for name in _SEQUENCE_FIELDS:
            # The dataclass is frozen, so a plain assignment would be refused.
            object.__setattr__(self, name, one_or_many(getattr(self, name)))

    def select(self, corpus: Corpus, ids: Sequence[str] | None = None) -> list[Clip]:
        """Return the clips that match, in file order. With `ids`, only those clips are tested.

        An unknown label, status, part, split or licence is a `UsageError`.
        """
        wanted = _parse_filter(self, corpus)
        clips = _candidates(corpus, wanted, ids)
        if wanted.classes:
            clips = [clip for clip in clips if not wanted.classes.isdisjoint(clip.labels)]
        if wanted.short_names:
            clips = [clip for clip in clips if short_name(clip.video) in wanted.short_names]
        if self.licences:
            clips = _under_licences(corpus, clips, self.licences)
        if wanted.parts:
            part_of_clip = stored_parts(corpus, clips, self.split_name)
            clips = [clip for clip in clips if part_of_clip.get(clip.id, NO_PART) in wanted.parts]
        return clips

    def classes(self, corpus: Corpus) -> set[str]:
        """Return the classes that `labels` name. An unknown label is a `UsageError`."""
        return {_parse_label(label, corpus.taxonomy) for label in self.labels}


@dataclass(frozen=True)
class _Criteria:
    """The values of a `Filter`, checked and in their canonical spelling. An empty set means any."""

    classes: set[str]
    langs: set[str]  # "" stands for no language
    statuses: set[str]
    parts: set[str]
    short_names: set[str]  # of sources, as `short_name` gives them


def _parse_filter(typed: Filter, corpus: Corpus) -> _Criteria:
    """Check the values of a filter against a corpus, and return them in canonical form."""
    classes = typed.classes(corpus)
    try:
        langs = {parse_lang(lang) or "" for lang in typed.langs}
        statuses = {_parse_status(status) for status in typed.statuses}
    except InvalidError as error:  # The mistake is in the request, not in a file.
        raise UsageError(error.message) from None
    parts = {_parse_part(part) for part in typed.splits}
    _require_split(corpus, typed.split_name)
    short_names = {_parse_short_name(video) for video in typed.videos}
    return _Criteria(
        classes=classes, langs=langs, statuses=statuses, parts=parts, short_names=short_names
    )


def _parse_label(label: str, taxonomy: Taxonomy) -> str:
    """Return the class that a label names. The error gives the nearest class, or the choices."""
    if name := taxonomy.find(label):
        return name
    if nearest := taxonomy.nearest(label):
        advice = f"Did you mean {nearest!r}?"
    elif len(taxonomy.classes) <= _MAX_CLASSES_IN_MESSAGE:
        advice = f"Use one of: {', '.join([*taxonomy.classes, NEGATIVE])}."
    else:
        advice = f"Use one of the {len(taxonomy.classes):,} classes in taxonomy.toml."
    raise UsageError(f"unknown label {label[:80]!r}. {advice}")


def _parse_part(text: str) -> str:
    if normalise_name(text) == NO_PART:
        return NO_PART
    if part := find_part(text):
        return part
    raise UsageError(f"{text[:40]!r} is not a part. Use train, val, test, fold1 or {NO_PART}.")


def _require_split(corpus: Corpus, name: str) -> None:
    """Raise an error if there is no split `name`. The default split need not exist yet."""
    if name != "default" and placements_file(name) not in table_files(corpus.root, Placement):
        raise UsageError(f"there is no split {name!r}. Check the name, or run `vidi split`.")


def _parse_short_name(text: str) -> str:
    """Return the short name of the source that a typed id, link or file name stands for."""
    try:
        return short_name(parse_video(text))
    except InvalidError:
        is_file_name = PurePath(text).name == text
        if is_file_name:
            return text
        message = "is no video id or address. Give a local file by its name alone."
        raise UsageError(f"{text[:200]!r} {message}") from None


def _under_licences(corpus: Corpus, clips: list[Clip], typed: Sequence[str]) -> list[Clip]:
    """Return the clips whose source has one of the typed licences."""
    licence_of = {video: parse_licence(row.licence) for video, row in corpus.sources().items()}
    in_use = {parse_licence(""), *licence_of.values()}
    matching = {licence for text in typed for licence in _licences_named(text, in_use)}
    unknown = parse_licence("")
    return [clip for clip in clips if licence_of.get(clip.video, unknown) in matching]


def _licences_named(text: str, in_use: Set[Licence]) -> list[Licence]:
    """Return those of a corpus's licences that a text names. A misspelt one is a `UsageError`."""
    wanted = parse_licence(text)
    matching = [licence for licence in in_use if wanted.includes(licence)]
    # An empty text is more likely an unset variable than a wish for unknown licences.
    if text.strip() and (matching or wanted.is_well_known):
        return matching
    names = ", ".join(sorted({licence.name for licence in in_use}))[:500]
    raise UsageError(f"no source has the licence {text[:80]!r}. This corpus has: {names}.")


def _candidates(corpus: Corpus, wanted: _Criteria, ids: Sequence[str] | None) -> list[Clip]:
    """Return the clips that may match. Ids, languages and statuses are already tested exactly."""
    corpus.update_index(Clip)
    conditions = [sql_in("key", ids)]
    if wanted.short_names:
        corpus.update_index(Pair)
        conditions.append(sql_in("video", _possible_sources(corpus, wanted.short_names)))
    if wanted.langs:
        conditions.append(sql_in("ifnull(lang, '')", list(wanted.langs)))
    if wanted.statuses:
        conditions.append(sql_in("status", list(wanted.statuses)))
    if wanted.classes:
        conditions.append(_may_have_class(wanted.classes))
    if wanted.parts and NO_PART not in wanted.parts:
        corpus.update_index(Placement, FrozenClip)
        conditions.append(_may_be_in_part(wanted.parts))
    condition = sql_and(conditions)
    return corpus.select(Clip, condition)


def _possible_sources(corpus: Corpus, short_names: Set[str]) -> list[str]:
    """Return the canonical names of all the sources with these short names, among others."""
    names = set()
    for name in short_names:
        as_youtube_id = YOUTUBE_PREFIX + name
        as_file_name = local_video(content_hash=None, name=name)
        names.update([name, as_youtube_id, as_file_name])
    # The ties lead from `local:NAME` to each `local:HASH/NAME`.
    return list(corpus.index.tied_to(names))


def _may_have_class(classes: Set[str]) -> Condition:
    """Return the condition that the JSON text of a clip's labels contains one of `classes`."""
    sql = " OR ".join("instr(labels, ?)" for _ in classes)
    return Condition(sql, [json.dumps(name) for name in classes])


def _may_be_in_part(parts: Set[str]) -> Condition:
    """Return the condition that some split freezes a clip, or puts it or its source in `parts`."""
    in_parts = sql_in("part", list(parts))
    units = f"(SELECT unit FROM placements WHERE {in_parts.sql})"
    sql = f"video IN {units} OR key IN {units} OR key IN (SELECT id FROM frozen)"
    return Condition(sql, [*in_parts.parameters, *in_parts.parameters])
