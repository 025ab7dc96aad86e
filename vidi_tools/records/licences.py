"""Tell which licence a text states, however it is spelled.

A source's licence is free text, and is stored as it was given. A text stands for a well-known
licence only if it says nothing else, since any further word could restrict it.
"""

import re
from functools import lru_cache
from typing import NamedTuple

UNKNOWN = "unknown"
_PUBLIC_DOMAIN = "public-domain"

_WORD = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+|[?+©]")
_CC_LINK = re.compile(
    r"(?:https?://)?(?:www\.)?creativecommons\.org/(?:licenses|publicdomain)/"
    r"(?P<terms>[a-z-]+)(?:/(?P<version>\d\.\d))?(?:/[\w.-]*)*"
)
_VERSION = re.compile(r"[1-4](\.\d)?")
_SHORT_FORMS = {
    re.compile(rf"\b(?:{pattern})\b"): short_form
    for pattern, short_form in {
        "creative ?commons": "cc",
        "ccby": "cc by",
        "attribution": "by",
        "non? ?commercial": "nc",
        "no ?deriv(?:ative works|atives?|s)": "nd",
        "share ?alike": "sa",
        "cc (?:0|zero)(?: public domain dedication)?": "cc0",
        "public domain mark|cc mark|pdm|cc pdm|pd": "public domain",
        "licen[cs]e|reuse allowed|international|unported|generic|universal|deed|v(?= \\d)": "",
    }.items()
}
_CC_TERMS = ("by", "nc", "nd", "sa")  # in the order in which a licence's name has them
_NO_STATEMENT = re.compile(
    r"|\?|n ?a|none|no|(unknown|unspecified|(none|not) (stated|specified)).*"
)


class Licence(NamedTuple):
    """A licence in one spelling, such as `cc-by-sa` with the version `4.0`.

    The name of one that is not well known is the words of its text, joined by dashes.
    """

    name: str
    version: str = ""

    @property
    def is_creative_commons(self) -> bool:
        """Whether it is CC0 or one of the six Creative Commons licences."""
        return re.fullmatch(r"cc0|cc-by(-nc)?(-nd|-sa)?", self.name) is not None

    @property
    def is_well_known(self) -> bool:
        """Whether it is one of Creative Commons, or the public domain."""
        return self.is_creative_commons or self.name == _PUBLIC_DOMAIN

    def includes(self, other: Licence) -> bool:
        """Return whether `other` is this licence. With no version, this stands for all."""
        return self.name == other.name and self.version in ("", other.version)


@lru_cache(maxsize=4096)
def parse_licence(text: str) -> Licence:
    """Return the licence that a text states. An empty one, or `none stated`, gives `unknown`."""
    spelled_out = _CC_LINK.sub(
        lambda link: link.expand(r" cc \g<terms> \g<version> "), text.lower()
    )
    phrase = " ".join(_WORD.findall(spelled_out))
    for pattern, short_form in _SHORT_FORMS.items():
        phrase = pattern.sub(short_form, phrase)
    words = phrase.split()
    if _NO_STATEMENT.fullmatch(" ".join(words)):
        return Licence(UNKNOWN)
    versions = {word if "." in word else f"{word}.0" for word in words if _VERSION.fullmatch(word)}
    name = _well_known_name([word for word in words if not _VERSION.fullmatch(word)])
    if name and len(versions) <= 1:
        return Licence(name, *versions)
    return Licence("-".join(words))


def _well_known_name(words: list[str]) -> str | None:
    """Return the name of the one Creative Commons licence or mark that the words give, if any."""
    if set(words) == {"cc0"}:
        return "cc0"
    if words == ["public", "domain"]:
        return _PUBLIC_DOMAIN
    # A text may give a licence twice, as a name and as a link. It must be the same one each time.
    statements = [set(each.split()) for each in re.split(r"\bcc\b", " ".join(words))]
    terms, *others = [each for each in statements if each] or [set()]
    repeats_term = words.count("by") > len(others) + 1
    if "by" not in terms or not terms <= set(_CC_TERMS) or repeats_term:
        return None
    if any(other != terms for other in others):
        return None
    return "-".join(["cc", *(term for term in _CC_TERMS if term in terms)])
