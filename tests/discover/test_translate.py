"""The real deep-translator, through a loopback proxy that stands in for each service."""

import re
import threading
import tomllib
from contextlib import nullcontext

import pytest
from deep_translator import constants

from tests.discover.test_lexicon import read_shipped_toml
from tests.standin.translators import TranslatorProxy, fake_translation, make_certificate
from vidi_tools.discover.language_codes import code_for_language
from vidi_tools.discover.translate import translate_from_english
from vidi_tools.discover.translators import Translator
from vidi_tools.errors import VidiError

ENGLISH = read_shipped_toml("queries/en.toml")
KEY = "s3cret-key"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def services(certificate, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    # A request that missed the given proxy would stay on loopback too, and fail.
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, "http://127.0.0.1:1")
    with TranslatorProxy(certificate) as proxy:
        yield proxy


@pytest.fixture
def fetch(vidi, services, youtube):
    def run(lang, *options, code=0):
        return vidi(
            "fetch", "--lang", lang, "--proxy", services.url, "--pace", 0, *options, code=code
        )

    return run


def lexicon_path(vidi, lang):
    return vidi.root / f"annotations/queries/{lang}.toml"


def read_lexicon(vidi, lang):
    return tomllib.loads(lexicon_path(vidi, lang).read_text(encoding="utf-8"))


def test_a_whole_new_language_takes_few_requests_and_a_dry_run_saves_none(vidi, fetch, services):
    planned = fetch("th", "--dry-run").stdout
    assert all(fake_translation(terms[0]) in planned for terms in ENGLISH["terms"].values())
    assert services.targets == ["th", "th"]
    assert not lexicon_path(vidi, "th").exists()


def test_only_the_gaps_of_the_asked_labels_are_filled_and_only_once(vidi, fetch, services):
    mine = '# mine\n[terms]\nfog = ["หมอก"]\ntornado = []\n[places]\nhighway = "ทางหลวง"\n'
    lexicon_path(vidi, "th").write_text(mine, encoding="utf-8")
    labels = ["--label", "fog", "--label", "tornado", "--label", "drought"]
    fetch("th", *labels)
    fetch("th", *labels, "--dry-run")
    lexicon = read_lexicon(vidi, "th")
    drought = list(map(fake_translation, ENGLISH["terms"]["drought"]))
    assert lexicon["terms"] == {"fog": ["หมอก"], "tornado": [], "drought": drought}
    assert (lexicon["places"]["highway"], lexicon["places"]["dam"]) == ("ทางหลวง", "แปลdam")
    assert "oil rig" not in lexicon["places"]
    text = lexicon_path(vidi, "th").read_text(encoding="utf-8")
    assert text.startswith("# mine") and "] # machine" in text
    assert services.targets == ["th"]


@pytest.mark.parametrize(("lang", "mark"), [("th", "แปล"), ("en-gb", "")])
def test_a_users_own_class_is_searched_by_its_name(vidi, fetch, services, lang, mark):
    vidi.load("video000001,0,5,tsunami,", options=["--add-labels"])
    assert f" {mark}tsunami\n" in fetch(lang, "--label", "tsunami", "--dry-run").stdout
    assert bool(services.targets) == bool(mark)


@pytest.mark.parametrize(("lang", "shipped"), [("de", "de"), ("fr-ca", "fr")])
def test_a_corpus_that_lacks_a_shipped_lexicon_gets_it(vidi, fetch, services, lang, shipped):
    lexicon_path(vidi, shipped).unlink()
    fetch(lang, "--label", "fog")
    assert read_lexicon(vidi, lang) == read_shipped_toml(f"queries/{shipped}.toml")
    assert services.targets == []


@pytest.mark.parametrize(
    ("name", "settings", "lang", "target"),
    [
        ("mymemory", [], "th", "en-GB|th-TH"),
        ("libre", ["api_key"], "pl", "pl"),
        ("microsoft", ["api_key"], "th", "th"),
        ("deepl", ["api_key"], "pl", "pl"),
        ("yandex", ["api_key"], "th", "en-th"),
        ("baidu", ["appid", "appkey"], "sv", "swe"),
        ("papago", ["client_id", "secret_key"], "th", "th"),
    ],
)
def test_each_back_end_goes_through_the_proxy(vidi, fetch, services, name, settings, lang, target):
    lines = [f"[translators.{name}]", *(f'{setting} = "{KEY}"' for setting in settings)]
    (vidi.root / "vidi.local.toml").write_text("\n".join(lines))
    assert "แปลdense fog" in fetch(lang, "--label", "fog", "--translator", name, "--dry-run").stdout
    assert services.targets == [target]


