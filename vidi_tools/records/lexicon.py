"""The search terms that one language has for the taxonomy's classes and places."""

import re
from collections import defaultdict
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from vidi_tools.records.taxonomy import normalise_name


class Lexicon(BaseModel):
    """The content of annotations/queries/LANG.toml: one language's words for search queries."""

    model_config = ConfigDict(extra="forbid", defer_build=True)

    origin: Literal["model-translated", "machine", "native"] = Field(
        default="native", description="Who wrote the words."
    )
    pattern: str = Field(
        default="{term} {place}", description="The template that joins a term and a place."
    )
    terms: dict[str, list[str]] = Field(
        default={}, description="The search terms of each class, the best first."
    )
    places: dict[str, str] = Field(
        default={}, description="The name of each place in this language."
    )

    @field_validator("pattern")
    @classmethod
    def _require_term_placeholder(cls, pattern: str) -> str:
        if "{term}" not in pattern:
            raise ValueError('the pattern needs {term}, as in "{term} {place}"')
        return pattern

    def phrase(self, term: str, place: str) -> str:
        """Return the search query for a term in a place, by filling in the pattern."""
        # Not `str.format`: any other brace, in the pattern or in the words, is plain text.
        words = {"{term}": term, "{place}": place}
        return re.sub(r"\{term\}|\{place\}", lambda match: words[match.group()], self.pattern)

    def shared_terms(self) -> dict[str, list[str]]:
        """Return each term that several classes use, in its first spelling, with those classes."""
        first_spellings: dict[str, str] = {}
        classes_of_term: dict[str, list[str]] = defaultdict(list)
        for label, terms in self.terms.items():
            for term in terms:
                if not term.strip():
                    continue
                spelling = first_spellings.setdefault(normalise_name(term), term)
                if label not in classes_of_term[spelling]:
                    classes_of_term[spelling].append(label)
        return {term: classes for term, classes in classes_of_term.items() if len(classes) > 1}
