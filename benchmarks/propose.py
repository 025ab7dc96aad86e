"""Measure `vidi propose` on a recording spliced from real scenes: python -m benchmarks.propose

The recording is 720p, and joins one half of ../shared/data/footage with cuts, dissolves and blanks.
The rules were chosen on the tuning half, as `benchmarks.suggest` divides it. The peer is
PySceneDetect, followed by plain transformers in fp32 on four frames of each shot.
"""

import argparse
import csv
import json
import random
import shutil
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import DATA, compile_source, measure_vidi, print_row, run, skip_without_data
from vidi_tools import api
from vidi_tools.media.probe import probe
from vidi_tools.models import SIGLIP
from vidi_tools.records.taxonomy import NEGATIVE

WIDTH = 1280
HEIGHT = 720
FPS = 30
FRAME_BYTES = WIDTH * HEIGHT * 3 // 2
MAX_SCENE_SECONDS = 8  # from the middle of a longer video
MIN_SCENE_SECONDS = 4  # A shorter video is slowed down.
DISSOLVE_FRAMES = 15
BLANK_FRAMES = 75
MIN_SHARE = 0.8  # A clip shows a scene if this much of it lies there.

PEER = f"""
import sys, cv2, scenedetect, torch, transformers
model = transformers.SiglipVisionModel.from_pretrained({SIGLIP!r}, dtype=torch.float32).eval()
shots = scenedetect.detect(sys.argv[1], scenedetect.ContentDetector(), start_in_scene=True)
video = cv2.VideoCapture(sys.argv[1])
for start, end in shots:
    pictures = []
    for share in (0.125, 0.375, 0.625, 0.875):
        number = int(start.frame_num + share * (end.frame_num - start.frame_num))
        video.set(cv2.CAP_PROP_POS_FRAMES, number)
        picture = cv2.resize(video.read()[1], (224, 224), interpolation=cv2.INTER_AREA)
        pictures.append(torch.from_numpy(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)))
    with torch.inference_mode():
        model(torch.stack(pictures).permute(0, 3, 1, 2) / 127.5 - 1)
"""


@dataclass(frozen=True)
class Scene:
    """One video's place in the recording, in seconds."""

    file: str
    labels: list[str]
    start: float
    end: float

    def holds(self, clip):
        overlap = min(self.end, clip.end) - max(self.start, clip.start)
        return overlap >= MIN_SHARE * (clip.end - clip.start)


def manifest_half(half):
    with (DATA / "footage/MANIFEST.csv").open() as file:
        entries = [entry for entry in csv.DictReader(file) if not entry["same_scene_as"]]
    entries.sort(key=lambda entry: entry["labels"])
    return entries[0::2] if half == "tuning" else entries[1::2]


def scene_frames(entry):
    """Yield the frames of a video's scene as flat YUV 4:2:0, with bars where its shape differs."""
    path = DATA / "footage" / entry["file"]
    seconds = probe(path).duration
    filters = (
        f"setpts=PTS*{max(MIN_SCENE_SECONDS / seconds, 1)},fps={FPS},"
        f"scale={WIDTH}:{HEIGHT}:force_original_aspect_ratio=decrease:force_divisible_by=2,"
        f"format=yuv420p,pad={WIDTH}:{HEIGHT}:-1:-1"
    )
    start = max(seconds - MAX_SCENE_SECONDS, 0) / 2
    source = ["-ss", str(start), "-i", path]
    output = ["-t", str(MAX_SCENE_SECONDS), "-vf", filters, "-f", "rawvideo", "-"]
    command = ["ffmpeg", "-nostdin", "-v", "fatal", *source, *output]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as decoder:
        while data := decoder.stdout.read(FRAME_BYTES):
            yield np.frombuffer(data, np.uint8)


def blank_frame(level):
    frame = np.full(FRAME_BYTES, 128, np.uint8)
    frame[: WIDTH * HEIGHT] = level
    return frame


