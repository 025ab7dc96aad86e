"""From Enter to the next clip's first frame, in Chromium: python -m benchmarks.review

With --screenshot FILE it also draws the page, on generated footage.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.common import VIDI, row
from tests.footage import make_video
from vidi_tools import api
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.local.suggestions import Suggestion, store_suggestions

PRESSES = 30
TIME_ONE = """() => new Promise(resolve => {
  const shown = document.querySelector("video"), began = performance.now();
  new MutationObserver((_, observer) => {
    const video = document.querySelector("video");
    if (video === shown) return;
    observer.disconnect();
    video.requestVideoFrameCallback(() => resolve(performance.now() - began));
  }).observe(document.querySelector("main"), {childList: true});
  dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
})"""


def build(folder, count, video):
    corpus = api.init(folder)
    rows = "".join(
        f"v{n // 3:010},{n % 3 * 10},{n % 3 * 10 + 6},flooded,proposed,tr\n" for n in range(count)
    )
    (folder / "rows.csv").write_text(f"video,start,end,labels,status,lang\n{rows}")
    api.import_files(corpus, [folder / "rows.csv"])
    titles = "".join(f"v{n:010},Generated footage {n + 1},vidi\n" for n in range(count // 3 + 1))
    (folder / "annotations/sources.csv").write_text(f"video,title,channel\n{titles}")
    (folder / CLIPS_FOLDER).mkdir()
    clips = corpus.clips()
    for clip in clips:
        os.link(video, folder / CLIPS_FOLDER / clip_file_name(clip))
    scores = {"flooded": 0.62, "storm surge": 0.21, "heavy rainfall": 0.09, "none": 0.04}
    store_suggestions(corpus, {clip.media_key: Suggestion("made up", scores) for clip in clips})
    return corpus


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--screenshot", type=Path)
    screenshot = parser.parse_args().screenshot
    row("clips", "median ms", "slowest ms")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        video = make_video(Path(scratch, "clip.mp4"), 6, size=(1280, 720))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for count in 500, 50_000:
            corpus = build(Path(scratch, str(count), "corpus"), count, video)
            command = [*VIDI, "-C", corpus.root, "review", "--no-open", "--reviewer", "Ayşe"]
            with subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            ) as server:
                page = browser.new_page(
                    viewport={"width": 1280, "height": 720}, color_scheme="dark"
                )
                page.goto(server.stdout.readline().strip())
                page.wait_for_selector("video")
                # A quick reviewer looks at each clip for a second or so.
                times = [
                    page.wait_for_timeout(1000) or page.evaluate(TIME_ONE) for _ in range(PRESSES)
                ]
                row(f"{count:,}", f"{median(times):.0f}", f"{max(times):.0f}")
                if screenshot and count == 500:
                    page.wait_for_timeout(1500)
                    page.screenshot(path=screenshot, quality=80)
                page.close()
                server.terminate()


if __name__ == "__main__":
    main()
