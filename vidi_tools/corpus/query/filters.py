"""Choose clips by label, language, status, part or source."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from vidi_tools.corpus.splits.parts import stored_parts
from vidi_tools.corpus.splits.settings import placements_file
from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.corpus.store.database import sql_in
from vidi_tools.corpus.store.tables import table_files
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.records.cells import parse_lang, parse_part
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.splits import FrozenClip, Placement
from vidi_tools.records.videos import YOUTUBE, local_video, parse_video, short_name

_UNITS = "(SELECT unit FROM placements WHERE part IN (SELECT value FROM json_each(?)))"

_MAY_BE_IN = f"video IN {_UNITS} OR key IN {_UNITS} OR key IN (SELECT id FROM frozen)"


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
            sql_in(ids),
            sql_in(list(corpus.index.tied_to(names)) if videos else None, "video"),
            sql_in([lang or "" for lang in langs] or None, "ifnull(lang, '')"),
            sql_in(self.statuses or None, "status"),
            (" OR ".join(["instr(labels, ?)"] * len(labels)) or "1", list(map(json.dumps, labels))),
            (_MAY_BE_IN, [json.dumps(list(splits))] * 2)
            if splits and None not in splits
            else sql_in(None),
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
