"""`vidi review`: the real server, and its page in Chromium."""

import csv
import json
import signal
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.bench.replacing import replace_footage
from tests.conftest import new_corpus
from tests.footage import frame_numbers, make_video
from vidi_tools import api
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.local.suggestions import Suggestion, store_suggestions

TITLE = "<img src=x onerror=alert(1)> فيضان 洪水"


@pytest.fixture(scope="module")
def corpus_template(tmp_path_factory):
    """Four proposals and two accepted clips of one file, with suggestions, and a pair."""
    folder = tmp_path_factory.mktemp("review")
    vidi = new_corpus(folder / "corpus")
    source = make_video(folder / "source.mp4", 24, size=(160, 96))
    rows = [f"{source},{4 * n + 1},{4 * n + 3},fog,{'proposed' if n < 4 else ''}" for n in range(6)]
    vidi.load(*rows, header="video,start,end,labels,status")
    vidi("fetch")
    corpus = api.Corpus.open(vidi.root)
    scores = {"flooded": 0.7, "storm surge": 0.29, "fog": 0.01}
    for clip in vidi.clips():
        file = Path(clip["file"])
        store_suggestions(corpus, {file.stem: Suggestion("test", scores, content_key(file))})
    ids = [clip["id"] for clip in vidi.clips()]
    (vidi.root / "annotations/duplicates.csv").write_text(
        f"a,b,score,offset\n{ids[4]},{ids[5]},0.9,0.5\n"
    )
    vidi.change("sources.csv", "source.mp4,", f"source.mp4,{TITLE}")
    return vidi


@pytest.fixture
def vidi(corpus_template, tmp_path):
    return corpus_template.copy(tmp_path / "corpus")


@pytest.fixture
def serve(vidi):
    """Start `vidi review` and return its address. It must stop cleanly after the test."""
    servers = []

    def start(*options, reviewer="Ayşe"):
        servers.append(vidi.start("review", "--no-open", "--reviewer", reviewer, *options))
        return servers[-1].stdout.readline().strip()

    yield start
    for server in servers:
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate()[1] and server.returncode == 0


@pytest.fixture
def visit(browser):
    """Open the page. It must raise no error, and request nothing from another server."""
    context = browser.new_context()
    faults = []

    def open_page(url, place="1 of 4"):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith((url, "data:")) or faults.append(request),
        )
        page.goto(url)
        expect(page.locator("#place")).to_have_text(place)
        return page

    yield open_page
    context.close()
    assert faults == []


def press(page, *keys, then):
    """Press the keys, and wait until the page shows the text `then`."""
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator("body")).to_contain_text(then)


def statuses_and_labels(vidi):
    return [(clip["status"], *clip["labels"]) for clip in vidi.clips()]


