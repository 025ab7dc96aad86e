"""The real deep-translator against a loopback stand-in for Google's page."""

import html
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest
from deep_translator.constants import BASE_URLS

from tests.discover.test_lexicon import ROOT, TAXONOMY, read_shipped_toml
from vidi_tools.discover.lexicons import fill_gaps
from vidi_tools.discover.queries import build_queries
from vidi_tools.errors import RateLimitError, UsageError, VidiError
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.taxonomy import Incident, Taxonomy

ENGLISH = Lexicon(**read_shipped_toml("queries/en.toml"))


def result_page(text):
    return 200, f'<div class="result-container">{html.escape(text)}</div>'


def fake_translation(text):
    return "\n".join(f"訳{line}" for line in text.splitlines())


class TranslatorHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        query = parse_qs(urlsplit(self.path).query)
        self.server.targets += query["tl"]
        if not (answer := self.server.answer(query["q"][0])):
            return
        self.send_response(answer[0])
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(answer[1].encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def google(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), TranslatorHandler) as server:
        server.targets, server.answer = [], lambda text: result_page(fake_translation(text))
        server.url = f"http://127.0.0.1:{server.server_port}/m"
        monkeypatch.setitem(BASE_URLS, "GOOGLE_TRANSLATE", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_whole_new_language_takes_few_requests_and_then_none(google):
    labels = list(TAXONOMY.classes)
    lexicon = fill_gaps(None, TAXONOMY, ENGLISH, lang="ja", labels=labels)
    assert lexicon.origin == "machine"
    assert lexicon.terms == {k: list(map(fake_translation, v)) for k, v in ENGLISH.terms.items()}
    assert lexicon.places == {k: fake_translation(v) for k, v in ENGLISH.places.items()}
    assert fill_gaps(lexicon, TAXONOMY, ENGLISH, lang="ja", labels=labels) == lexicon
    assert google.targets == ["ja", "ja"]


def test_only_the_gaps_of_the_asked_labels_are_filled(google):
    mine = Lexicon(terms={"fog": ["霧"], "tornado": []}, places={"highway": "高速"})
    before = mine.model_copy(deep=True)
    lexicon = fill_gaps(mine, TAXONOMY, ENGLISH, lang="ja", labels=["fog", "tornado", "drought"])
    assert mine == before
    assert lexicon.origin == "native"
    drought = list(map(fake_translation, ENGLISH.terms["drought"]))
    assert lexicon.terms == {"fog": ["霧"], "tornado": [], "drought": drought}
    assert (lexicon.places["highway"], lexicon.places["dam"]) == ("高速", "訳dam")
    assert "oil rig" not in lexicon.places


@pytest.mark.parametrize(("lang", "mark"), [("ja", "訳"), ("en", ""), ("en-gb", "")])
def test_a_users_own_class_is_searched_by_its_name(google, lang, mark):
    taxonomy = Taxonomy(classes={"tsunami": Incident(places=["bay"])})
    lexicon = fill_gaps(None, taxonomy, None, lang=lang, labels=["tsunami"])
    assert build_queries(taxonomy, lexicon, "tsunami") == [
        f"{mark}tsunami",
        f"{mark}tsunami {mark}bay",
    ]
    assert bool(google.targets) == bool(mark)


@pytest.mark.parametrize(
    ("lang", "code"),
    [
        ("he", "iw"),
        ("fil", "tl"),
        ("pt-br", "pt"),
        ("zh-tw", "zh-TW"),
        ("zh-hant-hk", "zh-TW"),
        ("zh-cn", "zh-CN"),
    ],
)
def test_language_codes_become_googles(google, lang, code):
    fill_gaps(None, TAXONOMY, ENGLISH, lang=lang, labels=["fog"])
    assert google.targets == [code]


@pytest.mark.parametrize("lang", ["xx", "auto", ""])
def test_an_unknown_language_is_wrong_usage(google, lang):
    with pytest.raises(UsageError, match=f"annotations/queries/{lang}.toml by hand"):
        fill_gaps(None, TAXONOMY, ENGLISH, lang=lang, labels=["fog"])
    assert google.targets == []


def test_merged_lines_are_asked_for_one_by_one(google):
    expected = fill_gaps(None, TAXONOMY, ENGLISH, lang="ja", labels=["fog"])
    google.answer = lambda text: result_page(fake_translation(text).replace("\n", " ", 1))
    assert fill_gaps(None, TAXONOMY, ENGLISH, lang="ja", labels=["fog"]) == expected


def test_terms_that_translate_alike_are_kept_once(google):
    google.answer = lambda text: result_page(fake_translation(text).replace("thick", "dense"))
    lexicon = fill_gaps(None, TAXONOMY, ENGLISH, lang="ja", labels=["fog"])
    assert lexicon.terms["fog"] == ["訳dense fog", "訳heavy fog"]


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ((429, ""), RateLimitError),
        ((500, ""), VidiError),
        ((200, "<p>Before you continue</p>"), VidiError),
        (result_page("Error 500 (Server Error)!!1500.That’s an error."), VidiError),
        (result_page("Dienst nicht verfügbar"), VidiError),
        (result_page("word " * 50), VidiError),
        (result_page("..."), VidiError),
        (result_page(""), VidiError),
        (None, VidiError),
    ],
)
def test_a_failure_is_one_line_and_never_a_term(google, answer, kind):
    google.answer = lambda _: answer
    with pytest.raises(VidiError, match=r"^.*annotations/queries/ja\.toml by hand\.$") as caught:
        fill_gaps(None, TAXONOMY, ENGLISH, lang="ja", labels=["fog"])
    assert caught.type is kind


def test_a_silent_service_times_out_and_the_process_exits(google):
    released = threading.Event()
    google.answer = lambda _: released.wait() and None
    script = f"""
from deep_translator.constants import BASE_URLS
from vidi_tools.discover.lexicons import Taxonomy, fill_gaps
BASE_URLS["GOOGLE_TRANSLATE"] = {google.url!r}
fill_gaps(None, Taxonomy(), None, lang="ja", labels=["fog"], timeout=0.2)
"""
    try:
        command = [sys.executable, "-c", script]
        result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=60)
    finally:
        released.set()
    assert "no answer in 0.2 s" in result.stderr
