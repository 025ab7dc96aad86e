"""Build the search queries for a class from a lexicon's terms and places."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.taxonomy import Incident, Taxonomy, normalise_name


def build_queries(taxonomy: Taxonomy, lexicon: Lexicon, label: str) -> list[str]:
    """Return a class's queries, the most promising first: each term alone, and with each place.

    Plain terms alternate with those that have a place. A place that the lexicon does not name is
    left out.
    """
    terms = [term for term in lexicon.terms.get(label, []) if term.strip()]
    incident = taxonomy.classes.get(label, Incident())
    place_names = [lexicon.places.get(place, "") for place in incident.places]
    places = [name for name in place_names if name.strip()]
    terms_with_places = [
        lexicon.phrase(term, place)
        for term, place in _pair_in_rounds(terms, places)
        if not _mentions(term, place)  # "forest fire" already says where.
    ]
    return _without_repeats(_alternate(terms, terms_with_places))


def _pair_in_rounds(terms: Sequence[str], places: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield every (term, place) pair, in rounds that visit each place once.

    A search seldom gets far down its list, so no place comes again before all have come, and the
    terms take turns within a round.
    """
    for round_number in range(len(terms)):
        for place_number, place in enumerate(places):
            term = terms[(round_number + place_number) % len(terms)]
            yield term, place


def _mentions(term: str, place: str) -> bool:
    """Return whether a term contains the name of a place as whole words."""
    return f" {normalise_name(place)} " in f" {normalise_name(term)} "


def _alternate(first: Sequence[str], second: Sequence[str]) -> Iterator[str]:
    """Yield from two lists in turn, and then the rest of the longer one."""
    for pair in zip_longest(first, second):
        yield from (query for query in pair if query)


def _without_repeats(queries: Iterable[str]) -> list[str]:
    """Return the first spelling of each query, with single spaces."""
    by_normalised_form: dict[str, str] = {}
    for query in queries:
        by_normalised_form.setdefault(normalise_name(query), " ".join(query.split()))
    return list(by_normalised_form.values())
