"""The classes of a corpus, and how a typed label finds its class."""

import difflib
import hashlib
import re
import unicodedata
from functools import cached_property, lru_cache

from pydantic import BaseModel, ConfigDict, Field

from vidi_tools.errors import InvalidError

FORMAT = 1
NEGATIVE = "none"


@lru_cache(maxsize=4096)
def normalise_name(text: str) -> str:
    """What all spellings of a name share: case, separators and Turkish i's make no difference."""
    lowered = unicodedata.normalize("NFKC", text).casefold().replace("i̇", "i").replace("ı", "i")
    return re.sub(r"[\s_/-]+", " ", lowered).strip()


class Incident(BaseModel):
    """One class."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    description: str = ""
    looks: list[str] = Field(default=[], description="What it may look like, for a model.")
    aliases: list[str] = Field(default=[], description="Other names that mean this class.")
    places: list[str] = Field(default=[], description="The places to search it in.")


class Taxonomy(BaseModel):
    """annotations/taxonomy.toml"""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    format: int = Field(default=FORMAT, description="The format version of the whole corpus.")
    places: list[str] = []
    ordinary: list[str] = Field(default=[], description="What a negative may look like.")
    classes: dict[str, Incident] = {}

    @cached_property
    def _class_of(self) -> dict[str, str]:
        aliases = {
            normalise_name(a): name for name, entry in self.classes.items() for a in entry.aliases
        }
        return aliases | {normalise_name(name): name for name in (*self.classes, NEGATIVE)}

    @cached_property
    def digest(self) -> str:
        """Changes when a label would find another class."""
        return hashlib.sha256(repr(self._class_of).encode()).hexdigest()

    def find(self, label: str) -> str | None:
        """The class that `label` names, in any spelling."""
        return self._class_of.get(normalise_name(label))

    def current(self, label: str) -> str:
        """What a stored label is now called. One that names no class stays as it is."""
        return self.find(label) or label

    def resolve(self, label: str) -> str:
        """Like `find`, but an unknown label is an error that suggests the nearest class."""
        if name := self.find(label):
            return name
        fix = "Add it to taxonomy.toml, or import with --add-labels."
        if nearest := _nearest(normalise_name(label), tuple(self._class_of)):
            fix = f"Did you mean {self._class_of[nearest]!r}?"
        raise InvalidError("unknown-label", f"unknown label {label[:80]!r}. {fix}")


@lru_cache(maxsize=1024)
def _nearest(label: str, known: tuple[str, ...]) -> str | None:
    return next(iter(difflib.get_close_matches(label[:80], known, n=1)), None)