def read_annotation_csv(vidi, name):
    with (vidi.root / "annotations" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_keys_accept_reject_label_and_undo(vidi, serve, visit):
    page, before = visit(serve()), vidi.texts()
    expect(page.locator("h2")).to_have_text(TITLE)
    expect(page.locator(".choice").nth(1)).to_contain_text("pushes the sea")
    page.wait_for_function("() => document.querySelector('video').currentTime > 0")
    press(page, "Enter", "-", "1", "3", then="3 of 4")
    expect(page.locator(".choice[aria-pressed=true] b")).to_have_text(["flooded"])
    page.keyboard.type("avalan")
    press(page, "Enter", "Enter", then="4 of 4")
    assert statuses_and_labels(vidi)[:4] == [
        ("accepted", "fog"),
        ("rejected", "fog"),
        ("accepted", "flooded", "snowslide avalanche"),
        ("proposed", "fog"),
    ]
    assert [row["reviewer"] for row in read_annotation_csv(vidi, "clips/und.csv")] == [
        "Ayşe"
    ] * 3 + [""] * 3
    press(page, *["Control+z"] * 3, then="1 of 4")
    assert vidi.texts() == before


def test_a_trim_is_exact_to_the_frame_and_a_wider_span_is_fetched(vidi, serve, visit):
    page = visit(serve())
    page.wait_for_function("() => document.querySelector('video').currentTime > 0")
    page.evaluate(
        "() => { const v = document.querySelector('video'); v.pause(); v.currentTime = 0.01; }"
    )
    press(page, *"....[", *"." * 20, "]", then="1.133 to 1.833 s")
    press(page, "Enter", then="2 of 4")
    press(page, "}", then="5 to 8 s")
    page.wait_for_function("() => document.querySelector('video')?.duration > 2.9")
    press(page, "ArrowLeft", then="1 of 4")
    page.wait_for_function("() => document.querySelector('video')?.duration < 0.8")
    trimmed, widened, *_ = vidi.clips()
    assert frame_numbers(trimmed["file"]) == list(range(34, 55))
    assert (
        frame_numbers(widened["file"]) == list(range(150, 240)) and widened["status"] == "proposed"
    )


def test_a_stale_edit_is_refused_and_shown(vidi, serve, visit):
    url = serve()
    first, second = visit(url), visit(url)
    press(first, "-", then="2 of 4")
    press(second, "Enter", then="changed elsewhere")
    expect(second.locator(".facts")).to_contain_text("rejected by Ayşe")
    vidi.change("clips/und.csv", "5,7,fog", "5,7,tornado")  # as a pull would
    press(first, "Enter", then="changed elsewhere")
    expect(first.locator(".choice[aria-pressed=true] b")).to_have_text(["tornado"])
    press(first, "Enter", then="3 of 4")
    assert statuses_and_labels(vidi)[:2] == [("rejected", "fog"), ("accepted", "tornado")]


def test_a_replaced_file_is_shown_without_what_was_derived_from_the_old_one(vidi, serve, visit):
    def shown_widths():
        page.wait_for_function("() => document.querySelector('video')?.videoWidth > 0")
        strip = page.locator("img[src^=strip]")
        expect(strip).not_to_have_js_property("naturalWidth", 0)
        video_width = page.locator("video").evaluate("video => video.videoWidth")
        return video_width, strip.evaluate("picture => picture.naturalWidth")

    page = visit(serve())
    _, old_strip_width = shown_widths()
    expect(page.locator(".choice", has_text="storm surge")).to_have_count(1)
    proposed, *_, doubted = vidi.clips()
    replace_footage(proposed["file"], "wildfire")
    replace_footage(doubted["file"], "wildfire", same_size=False)
    page.reload()
    video_width, strip_width = shown_widths()
    assert video_width == 56 and strip_width != old_strip_width
    expect(page.locator(".choice", has_text="storm surge")).to_have_count(0)
    page.click("text=Audits")
    expect(page.locator("#place")).to_have_text("1 of 1")


def test_the_grid_the_audits_and_the_pairs(vidi, serve, visit):
    page = visit(serve())
    page.check("#grid")
    page.locator(".tile").nth(2).click()
    press(page, "Enter", then="That was the last one")
    assert [status for status, _ in statuses_and_labels(vidi)[:4]] == [
        "accepted",
        "accepted",
        "proposed",
        "accepted",
    ]
    page.uncheck("#grid")
    page.click("text=Audits")
    expect(page.locator("#place")).to_have_text("1 of 2")
    page.click("text=Duplicates")
    page.wait_for_function(
        """() => { const [a, b] = document.querySelectorAll('video');
        return b?.currentTime > 0.3 && Math.abs(a.currentTime - b.currentTime - 0.5) < 0.12; }"""
    )
    press(page, "-", then="That was the last one")
    assert [
        (row["verdict"], row["reviewer"]) for row in read_annotation_csv(vidi, "duplicates.csv")
    ] == [("denied", "Ayşe")]
    page.click("text=Disputes")
    expect(page.locator("h1")).to_have_text("No disputes")


def test_a_second_pass_is_blind_keeps_both_verdicts_and_reports_agreement(vidi, serve, visit):
    page, before = visit(serve("--second", reviewer="Li"), "1 of 2"), statuses_and_labels(vidi)
    assert "فيضان" not in page.content() and page.locator(".choice[aria-pressed=true]").count() == 0
    press(page, "Enter", then="needs a label")
    press(page, "3", "Enter", "1", "Enter", then="That was the last one")
    assert statuses_and_labels(vidi) == before
    assert sorted(
        (r["reviewer"], r["first_labels"], r["labels"])
        for r in read_annotation_csv(vidi, "reviews.csv")
    ) == [
        ("Li", "fog", "flooded"),
        ("Li", "fog", "fog"),
    ]
    assert (
        vidi("review", "--agreement").stdout == "1 of 2 second verdicts agree (50%, kappa 0.00).\n"
    )
    page = visit(serve())
    page.click("text=Disputes")
    expect(page.locator("aside")).to_contain_text("Li, blind: accepted flooded")
    vidi("check")


def test_only_the_token_s_holder_on_this_origin_gets_anything_and_only_media(vidi, serve):
    url, media = serve(), Path(vidi.clips()[0]["file"])
    origin = url.rsplit("/", 2)[0]

    def http_status(address, body=None, **headers):
        request = urllib.request.Request(
            address, body, {"Content-Type": "application/json"} | headers
        )
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).status
        except urllib.error.HTTPError as error:
            return error.code

    assert url.startswith("http://127.0.0.1:")
    assert http_status(f"{url}media/{media.name}", Range="bytes=0-9") == 206
    assert http_status(f"{origin}/") == http_status(f"{origin}/wrong/media/{media.name}") == 403
    assert (
        http_status(url, Host="evil.test")
        == http_status(f"{url}about", b"{}", Origin="http://evil.test")
        == 403
    )
    media.unlink()
    media.symlink_to(vidi.root / "vidi.local.toml")
    for path in f"media/{media.name}", "media/..%2Fvidi.db", "..%2Fserver.py":
        assert http_status(url + path) in (404, 422)
    assert http_status(f"{url}clips", json.dumps({"ids": ["x"] * 201}).encode()) == 422


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_decision_leaves_the_rest_of_a_file_as_it_reads(vidi, encoding):
    path, ids = vidi.root / "annotations/clips/und.csv", [clip["id"] for clip in vidi.clips()]
    path.write_text(
        path.read_text().replace("accepted,,,", "accepted,,sağanak yağış,"), encoding=encoding
    )
    corpus = api.Corpus.open(vidi.root)
    api.label(corpus, api.Change(status="rejected", reviewer="Ayşe"), ids[:1])
    indexed = [(clip.reviewer, clip.query, clip.status) for clip in corpus.clips()]
    (vidi.root / "vidi.db").unlink()
    assert [(c.reviewer, c.query, c.status) for c in api.Corpus.open(vidi.root).clips()] == indexed
    assert indexed[0] == ("Ayşe", "", "rejected") and indexed[5][1] == "sağanak yağış"
