"""Find the code that a translation service uses for a language. Each service has its own."""

from collections.abc import Mapping

_SIMPLIFIED_CHINESE = ("zh-cn", "zh-hans", "zh")
_TRADITIONAL_CHINESE = ("zh-tw", "zh-hant")
# The codes under which services list a language, where they differ from its tag. Google's is first.
_OTHER_CODES = {
    "fil": ("tl", "fil"),
    "he": ("iw", "he"),
    "jv": ("jw", "jv"),
    "mni": ("mni-mtei", "mni"),
    "nb": ("no", "nb"),
    "nn": ("no", "nn"),
    "no": ("no", "nb"),
    "zh": _SIMPLIFIED_CHINESE,
    "zh-hant": _TRADITIONAL_CHINESE,
    "zh-hk": _TRADITIONAL_CHINESE,
    "zh-mo": _TRADITIONAL_CHINESE,
    "zh-tw": _TRADITIONAL_CHINESE,
}


def code_for_language(lang: str, codes_by_name: Mapping[str, str]) -> str | None:
    """Return a service's code for the language tag `lang`, or None if it lacks the language.

    `codes_by_name` is the service's table, by English name. A regional form is used where the
    service has it, such as pt-BR for pt-br, and otherwise the language itself.
    """
    from deep_translator.constants import GOOGLE_LANGUAGES_TO_CODES

    subtags = lang.split("-")
    base_language = subtags[0]
    with_script_or_region = "-".join(subtags[:2])
    usual_codes = (
        _OTHER_CODES.get(with_script_or_region)
        or _OTHER_CODES.get(base_language)
        or (base_language,)
    )
    by_code = {code.lower(): code for code in codes_by_name.values()}
    for code in (with_script_or_region, *usual_codes):
        if code in by_code:
            return by_code[code]

    # Some services make up codes, such as Baidu's jp. Google's table gives the language's name.
    by_name = {name.lower(): code for name, code in codes_by_name.items()}
    for name, code in GOOGLE_LANGUAGES_TO_CODES.items():
        if code.lower() == usual_codes[0] and name in by_name:
            return by_name[name]
    return None
