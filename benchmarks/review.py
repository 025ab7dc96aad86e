"""Time the review page in Chromium, from pressing Enter to the next clip's first frame.

Run it as `python -m benchmarks.review`. With `--screenshot FILE` it also saves a picture of the
page, on generated footage.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.common import VIDI, print_row
from tests.footage import make_video
from vidi_tools import api
from vidi_tools.corpus.local.cache import Cache
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name, files_on_disk
from vidi_tools.corpus.local.content import content_keys
from vidi_tools.corpus.local.frame_scores import store_prototypes
from vidi_tools.corpus.local.suggestions import Suggestion, store_suggestions

CORPUS_SIZES = (500, 50_000)  # clips
CLIPS_PER_VIDEO = 3
CLIP_SECONDS = 6
CLIP_SPACING_SECONDS = 10
PRESSES = 30
LOOK_MS = 1000  # A quick reviewer looks at each clip for about this long.

# Presses Enter, and resolves to the milliseconds until another video has shown a frame.
TIME_ONE_PRESS = """() => new Promise(resolve => {
  const shown = document.querySelector("video"), began = performance.now();
  new MutationObserver((_, observer) => {
    const video = document.querySelector("video");
    if (video === shown) return;
    observer.disconnect();
    video.requestVideoFrameCallback(() => resolve(performance.now() - began));
  }).observe(document.querySelector("main"), {childList: true});
  document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
})"""


def build_corpus(folder, clip_count, video):
    """Return a corpus of proposed clips with suggestions. Each clip's file is a link to `video`."""
    corpus = api.init(folder)
    clip_rows = ["video,start,end,labels,status,lang\n"]
    for number in range(clip_count):
        source, position = divmod(number, CLIPS_PER_VIDEO)
        start = position * CLIP_SPACING_SECONDS
        clip_rows.append(f"v{source:010},{start},{start + CLIP_SECONDS},flooded,proposed,tr\n")
    (folder / "rows.csv").write_text("".join(clip_rows))
    api.import_files(corpus, [folder / "rows.csv"])

    sources = range(clip_count // CLIPS_PER_VIDEO + 1)
    titles = "".join(f"v{n:010},Generated footage {n + 1},vidi\n" for n in sources)
    (folder / "annotations/sources.csv").write_text(f"video,title,channel\n{titles}")
    (folder / CLIPS_FOLDER).mkdir()
    clips = corpus.clips()
    for clip in clips:
        os.link(video, folder / CLIPS_FOLDER / clip_file_name(clip))
    scores = {"flooded": 0.62, "storm surge": 0.21, "heavy rainfall": 0.09, "none": 0.04}
    # As after `vidi suggest`, the content of every file is known.
    contents = content_keys(corpus, files_on_disk(corpus, clips))
    suggestions = {
        clip.media_key: Suggestion("made up", scores, contents[clip.id]) for clip in clips
    }
    store_suggestions(corpus, suggestions)
    store_frame_embeddings(folder, contents[clips[0].id], classes=list(scores))
    return corpus


def store_frame_embeddings(folder, content, classes):
    """Store made-up embeddings of a file's frames, by which the first class rises and falls."""
    embeddings = Cache.for_method(folder, "embeddings", 1)
    store_prototypes(embeddings, 4 * np.eye(len(classes), len(classes) + 1), classes)
    frames = np.eye(len(classes) + 1)[[-1] * 4]
    frames[:, 0] = [-0.6, 0.5, 0.4, -0.2]
    embeddings.save(content, frames)


@contextmanager
def review_page(browser, corpus):
    """Start `vidi review` on a corpus, and yield its page once that shows a clip."""
    command = [*VIDI, "-C", corpus.root, "review", "--no-open", "--reviewer", "Ayşe"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            page = browser.new_page(viewport={"width": 1280, "height": 720}, color_scheme="dark")
            page.goto(server.stdout.readline().strip())
            page.wait_for_selector("video")
            yield page
            page.close()
        finally:
            server.terminate()


def time_presses(page):
    """Accept clips at a reviewer's pace, and return the milliseconds that each press took."""
    times = []
    for _ in range(PRESSES):
        page.wait_for_timeout(LOOK_MS)
        page.wait_for_selector("main[aria-busy=false]")  # Until then, the key would be ignored.
        times.append(page.evaluate(TIME_ONE_PRESS))
    return times


def save_screenshot(page, path):
    """Drag the clip's start to its cut, and save a picture of the page."""
    page.locator(".before .handle").drag_to(page.locator(".cut"))
    page.wait_for_timeout(LOOK_MS)
    page.screenshot(path=path, quality=80)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--screenshot", type=Path)
    screenshot = parser.parse_args().screenshot
    print_row("clips", "median ms", "slowest ms")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        video = make_video(Path(scratch, "clip.mp4"), CLIP_SECONDS, size=(1280, 720), cuts=[1.5])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for clip_count in CORPUS_SIZES:
            corpus = build_corpus(Path(scratch, str(clip_count), "corpus"), clip_count, video)
            with review_page(browser, corpus) as page:
                times = time_presses(page)
                print_row(f"{clip_count:,}", f"{median(times):.0f}", f"{max(times):.0f}")
                if screenshot and clip_count == min(CORPUS_SIZES):
                    save_screenshot(page, screenshot)


if __name__ == "__main__":
    main()