def splice(entries, path):
    """Write the recording, and return its scenes. A cut, a dissolve and a blank take turns."""
    source = ["-f", "rawvideo", "-s", f"{WIDTH}x{HEIGHT}", "-r", str(FPS), "-i", "-"]
    output = ["-c:v", "libx264", "-preset", "veryfast", "-g", str(2 * FPS), "-y", path]
    command = ["ffmpeg", "-v", "error", *source, *output]
    rng = random.Random(0)
    scenes = []
    written = 0
    held = []  # the last frames of the scene before, which a dissolve mixes into the next
    with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:

        def write(frames):
            nonlocal written
            encoder.stdin.writelines(frames)
            written += len(frames)

        for number, entry in enumerate(rng.sample(entries, len(entries))):
            edit = ("cut", "dissolve", "blank")[number % 3]
            frames = list(scene_frames(entry))
            if edit == "dissolve":
                for index, earlier in enumerate(held):
                    weight = (index + 1) / (len(held) + 1)
                    frames[index] = cv2.addWeighted(frames[index], weight, earlier, 1 - weight, 0)
            else:
                write(held)
            if edit == "blank":
                write([blank_frame(rng.choice([16, 16, 126, 235]))] * BLANK_FRAMES)
            end = (written + len(frames)) / FPS
            scenes.append(Scene(entry["file"], entry["labels"].split(";"), written / FPS, end))
            write(frames[:-DISSOLVE_FRAMES])
            held = frames[-DISSOLVE_FRAMES:]
        write(held)
    return scenes


def load_or_splice(folder, half):
    """Return the path and the scenes of a half's recording, which is made if `folder` lacks it."""
    path = folder / f"{half}.mp4"
    truth = path.with_suffix(".json")
    if not truth.exists():
        truth.write_text(json.dumps([asdict(each) for each in splice(manifest_half(half), path)]))
    return path, [Scene(**fields) for fields in json.loads(truth.read_text())]


def print_accuracy(clips, scenes):
    incidents = [scene for scene in scenes if scene.labels != [NEGATIVE]]
    missed = [scene for scene in incidents if not any(map(scene.holds, clips))]
    wrong = [clip for clip in clips if not any(scene.holds(clip) for scene in incidents)]
    print(f"incidents with a clip: {format_share(len(incidents) - len(missed), len(incidents))}")
    print(f"clips that show one: {format_share(len(clips) - len(wrong), len(clips))}")
    for scene in missed:
        print(f"  missed: {scene.file} at {scene.start:.0f} s")
    for clip in wrong:
        files = [scene.file for scene in scenes if scene.holds(clip)] or ["no one scene"]
        print(f"  wrong: {clip.labels[0]} at {clip.start:.0f} s, in {files[0]}")


def format_share(count, total):
    return f"{count} of {total} ({count / max(total, 1):.0%})"


def print_speed(name, cost, start_up, seconds):
    """Print a program's CPU seconds, and what they come to for an hour on two busy cores."""
    hour = start_up.cpu + (cost.cpu - start_up.cpu) * 3600 / seconds
    cells = [f"{cost.cpu:.1f}", f"{start_up.cpu:.1f}", f"{hour / 2 / 60:.1f}"]
    print_row(name, *cells, f"{cost.megabytes:.0f}")
    return hour


def measure(folder, recording, scenes, with_peer):
    # Two blank seconds would load no model, so a program's start-up is timed on a short scene.
    opening = folder / "opening.mp4"
    run("ffmpeg", "-v", "error", "-i", recording, "-t", 3, "-c", "copy", opening)
    warm = api.init(folder / "warm").root
    measure_vidi(warm, "propose", opening, "--dry-run")  # This caches the classes' texts.
    shutil.rmtree(next((warm / ".vidi/cache").glob("scans-*")))
    corpus = shutil.copytree(warm, folder / "corpus")
    start_up = measure_vidi(warm, "propose", opening)
    cost = measure_vidi(corpus, "propose", recording)

    seconds = scenes[-1].end
    print(f"{len(scenes)} scenes in {seconds:.0f} s")
    print_accuracy(api.Corpus.open(corpus).clips(), scenes)
    print_row("program", "CPU seconds", "of them to start", "minutes an hour on two cores", "MB")
    hour = print_speed("vidi propose", cost, start_up, seconds)
    if with_peer:
        # With one thread, no CPU time is spent on waiting for another.
        environment = {"OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
        peer_start_up = run(sys.executable, "-c", PEER, opening, env=environment)
        peer_cost = run(sys.executable, "-c", PEER, recording, env=environment)
        peer_hour = print_speed("PySceneDetect and transformers", peer_cost, peer_start_up, seconds)
        print(f"{peer_cost.cpu / cost.cpu:.1f} times as fast; {peer_hour / hour:.1f} for an hour")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--half", choices=["tuning", "other"], default="other")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the recording")
    parser.add_argument("--no-peer", action="store_true", help="time only vidi")
    arguments = parser.parse_args()
    skip_without_data()
    compile_source()
    with tempfile.TemporaryDirectory() as folder:
        recording, scenes = load_or_splice(arguments.keep or Path(folder), arguments.half)
        measure(Path(folder), recording, scenes, with_peer=not arguments.no_peer)


if __name__ == "__main__":
    main()
