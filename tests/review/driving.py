"""Act as a reviewer, on the page or straight on a session, and read what was stored."""

import csv
import json
import signal
import time
import urllib.request
import uuid
from contextlib import contextmanager

from playwright.sync_api import expect

from vidi_tools.review.messages import ClipVerdict, Retiming

TITLE = "<img src=x onerror=alert(1)> فيضان 洪水"
PATIENCE_SECONDS = 60


def wait_until_open(page):
    """Wait until the item on screen has been in view for long enough to be judged."""
    page.wait_for_function("() => document.querySelector('main').ariaBusy === 'false'")


def press(page, *keys, then):
    """Press each key when the page is ready, and wait until all is saved and `then` shows."""
    for key in keys:
        wait_until_open(page)
        page.keyboard.press(key)
    expect(page.locator("body")).to_contain_text(then, use_inner_text=True)
    page.wait_for_function("() => document.querySelector('#saving').hidden")


def wait_for(condition):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


@contextmanager
def review_command(vidi):
    """Run `vidi review`, and yield a function that posts to it. Ctrl-C must then end it cleanly."""

    def post(path, **body):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(url + path, json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)

    with vidi.start("review", "--no-open", "--reviewer", "Ayşe") as server:
        try:
            url = server.stdout.readline().strip()
            yield post
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.communicate(timeout=PATIENCE_SECONDS)[1]
            assert server.returncode == 0
        finally:
            server.kill()


class Reviewer:
    """Makes the page's requests of a session. Each decision returns its key."""

    def __init__(self, session):
        self.session = session
        self.ids = [clip.id for clip in session.corpus.clips()]

    def look(self, number):
        return self.session.clips([self.ids[number]])[self.ids[number]]

    def look_when_fetched(self, number):
        return wait_for(lambda: (view := self.look(number))["media"] and view)

    def judge(self, view, status="accepted", key=None, **changes):
        key = key or uuid.uuid4().hex
        self.session.decide(key, [ClipVerdict(**view | changes | {"status": status})])
        return key

    def widen(self, view, **times):
        key = uuid.uuid4().hex
        self.session.retime(key, Retiming(**view | times))
        return key


def clip_files(vidi):
    return {path.name for path in (vidi.root / "clips").glob("*.mp4")}


def statuses_and_labels(vidi):
    return [(clip["status"], *clip["labels"]) for clip in vidi.clips()]


def read_annotation_csv(vidi, name):
    with (vidi.root / "annotations" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))
