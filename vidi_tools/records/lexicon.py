"""The words that one language uses for the classes and places."""

import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from vidi_tools.records.taxonomy import normalise_name


class Lexicon(BaseModel):
    """annotations/queries/LANG.toml"""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    origin: Literal["model-translated", "machine", "native"] = Field(
        default="native", description="Who wrote the words."
    )
    pattern: str = Field(default="{term} {place}", description="How a term and a place combine.")
    terms: dict[str, list[str]] = Field(default={}, description="By class, the best term first.")
    places: dict[str, str] = Field(default={}, description="By place, its name in this language.")

    @field_validator("pattern")
    @classmethod
    def _has_term(cls, pattern: str) -> str:
        if "{term}" not in pattern:
            raise ValueError('the pattern needs {term}, as in "{term} {place}"')
        return pattern

    def phrase(self, term: str, place: str) -> str:
        """The pattern filled in. Any other brace, there or in the words, is plain text."""
        words = {"{term}": term, "{place}": place}
        return re.sub(r"\{term\}|\{place\}", lambda slot: words[slot[0]], self.pattern)

    def shared_terms(self) -> dict[str, list[str]]:
        """Each term that several classes use, as first spelt, with those classes."""
        spelling: dict[str, str] = {}
        users: dict[str, list[str]] = {}
        for label, terms in self.terms.items():
            for term in {
                spelling.setdefault(normalise_name(t), t): None for t in terms if t.strip()
            }:
                users.setdefault(term, []).append(label)
        return {term: labels for term, labels in users.items() if len(labels) > 1}
