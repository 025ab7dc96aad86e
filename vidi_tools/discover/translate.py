"""Translate short English texts with Google Translate.

The deep-translator library scrapes a web page. It sets no timeout, and it can return the text of an
error page as if that were the translation, so this module guards against both.
"""

import re
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any
from urllib.parse import quote_plus

from vidi_tools.errors import RateLimitError, UsageError, VidiError

type _Translator = Any  # a `deep_translator.GoogleTranslator`, which has no type hints

DEFAULT_TIMEOUT_SECONDS = 20.0
# The text travels in a URL, which is a tighter limit than the library's 5,000 characters.
_MAX_BATCH_BYTES = 1800
_GOOGLE_LANG_CODES = {  # where they differ from ours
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
_ERROR_PAGE = re.compile(
    r"\berror\W*[45]\d\d|\b[45]\d\d\W*error|that.s an error|that.s all we know|server error"
    r"|try again later|unusual traffic|too many requests|service unavailable|https?://|<\w+.*>",
    re.IGNORECASE,
)
_MAX_IDENTICAL_ANSWERS = 4
# A translation may be this many times as long as its text, plus this many characters.
_MAX_LENGTH_RATIO = 4
_LENGTH_SLACK_CHARS = 40


def translate_from_english(texts: Sequence[str], lang: str, timeout: float) -> dict[str, str]:
    """Return the translation of each text, by text. Into English, no request is made.

    `timeout` is the wait for each answer, in seconds. The first failure is raised.
    """
    if lang.split("-")[0] == "en":
        return {text: text for text in texts}
    distinct_texts = list(dict.fromkeys(texts))
    translations: dict[str, str] = {}
    for batch in _split_into_batches(distinct_texts):
        translations.update(zip(batch, _translate_batch(batch, lang, timeout), strict=True))
    return translations


def _split_into_batches(texts: Sequence[str]) -> list[list[str]]:
    batches: list[list[str]] = []
    for text in texts:
        if batches and _fits_in_one_request([*batches[-1], text]):
            batches[-1].append(text)
        else:
            batches.append([text])
    return batches


def _fits_in_one_request(texts: Sequence[str]) -> bool:
    return len(quote_plus("\n".join(texts))) <= _MAX_BATCH_BYTES


def _translate_batch(texts: Sequence[str], lang: str, timeout: float) -> list[str]:
    """Return one translation for each text.

    The texts are sent as the lines of one request. If the answer does not keep the lines apart,
    they are sent again one by one.
    """
    request = "\n".join(" ".join(text.split()) for text in texts)
    answer = _request_translation(request, lang, timeout)
    if _ERROR_PAGE.search(answer) and not _ERROR_PAGE.search(request):
        raise VidiError(_failure_message(lang, "the service sent an error page"))

    translations = [" ".join(line.split()) for line in answer.splitlines() if line.strip()]
    if not _are_plausible(texts, translations):
        if len(texts) == 1:
            cause = f"the answer for {texts[0]!r} is not a translation"
            raise VidiError(_failure_message(lang, cause))
        translations = [_translate_batch([text], lang, timeout)[0] for text in texts]

    # An error notice in words that we do not know still gives itself away by never changing.
    if len(translations) > _MAX_IDENTICAL_ANSWERS and len(set(translations)) == 1:
        raise VidiError(_failure_message(lang, "the service gave every term the same answer"))
    return translations


def _are_plausible(texts: Sequence[str], translations: Sequence[str]) -> bool:
    """Return whether each text has a translation that holds a word and is not far too long."""
    if len(translations) != len(texts):
        return False
    for text, translation in zip(texts, translations, strict=True):
        has_word = any(character.isalnum() for character in translation)
        max_length = _MAX_LENGTH_RATIO * len(text) + _LENGTH_SLACK_CHARS
        if not has_word or len(translation) > max_length:
            return False
    return True


def _request_translation(text: str, lang: str, timeout: float) -> str:
    """Make one request, and return the service's answer unchecked."""
    from deep_translator.exceptions import TooManyRequests

    answer = _translate_in_background(_create_translator(lang), text)
    try:
        error = answer.exception(timeout)
    except TimeoutError:
        raise VidiError(_failure_message(lang, f"no answer in {timeout:g} s")) from None
    if isinstance(error, TooManyRequests):
        raise RateLimitError(_failure_message(lang, "the service is limiting us"))
    if error is not None:
        # Give only the name, since the text of a connection error can quote a proxy's password.
        raise VidiError(_failure_message(lang, f"the request failed with {type(error).__name__}"))
    return answer.result()


def _translate_in_background(translator: _Translator, text: str) -> Future[str]:
    """Start a request on a daemon thread, which unlike a pool's worker cannot hold up exit."""
    answer = Future[str]()

    def request() -> None:
        try:
            answer.set_result(translator.translate(text) or "")
        except Exception as error:  # The library's errors have no common base.
            answer.set_exception(error)

    threading.Thread(target=request, daemon=True).start()
    return answer


def _create_translator(lang: str) -> _Translator:
    from deep_translator import GoogleTranslator

    translator = GoogleTranslator(source="en")
    target = _google_lang_code(lang)
    if target not in translator.get_supported_languages(as_dict=True).values():
        raise UsageError(
            f"Google Translate has no language {lang!r}. Give a code such as ja or pt-br, "
            f"or write annotations/queries/{lang}.toml by hand."
        )
    translator.target = target
    return translator


def _google_lang_code(lang: str) -> str:
    """Return Google's code for a language tag, such as zh-TW for zh-hant-hk, or pt for pt-br."""
    subtags = lang.split("-")
    base_language = subtags[0]
    with_script_or_region = "-".join(subtags[:2])
    if with_script_or_region in _GOOGLE_LANG_CODES:
        return _GOOGLE_LANG_CODES[with_script_or_region]
    return _GOOGLE_LANG_CODES.get(base_language, base_language)


def _failure_message(lang: str, cause: str) -> str:
    return (
        f"could not get {lang} search terms from Google Translate: {cause}. "
        f"Try again later, or write annotations/queries/{lang}.toml by hand."
    )