def test_after_a_failure_the_file_is_there_to_fill_in(vidi, fetch, services, youtube):
    services.translate = lambda text: 403  # DeepL's client puts the key in its error.
    settings = f'translator = "deepl"\ntranslators.deepl.api_key = "{KEY}"'
    (vidi.root / "vidi.local.toml").write_text(settings)
    labels = ["--label", "fog", "--label", "tornado"]
    failed = fetch("pl", *labels, code=1)
    assert "Fill in annotations/queries/pl.toml" in failed.stderr
    assert KEY not in failed.output
    vidi("check", "--strict")

    path = lexicon_path(vidi, "pl")
    filled_in = re.sub(r"# fog = .*", 'fog = ["mgła"]', path.read_text(encoding="utf-8"))
    path.write_text(filled_in, encoding="utf-8")
    assert "in 1 class" in fetch("pl", *labels, code=1).stderr
    assert path.read_text(encoding="utf-8") == filled_in
    assert len(services.targets) == 2


@pytest.mark.parametrize(
    ("lang", "translator", "answer", "code", "cause"),
    [
        ("th", "google", 429, 75, "limiting us"),
        ("xx", "google", 200, 2, "no language 'xx'"),
        ("th", "baidu", 200, 2, "needs appid and appkey under [translators.baidu]"),
        ("th", "babelfish", 200, 2, "Use google, mymemory"),
    ],
)
def test_a_failure_is_one_line_with_its_cause(
    fetch, services, lang, translator, answer, code, cause
):
    services.translate = lambda text: answer
    failed = fetch(lang, "--translator", translator, "--dry-run", code=code)
    assert cause in failed.stderr
    assert failed.stderr.count("\n") == 1


def test_a_silent_service_times_out(services):
    released = threading.Event()
    services.translate = lambda text: released.wait() and None
    with pytest.raises(VidiError, match=r"no answer in 0\.5 s"):
        translate_from_english(["fog"], "th", Translator(proxy=services.url, timeout=0.5))
    released.set()


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("GOOGLE_LANGUAGES_TO_CODES", {"he": "iw", "fil": "tl", "pt-br": "pt", "auto": None}),
        ("GOOGLE_LANGUAGES_TO_CODES", {"zh-hant-hk": "zh-TW", "zh-tw": "zh-TW", "zh-cn": "zh-CN"}),
        ("MY_MEMORY_LANGUAGES_TO_CODES", {"pt-br": "pt-BR", "sw": "sw-KE"}),
        ("BAIDU_LANGUAGE_TO_CODE", {"ja": "jp", "zh": "zh", "zh-tw": "cht"}),
        ("DEEPL_LANGUAGE_TO_CODE", {"zh": "zh", "zh-tw": None}),
    ],
)
def test_a_language_tag_becomes_the_services_code(table, expected):
    codes_by_name = getattr(constants, table)
    assert {lang: code_for_language(lang, codes_by_name) for lang in expected} == expected


class CannedTranslator:
    max_batch_bytes = 1800

    def __init__(self, answer):
        self.connect = lambda lang: nullcontext(answer)


def test_merged_lines_are_asked_for_one_by_one():
    merging = CannedTranslator(lambda text: fake_translation(text).replace("\n", " ", 1))
    translations = translate_from_english(["fog", "hail"], "th", merging)
    assert translations == {"fog": "แปลfog", "hail": "แปลhail"}


@pytest.mark.parametrize(
    "answer",
    [
        "Error 500 (Server Error)!!1500.That’s an error.",
        "MYMEMORY WARNING: QUOTA USED",
        "Dienst nicht verfügbar",
        "word " * 50,
        "...",
        "",
    ],
)
def test_an_error_notice_is_never_a_term(answer):
    with pytest.raises(VidiError, match=r"error page|same answer|not a translation"):
        translate_from_english(list(ENGLISH["places"]), "th", CannedTranslator(lambda _: answer))
