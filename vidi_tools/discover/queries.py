"""What to type into the search box for a class."""

from itertools import chain, zip_longest

from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.taxonomy import Incident, Taxonomy, normalise_name


def queries(taxonomy: Taxonomy, lexicon: Lexicon, label: str) -> list[str]:
    """Each term of the class, alone and with each of its places; the most promising first.

    A search seldom gets far down the list, so every place comes once, with the terms taking
    turns, before any comes again. A place that the lexicon does not name is left out.
    """
    terms = [term for term in lexicon.terms.get(label, []) if term.strip()]
    places = [lexicon.places.get(p, "") for p in taxonomy.classes.get(label, Incident()).places]
    pairs = [
        (terms[(lap + turn) % len(terms)], place)
        for lap in range(len(terms))
        for turn, place in enumerate(filter(str.strip, places))
    ]
    # "forest fire" already says where.
    crossed = [
        lexicon.phrase(t, p)
        for t, p in pairs
        if f" {normalise_name(p)} " not in f" {normalise_name(t)} "
    ]
    unique: dict[str, str] = {}
    for query in filter(None, chain.from_iterable(zip_longest(terms, crossed))):
        unique.setdefault(normalise_name(query), " ".join(query.split()))
    return list(unique.values())
