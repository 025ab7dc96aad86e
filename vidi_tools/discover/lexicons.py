"""Load the lexicon of a language, and fill its gaps by machine translation.

A *lexicon*, annotations/queries/LANG.toml, holds one language's search terms for each class, and
its name for each place.
"""

from collections.abc import Iterable, Sequence

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.text_files import read_toml
from vidi_tools.discover.translate import DEFAULT_TIMEOUT_SECONDS, translate_from_english
from vidi_tools.jobs import Progress
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.taxonomy import Incident, Taxonomy, normalise_name

_FALLBACK_LANGS = {"zh-cn": "zh", "zh-hans": "zh"}  # vidi's `zh` is in simplified characters.


def load_lexicon(
    corpus: Corpus, lang: str, labels: Sequence[str], *, progress: Progress, save: bool
) -> Lexicon:
    """Return the lexicon of `lang`, after translating the terms of any of `labels` that it lacks.

    With `save`, the translations are added to the lexicon's file, where people can correct them.
    """
    file_name = layout.lexicon_file(lang)
    stored = read_toml(Lexicon, corpus.root, file_name)
    if stored is None and lang in _FALLBACK_LANGS:
        file_name = layout.lexicon_file(_FALLBACK_LANGS[lang])
        stored = read_toml(Lexicon, corpus.root, file_name)

    untranslated = [label for label in labels if stored is None or label not in stored.terms]
    if stored is not None and not untranslated:
        return stored

    english = read_toml(Lexicon, corpus.root, layout.lexicon_file("en"))
    lexicon = fill_gaps(stored, corpus.taxonomy, english, lang=lang, labels=untranslated)
    if save:
        _save_new_entries(corpus, file_name, lexicon)
        progress.say(f"New search terms are in {file_name}. Have a native speaker correct them.")
    return lexicon


def fill_gaps(
    lexicon: Lexicon | None,
    taxonomy: Taxonomy,
    english: Lexicon | None,
    *,
    lang: str,
    labels: Sequence[str],
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
) -> Lexicon:
    """Return a copy of `lexicon` with the terms and places that `labels` lack, from English.

    An existing entry is never replaced, not even an empty one, which turns a search off. `timeout`
    is the wait for each of the translator's answers, in seconds. Its first failure is raised.
    """
    lexicon = lexicon or Lexicon(origin="machine")
    english = english or Lexicon()
    english_terms = {
        label: _english_terms(english, label) for label in labels if label not in lexicon.terms
    }
    english_places = {
        place: _collapse_spaces(english.places.get(place, "")) or place
        for place in _places_of(taxonomy, labels)
        if place not in lexicon.places
    }

    texts = [term for terms in english_terms.values() for term in terms]
    texts += english_places.values()
    translations = translate_from_english(texts, lang, timeout)

    new_terms = {
        label: _without_repeats(translations[term] for term in terms)
        for label, terms in english_terms.items()
    }
    new_places = {place: translations[name] for place, name in english_places.items()}
    return lexicon.model_copy(
        update={"terms": lexicon.terms | new_terms, "places": lexicon.places | new_places}
    )


def _english_terms(english: Lexicon, label: str) -> list[str]:
    """Return a class's English search terms, or else the name of the class."""
    terms = [_collapse_spaces(term) for term in english.terms.get(label, []) if term.strip()]
    return terms or [label]


def _places_of(taxonomy: Taxonomy, labels: Sequence[str]) -> list[str]:
    return [place for label in labels for place in taxonomy.classes.get(label, Incident()).places]


def _without_repeats(terms: Iterable[str]) -> list[str]:
    """Return the terms, with one kept of any that differ only in spelling, such as case."""
    by_normalised_form = {normalise_name(term): term for term in terms}
    return list(by_normalised_form.values())


def _collapse_spaces(text: str) -> str:
    return " ".join(text.split())


def _save_new_entries(corpus: Corpus, file_name: str, lexicon: Lexicon) -> None:
    """Add to a lexicon's file the entries that it lacks, and keep its comments and layout."""
    import tomlkit

    with corpus.edit() as edit:
        document = tomlkit.parse(edit.read(file_name) or 'origin = "machine"\n')
        is_all_machine = document.get("origin") == "machine"
        for section, entries in (("terms", lexicon.terms), ("places", lexicon.places)):
            table = document.setdefault(section, tomlkit.table())
            for key in entries:
                if key in table:
                    continue
                table[key] = entries[key]
                if not is_all_machine:
                    table[key].comment("machine")
        edit.write(file_name, document.as_string())
