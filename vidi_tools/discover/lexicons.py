"""Load the lexicon of a language, and fill its gaps by machine translation.

A *lexicon*, annotations/queries/LANG.toml, holds one language's search terms for each class, and
its name for each place.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.text_files import read_toml
from vidi_tools.discover.lexicon_files import add_blanks, add_entries
from vidi_tools.discover.translate import translate_from_english
from vidi_tools.discover.translators import Translator
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.taxonomy import Incident, Taxonomy, normalise_name

_FALLBACK_LANGS = {"zh-cn": "zh", "zh-hans": "zh"}  # vidi's `zh` is in simplified characters.
# A region, as in pt-br or es-419. That of Chinese also chooses the script, so it must stay.
_REGION = re.compile(r"(?<!^zh)-([a-z]{2}|\d{3})$")


@dataclass(frozen=True)
class LoadedLexicon:
    """A language's lexicon, and why it still has gaps, if it does."""

    lexicon: Lexicon
    failure: VidiError | None = None


def load_lexicon(
    corpus: Corpus,
    lang: str,
    labels: Sequence[str],
    *,
    translator: Translator | None,
    progress: Progress,
    save: bool,
) -> LoadedLexicon:
    """Return the lexicon of `lang`, after translating the terms of any of `labels` that it lacks.

    With `save`, the translations are added to the lexicon's file, where people can correct them. If
    the translator fails, the file gets blanks for people to fill in instead.
    """
    file_name = _lexicon_file(corpus, lang)
    lexicon = read_toml(Lexicon, corpus.root, file_name)
    if lexicon is None:
        lexicon = _shipped_lexicon(lang, corpus.taxonomy)
        if lexicon and save:
            add_entries(corpus, file_name, lexicon, origin=lexicon.origin)
    lexicon = lexicon or Lexicon(origin="machine")

    gaps = _gaps_in_english(corpus, lexicon, labels)
    if translator is None or not gaps.terms:
        return LoadedLexicon(lexicon)
    try:
        translated = _translate_lexicon(gaps, lang, translator)
    except VidiError as error:
        if save:
            add_blanks(corpus, file_name, gaps)
        error_class = type(error)  # It decides the exit code.
        failure = error_class(
            f"could not get {lang} search terms from the {translator.name} translator: {error}. "
            f"{'Fill in' if save else 'Write'} {file_name}, or choose another with --translator."
        )
        return LoadedLexicon(lexicon, failure)

    if save:
        add_entries(corpus, file_name, translated, origin="machine")
        progress.say(f"New search terms are in {file_name}. Have a native speaker correct them.")
    entries = {
        "terms": lexicon.terms | translated.terms,
        "places": lexicon.places | translated.places,
    }
    return LoadedLexicon(lexicon.model_copy(update=entries))


def _lexicon_file(corpus: Corpus, lang: str) -> str:
    """Return the name of the file that holds, or will hold, the lexicon of `lang`."""
    own_file = layout.lexicon_file(lang)
    if (corpus.root / own_file).exists():
        return own_file
    return layout.lexicon_file(_FALLBACK_LANGS.get(lang, lang))


def _shipped_lexicon(lang: str, taxonomy: Taxonomy) -> Lexicon | None:
    """Return what vidi's own lexicon of a language has for a taxonomy, if vidi has one."""
    language = _FALLBACK_LANGS.get(lang) or _REGION.sub("", lang)
    shipped = read_toml(Lexicon, layout.SHIPPED / "queries", f"{language}.toml")
    if shipped is None:
        return None
    terms = {label: terms for label, terms in shipped.terms.items() if label in taxonomy.classes}
    places = {place: name for place, name in shipped.places.items() if place in taxonomy.places}
    return shipped.model_copy(update={"terms": terms, "places": places}) if terms else None


def _gaps_in_english(corpus: Corpus, lexicon: Lexicon, labels: Sequence[str]) -> Lexicon:
    """Return the English terms and places of those of `labels` that `lexicon` lacks.

    An empty entry is no gap: it turns a search off.
    """
    lacking = [label for label in labels if label not in lexicon.terms]
    if not lacking:
        return Lexicon()
    english = read_toml(Lexicon, corpus.root, layout.lexicon_file("en")) or Lexicon()
    places = {
        place: _collapse_spaces(english.places.get(place, "")) or place
        for place in _places_of(corpus.taxonomy, lacking)
        if place not in lexicon.places
    }
    terms = {label: _english_terms(english, label) for label in lacking}
    return Lexicon(terms=terms, places=places)


def _translate_lexicon(english: Lexicon, lang: str, translator: Translator) -> Lexicon:
    texts = [term for terms in english.terms.values() for term in terms]
    texts += english.places.values()
    translations = translate_from_english(texts, lang, translator)
    terms = {
        label: _without_repeats(translations[term] for term in english_terms)
        for label, english_terms in english.terms.items()
    }
    places = {place: translations[name] for place, name in english.places.items()}
    return Lexicon(origin="machine", terms=terms, places=places)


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
