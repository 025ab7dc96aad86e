"""All the annotations at one moment, with every fault in them. No database takes part."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Self

from pydantic import BaseModel

from vidi_tools.corpus.splits.groups import find_groups
from vidi_tools.corpus.splits.parts import parts_of, rows_of_split
from vidi_tools.corpus.splits.settings import SplitSettings, settings_file
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.tables import ParsedTable, is_table_file, parse_table
from vidi_tools.corpus.store.text_files import parse_toml, read_annotation_file
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.row import Row
from vidi_tools.records.splits import FrozenClip, Placement
from vidi_tools.records.tables import TABLES
from vidi_tools.records.taxonomy import Taxonomy


class _AnyLabel(Taxonomy):
    """Stands in for a broken taxonomy, so that the other files can still be read."""

    def resolve(self, label: str) -> str:
        return label


class Snapshot:
    """Files by their names in the corpus, parsed."""

    def __init__(self, files: Mapping[str, bytes], like: Snapshot | None = None) -> None:
        """The files that are the same in `like` are not parsed again."""
        self.files, self.faults = files, list[InvalidError]()
        self.taxonomy: Taxonomy = _AnyLabel()
        self.has_taxonomy = False
        try:
            if layout.TAXONOMY in files:
                self.taxonomy, self.has_taxonomy = (
                    layout.parse_taxonomy(files[layout.TAXONOMY]),
                    True,
                )
        except InvalidError as fault:
            self.faults.append(fault)
        is_alike = like and like.files.get(layout.TAXONOMY) == files.get(layout.TAXONOMY)
        self.tables: dict[type[Row], dict[str, ParsedTable[Any]]] = {
            model: {
                name: like.tables[model][name]
                if like and is_alike and like.files.get(name) == files[name]
                else parse_table(model, files[name], name, self.taxonomy)
                for name in sorted(files)
                if is_table_file(model, name)
            }
            for model in TABLES
        }
        self.faults += [f for t in self.tables.values() for file in t.values() for f in file.faults]
        self.split_settings = {
            PurePosixPath(name).stem: settings
            for name in files
            if name == settings_file(PurePosixPath(name).stem)
            and (settings := self.toml(SplitSettings, name))
        }

    @classmethod
    def of_folder(cls, root: Path) -> Self:
        """The files as they are on disk."""
        files, too_large = {}, []
        for path in sorted([*(root / "annotations").rglob("*"), root / layout.SETTINGS]):
            if path.is_file():
                name = path.relative_to(root).as_posix()
                is_read = path.suffix.lower() in (".csv", ".toml")
                try:
                    files[name] = read_annotation_file(path, name) if is_read else b""
                except InvalidError as fault:
                    too_large.append(fault)
        snapshot = cls(files)
        snapshot.faults += too_large
        return snapshot

    def toml[Model: BaseModel](self, model: type[Model], name: str) -> Model | None:
        """A TOML file, if it is there and sound. Its fault is noted."""
        try:
            return parse_toml(model, self.files[name], name) if name in self.files else None
        except InvalidError as fault:
            self.faults.append(fault)
            return None

    def rows[R: Row](self, model: type[R]) -> list[R]:
        """The rows of a table that could be read."""
        return [row for parsed in self.tables[model].values() for row in parsed.rows]

    @cached_property
    def clips(self) -> dict[str, Clip]:
        """The clips by id."""
        return {clip.id: clip for clip in self.rows(Clip)}

    @cached_property
    def accepted(self) -> list[Clip]:
        """The clips that count."""
        return [clip for clip in self.clips.values() if clip.status == "accepted"]

    @cached_property
    def groups(self) -> dict[str, str]:
        """The group of each source."""
        return find_groups(list(self.clips.values()), self.rows(Pair))

    @cached_property
    def parts(self) -> dict[str, dict[str, str]]:
        """For each split, the part of each accepted clip that has one."""
        frozen, parts = self.rows(FrozenClip), {}
        for file, parsed in self.tables[Placement].items():
            name, units = PurePosixPath(file).stem, {row.unit: row.part for row in parsed.rows}
            parts[name] = parts_of(self.accepted, units, rows_of_split(name, frozen))
        return parts
