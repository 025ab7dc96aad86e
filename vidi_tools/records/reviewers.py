"""Tell whether two reviewers' names are those of one person."""

import unicodedata
from functools import lru_cache

_DOT_ABOVE = "\N{COMBINING DOT ABOVE}"
_DOTLESS_I = "\N{LATIN SMALL LETTER DOTLESS I}"


@lru_cache(maxsize=1024)
def reviewer_key(name: str) -> str:
    """Return a text that is equal for names which differ only in case or spacing."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    # Turkish pairs its two kinds of i with other capitals than English does.
    folded = folded.replace(f"i{_DOT_ABOVE}", "i").replace(_DOTLESS_I, "i")
    return "".join(folded.split())


def is_same_reviewer(first: str, second: str) -> bool:
    return reviewer_key(first) == reviewer_key(second)
