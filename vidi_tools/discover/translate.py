"""Translate short English texts in few requests, and check that the answers are translations.

A service can send the text of an error page as if that were the translation.
"""

import re
from collections.abc import Sequence
from urllib.parse import quote_plus

from vidi_tools.discover.translators import Request, Translator
from vidi_tools.errors import VidiError

_ERROR_PAGE = re.compile(
    r"\berror\W*[45]\d\d|\b[45]\d\d\W*error|that.s an error|that.s all we know|server error"
    r"|try again later|unusual traffic|too many requests|service unavailable|https?://|<\w+.*>"
    r"|mymemory warning|invalid (source |target )?language|length limit exceeded",
    re.IGNORECASE,
)
_MAX_IDENTICAL_ANSWERS = 4
# A translation may be this many times as long as its text, plus this many characters.
_MAX_LENGTH_RATIO = 4
_LENGTH_SLACK_CHARS = 40


def translate_from_english(
    texts: Sequence[str], lang: str, translator: Translator
) -> dict[str, str]:
    """Return the translation of each text, by text. Into English, no request is made.

    The first failure is raised as a `VidiError` whose message is only the cause.
    """
    if not texts or lang.split("-")[0] == "en":
        return {text: text for text in texts}
    distinct_texts = list(dict.fromkeys(texts))
    translations: dict[str, str] = {}
    with translator.connect(lang) as request:
        for batch in _split_into_batches(distinct_texts, translator.max_batch_bytes):
            translations.update(zip(batch, _translate_batch(batch, request), strict=True))

    # An error notice in words that we do not know still gives itself away by never changing.
    if len(translations) > _MAX_IDENTICAL_ANSWERS and len(set(translations.values())) == 1:
        raise VidiError("the service gave every term the same answer")
    return translations


def _split_into_batches(texts: Sequence[str], max_bytes: int) -> list[list[str]]:
    batches: list[list[str]] = []
    for text in texts:
        if batches and _bytes_in_url([*batches[-1], text]) <= max_bytes:
            batches[-1].append(text)
        else:
            batches.append([text])
    return batches


def _bytes_in_url(texts: Sequence[str]) -> int:
    return len(quote_plus("\n".join(texts)))


def _translate_batch(texts: Sequence[str], request: Request) -> list[str]:
    """Return one translation for each text.

    The texts are sent as the lines of one request. If the answer does not keep the lines apart,
    they are sent again one by one.
    """
    lines = "\n".join(" ".join(text.split()) for text in texts)
    answer = request(lines)
    if _ERROR_PAGE.search(answer) and not _ERROR_PAGE.search(lines):
        raise VidiError("the service sent an error page")

    translations = [" ".join(line.split()) for line in answer.splitlines() if line.strip()]
    if _are_plausible(texts, translations):
        return translations
    if len(texts) == 1:
        raise VidiError(f"the answer for {texts[0]!r} is not a translation")
    return [_translate_batch([text], request)[0] for text in texts]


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
