"""A small corpus to review, sessions and servers in this process, and one browser for all."""

import shutil
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import new_corpus
from tests.footage import make_video
from tests.review.driving import PATIENCE_SECONDS, TITLE, Reviewer
from vidi_tools import api
from vidi_tools.api.reviewing import open_session
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.local.suggestions import Suggestion, store_suggestions
from vidi_tools.review.server import ReviewServer


@pytest.fixture(scope="package")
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
def sit_down(vidi):
    """Return a `Reviewer`, who works on a session of their own with no server and no browser."""
    with ExitStack() as sessions:

        def start(name="Ayşe", second=False):
            corpus = api.Corpus.open(vidi.root)
            return Reviewer(sessions.enter_context(open_session(corpus, None, name, second)))

        yield start


@contextmanager
def running_server(vidi, reviewer="Ayşe", second=False, only=None, port=0, run=None):
    """Serve a corpus from a thread until the block ends, and yield the page's address."""
    with open_session(api.Corpus.open(vidi.root), only, reviewer, second, run) as session:
        server = ReviewServer(session, port)
        thread = threading.Thread(target=server.run, args=(lambda address: None,))
        thread.start()
        try:
            yield server.address
        finally:
            server.stop()
            thread.join()


@pytest.fixture
def serve(vidi):
    """Start a server that lasts until the test ends, and return its address."""
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(running_server(vidi, **options))


@pytest.fixture(scope="package")
def browser_context():
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser.new_context()


@pytest.fixture
def visit(browser_context, serve):
    """Open the page. It must raise no error, and request nothing from another server."""
    faults = []

    def open_page(url, place="1 of 4"):
        page = browser_context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith((url, "data:")) or faults.append(request),
        )
        page.goto(url)
        expect(page.locator("#place")).to_have_text(place)
        return page

    yield open_page
    for page in browser_context.pages:  # before the servers stop, which would wait for them
        page.close()
    assert faults == []
