"""A stored split: its settings, where it puts each unit, and the clips that it has frozen."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from vidi_tools.corpus.database import few
from vidi_tools.corpus.store import Corpus, Edit
from vidi_tools.corpus.text import parse_toml, read_toml
from vidi_tools.errors import InvalidError
from vidi_tools.records.rows import Clip, FrozenClip, Placement, split_name

TRAIN = "train"
MAX_FOLDS = 100
_MARKS = {
    "imported",
    "frozen",
    "frozen_sequences",
}  # what vidi notes of a split, beside its options


class SplitSettings(BaseModel):
    """annotations/splits/NAME.toml: only what two branches that extend a split write alike."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    ratios: str = Field(
        default="80/10/10", description="Training, validation and test, in percent."
    )
    folds: int | None = Field(default=None, ge=2, le=MAX_FOLDS, description="Replaces the ratios.")
    seed: int = Field(default=0, ge=0, lt=2**63)
    by: Literal["group", "clip"] = "group"
    only_fetched: bool = False
    imported: bool = Field(default=False, description="Whether imports may add to the split.")
    frozen: str = Field(default="", description="The seal of its list of frozen clips.")
    frozen_sequences: str = Field(default="", description="The seal of its held-out patches.")

    @field_validator("ratios")
    @classmethod
    def _as_percent(cls, text: str) -> str:
        numbers = re.split(r"\s*[/:,]\s*", text.strip())
        if len(numbers) != 3 or not all(
            re.fullmatch(r"\d{1,3}|\d{0,3}\.\d{1,4}", n) for n in numbers
        ):
            raise ValueError("give train/val/test, such as 80/10/10 or 80/0/20")
        ratios = [Decimal(number) for number in numbers]
        if sum(ratios) not in (1, 10, 100):
            raise ValueError(f"they add up to {sum(ratios)}, and must add up to 100")
        if not ratios[0]:
            raise ValueError("training must have a share")
        return "/".join(f"{(100 * ratio / sum(ratios)).normalize():f}" for ratio in ratios)

    @property
    def shares(self) -> dict[str, int]:
        """Each part's share, as a whole number."""
        if self.folds:
            return {f"fold{number + 1}": 1 for number in range(self.folds)}
        millionths = (int(Decimal(ratio) * 10_000) for ratio in self.ratios.split("/"))
        return dict(zip((TRAIN, "val", "test"), millionths, strict=True))

    @property
    def deals_clips(self) -> bool:
        """Whether new clips are placed one by one. A leak that was imported is not added to."""
        return self.by == "clip" and not self.imported

    def in_use(self) -> dict[str, object]:
        """The settings that count: the ratios or the folds, and the rest."""
        return self.model_dump(exclude={"ratios" if self.folds else "folds", *_MARKS})

    def as_toml(self) -> str:
        """The text of its file."""
        import tomlkit

        marks = self.model_dump(include=_MARKS, exclude_defaults=True)
        return tomlkit.dumps(self.in_use() | marks)


def placements_file(name: str) -> str:
    """The file with the part of each unit."""
    return f"annotations/splits/{name}.csv"


def settings_file(name: str) -> str:
    """The file with the options that a split was made with."""
    return f"annotations/splits/{name}.toml"


def frozen_file(name: str) -> str:
    """The file with a split's held-out clips. The split is frozen while that has rows."""
    return f"annotations/frozen/{name}.csv"


def rows_of[SplitRow: (Placement, FrozenClip)](
    name: str, rows: Iterable[SplitRow]
) -> list[SplitRow]:
    """The rows that belong to one split."""
    rows = list(rows)
    one_a_file = {row.file: row for row in rows}
    files = {file for file, row in one_a_file.items() if split_name(row) == name}
    return [row for row in rows if row.file in files]


def parts_of(
    clips: Iterable[Clip], units: Mapping[str, str], frozen: Iterable[FrozenClip]
) -> dict[str, str]:
    """The part of each accepted clip that has one, by clip id, given the part of each unit."""
    held_out = {row.id: row.part for row in frozen}
    parts = {}
    for clip in clips:
        part = units.get(clip.id) or units.get(clip.video)
        if held_out:
            # A new clip of a held-out video can join neither its frozen part nor training.
            part = held_out.get(clip.id, part if part == TRAIN else None)
        if part and clip.status == "accepted":
            parts[clip.id] = part
    return parts


