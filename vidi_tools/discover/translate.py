"""Fill the gaps in a lexicon with Google Translate."""

import queue
import re
import threading
from collections.abc import Sequence
from urllib.parse import quote_plus

from vidi_tools.errors import RateLimitError, UsageError, VidiError
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.taxonomy import Incident, Taxonomy, normalise_name

# The text travels in a URL, which is a tighter limit than the library's 5,000 characters.
BATCH_BYTES = 1800
GOOGLE_CODES = {
    "fil": "tl",
    "he": "iw",
    "jv": "jw",
    "mni": "mni-Mtei",
    "nb": "no",
    "nn": "no",
    "zh": "zh-CN",
    "zh-hant": "zh-TW",
    "zh-hk": "zh-TW",
    "zh-mo": "zh-TW",
    "zh-tw": "zh-TW",
}
# The library can return the text of an error page as if it were the translation.
ERROR_PAGE = re.compile(
    r"\berror\W*[45]\d\d|\b[45]\d\d\W*error|that.s an error|that.s all we know|server error"
    r"|try again later|unusual traffic|too many requests|service unavailable|https?://|<\w+.*>",
    re.IGNORECASE,
)


def complete(
    lexicon: Lexicon | None,
    taxonomy: Taxonomy,
    english: Lexicon | None,
    lang: str,
    labels: Sequence[str],
    timeout: float = 20.0,
) -> Lexicon:
    """The lexicon, with the terms and places that `labels` lack translated from English.

    An existing entry is never replaced, not even an empty one, which turns a search off.
    `timeout` is the wait for each answer, in seconds; the first failure ends the work.
    """
    lexicon = lexicon or Lexicon(origin="machine")
    english = english or Lexicon()
    terms = {
        label: [term for term in map(_one_line, english.terms.get(label, [])) if term] or [label]
        for label in labels
        if label not in lexicon.terms
    }
    places = {
        place: _one_line(english.places.get(place, "")) or place
        for label in labels
        for place in taxonomy.classes.get(label, Incident()).places
        if place not in lexicon.places
    }
    texts = [*(term for group in terms.values() for term in group), *places.values()]
    words = {text: text for text in texts}
    if texts and lang.split("-")[0] != "en":
        for batch in _batches(list(words)):
            words.update(zip(batch, _translate(batch, lang, timeout), strict=True))
    new_terms = {
        label: list({normalise_name(words[term]): words[term] for term in group}.values())
        for label, group in terms.items()
    }
    new_places = {place: words[name] for place, name in places.items()}
    return lexicon.model_copy(
        update={"terms": lexicon.terms | new_terms, "places": lexicon.places | new_places}
    )


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _batches(texts: list[str]) -> list[list[str]]:
    batches: list[list[str]] = []
    for text in texts:
        if batches and len(quote_plus("\n".join([*batches[-1], text]))) <= BATCH_BYTES:
            batches[-1].append(text)
        else:
            batches.append([text])
    return batches


def _translate(texts: list[str], lang: str, timeout: float) -> list[str]:
    """One translation a text, from a single request if the answer keeps the lines apart."""
    request = "\n".join(map(_one_line, texts))
    answer = _ask(request, lang, timeout)
    if ERROR_PAGE.search(answer) and not ERROR_PAGE.search(request):
        raise VidiError(_failure(lang, "the service sent an error page"))
    lines = [_one_line(line) for line in answer.splitlines() if line.strip()]
    if len(lines) == len(texts) and all(map(_is_plausible, texts, lines, strict=True)):
        found = lines
    elif len(texts) > 1:
        found = [_translate([text], lang, timeout)[0] for text in texts]
    else:
        raise VidiError(_failure(lang, f"the answer for {texts[0]!r} is not a translation"))
    # A notice in words that we do not know still gives itself away by never changing.
    if len(found) > 4 and len(set(found)) == 1:
        raise VidiError(_failure(lang, "the service gave every term the same answer"))
    return found


def _is_plausible(text: str, translation: str) -> bool:
    return any(map(str.isalnum, translation)) and len(translation) <= 4 * len(text) + 40


def _ask(text: str, lang: str, timeout: float) -> str:
    from deep_translator import GoogleTranslator
    from deep_translator.exceptions import TooManyRequests

    base, *subtags = lang.split("-")
    target = GOOGLE_CODES.get("-".join([base, *subtags[:1]])) or GOOGLE_CODES.get(base, base)
    translator = GoogleTranslator(source="en")
    if target not in translator.get_supported_languages(as_dict=True).values():
        raise UsageError(
            f"Google Translate has no language {lang!r}. Give a code such as ja or pt-br, "
            f"or write annotations/queries/{lang}.toml by hand."
        )
    translator.target = target
    outcomes: queue.SimpleQueue[str | Exception] = queue.SimpleQueue()

    def request() -> None:
        try:
            outcomes.put(translator.translate(text) or "")
        except Exception as error:  # The library's errors have no common base.
            outcomes.put(error)

    # The library sets no timeout. Unlike a pool's worker, a daemon thread cannot hold up exit.
    threading.Thread(target=request, daemon=True).start()
    try:
        outcome = outcomes.get(timeout=timeout)
    except queue.Empty:
        raise VidiError(_failure(lang, f"no answer in {timeout:g} s")) from None
    if isinstance(outcome, TooManyRequests):
        raise RateLimitError(_failure(lang, "the service is limiting us"))
    if isinstance(outcome, Exception):
        # Only the name: the text of a connection error can quote a proxy's password.
        raise VidiError(_failure(lang, f"the request failed with {type(outcome).__name__}"))
    return outcome


def _failure(lang: str, cause: str) -> str:
    return (
        f"could not get {lang} search terms from Google Translate: {cause}. "
        f"Try again later, or write annotations/queries/{lang}.toml by hand."
    )
