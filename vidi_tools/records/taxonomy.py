"""The classes of a corpus, and how a label is matched to its class.

A label is text that someone typed. It names a class by the class's name or by one of its aliases,
in any letter case and with any separators.
"""

import difflib
import hashlib
import re
import unicodedata
from functools import cached_property, lru_cache

from pydantic import BaseModel, ConfigDict, Field

from vidi_tools.errors import InvalidError

FORMAT = 1  # the newest corpus format that this version of vidi reads
NEGATIVE = "none"  # the label of a clip that shows no incident

_MAX_LABEL_CHARACTERS = 80  # that are shown in a message, or compared to find the nearest class
_I_WITH_COMBINING_DOT = "i\u0307"  # what `casefold` makes of the Turkish İ
_DOTLESS_I = "ı"


@lru_cache(maxsize=4096)
def normalise_name(text: str) -> str:
    """Return the form in which names are compared, so that `On_Fire` equals `on fire`.

    Letter case, separators and the dots of Turkish i's make no difference.
    """
    folded = unicodedata.normalize("NFKC", text).casefold()
    folded = folded.replace(_I_WITH_COMBINING_DOT, "i").replace(_DOTLESS_I, "i")
    return re.sub(r"[\s_/-]+", " ", folded).strip()


class Incident(BaseModel):
    """One class of the taxonomy: a kind of incident, such as a flood."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    description: str = ""
    looks: list[str] = Field(
        default=[], description="Phrases that tell a model what the class may look like."
    )
    aliases: list[str] = Field(default=[], description="Other names that mean this class.")
    places: list[str] = Field(default=[], description="The places in which to search for it.")


class Taxonomy(BaseModel):
    """The content of annotations/taxonomy.toml: the classes and places of a corpus."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    format: int = Field(default=FORMAT, description="The format version of the whole corpus.")
    places: list[str] = []
    ordinary: list[str] = Field(
        default=[], description="Phrases that tell a model what a clip with no incident looks like."
    )
    classes: dict[str, Incident] = {}

    @cached_property
    def _class_of_label(self) -> dict[str, str]:
        """The class that each normalised name or alias stands for. A name overrules an alias."""
        class_of_label = {}
        for name, incident in self.classes.items():
            for alias in incident.aliases:
                class_of_label[normalise_name(alias)] = name
        for name in (*self.classes, NEGATIVE):
            class_of_label[normalise_name(name)] = name
        return class_of_label

    @cached_property
    def digest(self) -> str:
        """A hash that changes whenever some label would be matched to another class."""
        return hashlib.sha256(repr(self._class_of_label).encode()).hexdigest()

    def find(self, label: str) -> str | None:
        """Return the class that `label` names, or None if it names none."""
        return self._class_of_label.get(normalise_name(label))

    def current_name(self, label: str) -> str:
        """Return today's name for a label that was stored earlier, or the label if it has none."""
        return self.find(label) or label

    def nearest(self, label: str) -> str | None:
        """Return the class that a misspelt label probably means, or None if none is close."""
        match = _closest_match(normalise_name(label), tuple(self._class_of_label))
        return self._class_of_label[match] if match else None

    def resolve(self, label: str) -> str:
        """Return the class that `label` names, or raise an error that suggests the nearest one."""
        if name := self.find(label):
            return name
        if nearest := self.nearest(label):
            advice = f"Did you mean {nearest!r}?"
        else:
            advice = "Add it to taxonomy.toml, or import with --add-labels."
        message = f"unknown label {label[:_MAX_LABEL_CHARACTERS]!r}. {advice}"
        raise InvalidError("unknown-label", message)


@lru_cache(maxsize=1024)  # A file may repeat one misspelling in thousands of rows.
def _closest_match(label: str, known_labels: tuple[str, ...]) -> str | None:
    matches = difflib.get_close_matches(label[:_MAX_LABEL_CHARACTERS], known_labels, n=1)
    return matches[0] if matches else None