def stored_parts(corpus: Corpus, clips: Sequence[Clip], name: str = "default") -> dict[str, str]:
    """The part of each accepted clip that has one in the split `name`, by clip id."""
    ids = few([clip.id for clip in clips])
    placed = corpus.rows(Placement, ids and [*ids, *(clip.video for clip in clips)], "unit")
    frozen = corpus.rows(FrozenClip, ids, "id")
    # A row of each file besides, which shows that its split is frozen.
    frozen += corpus.index.rows(
        FrozenClip, "rowid IN (SELECT min(rowid) FROM frozen GROUP BY file)"
    )
    return parts_of(
        clips, {row.unit: row.part for row in rows_of(name, placed)}, rows_of(name, frozen)
    )


def read_settings(corpus: Corpus, name: str) -> SplitSettings:
    """The settings of a split, or the default ones."""
    return read_toml(SplitSettings, corpus.root, settings_file(name)) or SplitSettings()


def stored_settings(edit: Edit, name: str) -> SplitSettings | None:
    """The settings of a split, if it has a file of them."""
    text = edit.read(settings_file(name))
    return None if text is None else parse_toml(SplitSettings, text.encode(), settings_file(name))


def infer_settings(
    rows: Sequence[Placement], clips: Sequence[Clip], given: Mapping[str, object]
) -> SplitSettings:
    """Settings for a new split, or for one that was imported or typed, which they must keep."""
    inferred: dict[str, object] = {}
    folds = [int(row.part.removeprefix("fold")) for row in rows if row.part.startswith("fold")]
    if folds and "ratios" not in given:
        inferred["folds"] = max(2, *folds)
    parts = parts_of(clips, {row.unit: row.part for row in rows}, ())
    placed = {(clip.video, parts[clip.id]) for clip in clips if clip.id in parts}
    if len(placed) > len({video for video, _ in placed}):
        inferred["by"] = "clip"
    return SplitSettings.model_validate({**inferred, **given})


def foreign_parts(
    settings: SplitSettings, rows: Iterable[Placement | FrozenClip]
) -> Iterator[InvalidError]:
    """The stored parts that the split does not have."""
    parts = list(settings.shares)
    for row in rows:
        if row.part not in parts:
            message = (
                f"{row.part} is not a part of this split, which has {parts[0]} to {parts[-1]}. "
                "Correct the row, or start again with --reset or --name."
            )
            yield InvalidError("part", message, row.file, row.line)


def seal(frozen: Iterable[FrozenClip]) -> str:
    """A hash of the frozen clips, class by class. Names stay out, so a class can be renamed."""
    members = defaultdict(list)
    for row in frozen:
        for label in row.labels:
            members[label].append(f"{row.media_key} {row.part}")
    lines = sorted(",".join(sorted(clips)) for clips in members.values())
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def frozen_faults(
    name: str, settings: SplitSettings, frozen: Sequence[FrozenClip], clips: Mapping[str, Clip]
) -> Iterator[tuple[str, InvalidError]]:
    """How the held-out clips differ from when they were frozen, each with the clip's id."""
    if settings.frozen and settings.frozen != seal(frozen):
        message = (
            f"{frozen_file(name)} is not as it was frozen. Restore it; or, to thaw the split, "
            "delete it and this file's `frozen` line."
        )
        yield "", InvalidError("frozen", message, settings_file(name))
    for row in frozen:
        clip = clips.get(row.id)
        if not clip or clip.status != "accepted":
            change = f"is {clip.status}" if clip else "was deleted"
        elif (clip.span, clip.labels) != (row.span, row.labels):
            change = "has another span" if clip.span != row.span else "has other labels"
        else:
            continue
        message = f"clip {row.id} is frozen in {row.part} of {name}, and {change}. Undo that."
        yield row.id, InvalidError("frozen", message, (clip or row).file, (clip or row).line)
