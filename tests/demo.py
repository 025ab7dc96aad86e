"""`make demo`: the real commands, against the stand-in for YouTube, on generated footage."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.footage import make_video
from tests.standin import Video, YouTube, dash_streams

LABELS = ["flooded", "wildfire", "fog"]
ANNOTATED, SEARCHABLE = 36, 12  # videos


def stock(youtube, folder):
    """Give the stand-in its videos and annotation files, and return a pin for those."""

    def footage(seed):
        path = make_video(folder / f"{seed}.mp4", 16, size=(256, 144), cuts=(5, 11), seed=seed)
        return dash_streams(path, folder)

    ids = [f"demo{n:07}" for n in range(ANNOTATED + SEARCHABLE)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for video, streams in zip(ids, pool.map(footage, range(len(ids))), strict=True):
            youtube.videos[video] = Video(streams, f"Generated footage {video}", "vidi demo")
    youtube.videos[ids[0]] = Video(refusal="Private video")
    youtube.search = lambda query: sorted(
        ids[ANNOTATED:], key=lambda i: zlib.crc32((query + i).encode())
    )
    pin = 'url = "https://annotations.test"\n\n[sha256]\n'
    for number, label in enumerate(LABELS):
        rows = [
            f"{label},{video},{span},TR"
            for video in ids[number : ANNOTATED : len(LABELS)]
            for span in ("1,4.5", "6.2,10")
        ]
        data = "\n".join(["label,youtube_id,time_start,time_end,lang", *rows]).encode()
        youtube.files[f"annotations.test/{label}.csv"] = data
        pin += f'"{label}.csv" = "{hashlib.sha256(data).hexdigest()}"\n'
    return pin


def main(corpus):
    marker = corpus / ".demo"
    if corpus.exists() and not marker.exists():
        sys.exit(f"{corpus} is not from an earlier demo. Move it away first.")
    shutil.rmtree(corpus, ignore_errors=True)
    corpus.mkdir()
    marker.touch()
    with YouTube() as youtube, tempfile.TemporaryDirectory() as scratch:

        def vidi(command):
            print(f"\n$ vidi {command}", flush=True)
            program = [sys.executable, "-m", "vidi_tools", *command.split()]
            subprocess.run(program, cwd=corpus, env=os.environ | youtube.environment(), check=True)

        print("Generating footage for a stand-in for YouTube on this machine...", flush=True)
        pin = stock(youtube, Path(scratch))
        vidi("init")
        (corpus / "annotations/published.toml").write_text(pin)
        vidi("import --published")
        vidi(
            "fetch --lang tr --pace 0 --plain --per-label 2 "
            + " ".join(f"--label {x}" for x in LABELS)
        )
        vidi("dedup --plain")
        vidi("split --ratios 60/20/20")
        vidi("report")
        vidi("status")
    print(
        f"\nThe corpus is in {corpus}: the labels in annotations/, the videos in "
        "clips/.\nOpen report.html there."
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
