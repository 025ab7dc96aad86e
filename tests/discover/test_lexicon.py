"""The shipped taxonomy and lexicons, and the queries that are built from them."""

import csv
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st
from pydantic import ValidationError

from vidi_tools.discover.queries import build_queries
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.taxonomy import Incident, Taxonomy, normalise_name

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"


def read_shipped_toml(name):
    return tomllib.loads((ROOT / "annotations" / name).read_text(encoding="utf-8"))


TAXONOMY = Taxonomy(**read_shipped_toml("taxonomy.toml"))
LANGUAGES = sorted(file.stem for file in (ROOT / "annotations" / "queries").glob("*.toml"))
FOG = Taxonomy(classes={"fog": Incident(places=["road", "sea", "hill"])})


def test_taxonomy_is_complete_and_unambiguous():
    assert (len(TAXONOMY.classes), len(set(TAXONOMY.places))) == (43, 49)
    incidents = TAXONOMY.classes.values()
    assert all(incident.description and incident.places for incident in incidents)
    assert {place for incident in incidents for place in incident.places} == set(TAXONOMY.places)
    names = [*TAXONOMY.classes, *(alias for incident in incidents for alias in incident.aliases)]
    assert len({normalise_name(name) for name in names}) == len(names)


@pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")
def test_taxonomy_has_the_upstream_names_and_every_published_spelling():
    upstream = DATA / "incidents-taxonomy"
    assert list(TAXONOMY.classes) == (upstream / "incidents.txt").read_text().splitlines()
    assert TAXONOMY.places == (upstream / "places.txt").read_text().splitlines()
    found = {
        TAXONOMY.find(row["label"])
        for file in (DATA / "vidi-published").glob("*.csv")
        for row in csv.DictReader(file.read_text(encoding="utf-8-sig").splitlines())
    }
    assert found == set(TAXONOMY.classes)


def test_eighteen_lexicons_are_shipped():
    assert len(LANGUAGES) == 18


@pytest.mark.parametrize("lang", LANGUAGES)
def test_shipped_lexicon_covers_the_taxonomy_and_shares_no_term(lang):
    lexicon = Lexicon(**read_shipped_toml(f"queries/{lang}.toml"))
    assert lexicon.origin == "model-translated"
    assert list(lexicon.terms) == list(TAXONOMY.classes)
    assert list(lexicon.places) == TAXONOMY.places
    assert all(2 <= len(terms) <= 4 for terms in lexicon.terms.values())
    assert lexicon.shared_terms() == {}
    assert all(len(build_queries(TAXONOMY, lexicon, label)) >= 10 for label in TAXONOMY.classes)


def test_shared_terms_ignore_spelling_blanks_and_repeats_within_a_class():
    terms = {"tornado": ["Kasırga", ""], "cyclone": ["KASIRGA", ""], "fog": ["sis", "Sis"]}
    assert Lexicon(terms=terms).shared_terms() == {"Kasırga": ["tornado", "cyclone"]}


def test_queries_visit_every_place_before_repeating_one():
    places = {"road": "yol", "sea": "deniz"}
    lexicon = Lexicon(pattern="{place} {term}", terms={"fog": ["sis", "pus"]}, places=places)
    expected = ["sis", "yol sis", "pus", "deniz pus", "yol pus", "deniz sis"]
    assert build_queries(FOG, lexicon, "fog") == expected


def test_a_term_that_names_the_place_is_not_crossed_with_it():
    lexicon = Lexicon(terms={"fog": ["sea fog", "seasonal fog"]}, places={"sea": "Sea"})
    assert build_queries(FOG, lexicon, "fog") == ["sea fog", "seasonal fog Sea", "seasonal fog"]


@pytest.mark.parametrize("terms", [{}, {"fog": []}, {"fog": [" "]}])
def test_no_term_gives_no_query(terms):
    assert build_queries(FOG, Lexicon(terms=terms, places={"sea": "mer"}), "fog") == []


def test_braces_are_plain_text():
    lexicon = Lexicon(pattern="{term} {0} {place}")
    assert lexicon.phrase("{place}", r"\1 {term}") == r"{place} {0} \1 {term}"


def test_a_pattern_without_the_term_is_refused():
    with pytest.raises(ValidationError, match="needs"):
        Lexicon(pattern="{place}")


WORDS = st.text("aAbıI {}", max_size=4)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(WORDS, max_size=4), st.dictionaries(st.sampled_from(["road", "sea"]), WORDS))
def test_queries_hold_every_term_and_no_blank_or_repeat(terms, places):
    found = build_queries(FOG, Lexicon(terms={"fog": terms}, places=places), "fog")
    folded = [normalise_name(query) for query in found]
    assert all(folded)
    assert len(set(folded)) == len(folded)
    assert {normalise_name(term) for term in terms if term.strip()} <= set(folded)
