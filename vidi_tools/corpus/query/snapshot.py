"""Parse all the annotations of one moment, and collect every fault in them.

`Corpus` stops at the first broken row, and reads only the working folder. A snapshot goes on past
faults, and can be made from a git commit, as `vidi check` and `vidi diff` need. It uses no
database.
"""

from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any, Self

from pydantic import BaseModel

from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.parts import parts_by_clip, rows_of_split
from vidi_tools.corpus.splits.settings import SplitSettings, settings_file
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.tables import ParsedTable, is_table_file, parse_unless_hopeless
from vidi_tools.corpus.store.text_files import parse_toml, read_annotation_file
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.row import Row
from vidi_tools.records.sources import Source
from vidi_tools.records.splits import FrozenClip, Placement
from vidi_tools.records.tables import TABLES
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.withdrawals import Withdrawal, Withdrawals

_PARSED_SUFFIXES = (".csv", ".toml")


class _PermissiveTaxonomy(Taxonomy):
    """A stand-in for a missing or broken taxonomy. It accepts any label, so that rows parse."""

    def resolve(self, label: str) -> str:
        return label


class Snapshot:
    """The parsed annotation files of a corpus at one moment.

    Attributes:
        files: The content of each file, by its name in the corpus.
        faults: The errors that parsing has met so far.
        has_taxonomy: Whether taxonomy.toml could be read. If not, `taxonomy` accepts any label.
        tables: For each row type, the result of parsing each of its files, by file name.
        split_settings: The settings of each split that has valid ones, by the split's name.
    """

    def __init__(self, files: Mapping[str, bytes], like: Snapshot | None = None) -> None:
        """Parse `files`. Those that are unchanged from the snapshot `like` are not parsed again."""
        self.files = files
        self.faults: list[InvalidError] = []
        taxonomy = self._parse_taxonomy()
        self.has_taxonomy = taxonomy is not None
        self.taxonomy = taxonomy or _PermissiveTaxonomy()
        if like and like.files.get(layout.TAXONOMY) != files.get(layout.TAXONOMY):
            like = None  # The same text gives other labels under another taxonomy.
        self.tables = {model: self._parse_table_files(model, like) for model in TABLES}
        self.split_settings = self._parse_split_settings()

    @classmethod
    def of_folder(cls, root: Path) -> Self:
        """Return a snapshot of vidi.toml and annotations/ as they are on disk now."""
        files = {}
        size_faults = []
        paths = [*(root / "annotations").rglob("*"), root / layout.SETTINGS]
        for path in sorted(paths):
            if not path.is_file():
                continue
            name = path.relative_to(root).as_posix()
            if path.suffix.lower() not in _PARSED_SUFFIXES:
                files[name] = b""  # Only its name is needed, to report it as a stray file.
                continue
            try:
                files[name] = read_annotation_file(path, name)
            except InvalidError as fault:
                size_faults.append(fault)
        snapshot = cls(files)
        snapshot.faults += size_faults
        return snapshot

    def toml[Model: BaseModel](self, model: type[Model], name: str) -> Model | None:
        """Return a TOML file as a model, or None if it is absent or broken, which adds a fault."""
        if name not in self.files:
            return None
        try:
            return parse_toml(model, self.files[name], name)
        except InvalidError as fault:
            self.faults.append(fault)
            return None

    def rows[R: Row](self, model: type[R]) -> list[R]:
        """Return the valid rows of a table, from all its files, but none of a withdrawn source."""
        return self.withdrawals.screen(model, self.stored_rows(model))

    def stored_rows[R: Row](self, model: type[R]) -> list[R]:
        """Return the valid rows of a table as its files have them."""
        return list(chain.from_iterable(parsed.rows for parsed in self.tables[model].values()))

    @cached_property
    def withdrawals(self) -> Withdrawals:
        """The sources and channels that are withdrawn."""
        rows = self.stored_rows(Withdrawal)
        return Withdrawals(rows, self.stored_rows(Source) if rows else ())

    @cached_property
    def clips(self) -> dict[str, Clip]:
        """All valid clips, by id."""
        return {clip.id: clip for clip in self.rows(Clip)}

    @cached_property
    def accepted(self) -> list[Clip]:
        """The accepted clips, which are the ones that reach splits, exports and baselines."""
        return [clip for clip in self.clips.values() if clip.status == "accepted"]

    @cached_property
    def groups(self) -> dict[str, str]:
        """The group of each source that has a clip, named by the group's first source."""
        return find_groups(list(self.clips.values()), self.rows(Pair))

    @cached_property
    def parts(self) -> dict[str, dict[str, str]]:
        """The part of each accepted clip that has one, by the split's name and then by clip id."""
        frozen_clips = self.rows(FrozenClip)
        parts_by_split = {}
        for file, parsed in self.tables[Placement].items():
            split = PurePosixPath(file).stem
            part_of_unit = {row.unit: row.part for row in parsed.rows}
            frozen_in_split = rows_of_split(split, frozen_clips)
            parts_by_split[split] = parts_by_clip(self.accepted, part_of_unit, frozen_in_split)
        return parts_by_split

    def _parse_taxonomy(self) -> Taxonomy | None:
        """Return the taxonomy, or None if it is absent or broken, which adds a fault."""
        if layout.TAXONOMY not in self.files:
            return None
        try:
            return layout.parse_taxonomy(self.files[layout.TAXONOMY])
        except InvalidError as fault:
            self.faults.append(fault)
            return None

    def _parse_table_files(
        self, model: type[Row], like: Snapshot | None
    ) -> dict[str, ParsedTable[Any]]:
        """Parse each file of a table, or reuse its result from `like`, and add its faults."""
        parsed_files = {}
        for name in sorted(self.files):
            if not is_table_file(model, name):
                continue
            if like and like.files.get(name) == self.files[name]:
                parsed = like.tables[model][name]
            else:
                parsed = parse_unless_hopeless(model, self.files[name], name, self.taxonomy)
            parsed_files[name] = parsed
            self.faults += parsed.faults
        return parsed_files

    def _parse_split_settings(self) -> dict[str, SplitSettings]:
        settings_by_split = {}
        for name in self.files:
            split = PurePosixPath(name).stem
            if name != settings_file(split):
                continue
            if settings := self.toml(SplitSettings, name):
                settings_by_split[split] = settings
        return settings_by_split
