"""Time the commands that read fetched clips, each beside its floor: python -m benchmarks.media

A floor is the least that any program must do for the job: copy the bytes, or decode the frames.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.common import compile_source, measure_vidi, print_row, run, skip_without_data
from benchmarks.dedup import hd_corpus
from tests.comparisons import mark_as_compared
from vidi_tools import api
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.models import SIGLIP

EXPORTED_CLIPS = 2000
LOAD_MODEL_PROGRAM = f"from transformers import AutoModel; AutoModel.from_pretrained({SIGLIP!r})"


def print_comparison(name, cost, floor_name, floor_cost):
    wall_time = f"{cost.wall:.1f} s"
    cpu_time = f"{cost.cpu:.1f} CPU s"
    print_row(name, wall_time, cpu_time, floor_name, f"{floor_cost.wall:.1f} s")


def time_decoding(folder):
    """Return the cost of decoding every clip in a folder with ffmpeg, one clip on each core."""
    decode_one = "ffmpeg -v error -threads 1 -i @ -f null -"
    return run("sh", "-c", f"ls {folder}/*.mp4 | xargs -P {os.cpu_count()} -I @ {decode_one}")


def benchmark_decoding_commands(corpus):
    """Print the cost of the commands that decode each clip, and of those that reuse embeddings."""
    sizes = [Path(clip.file).stat().st_size for clip in api.list_clips(corpus)]
    mean_megabytes = sum(sizes) / len(sizes) / 1e6
    print(f"{len(sizes)} clips of 8 s at 720p, of {mean_megabytes:.1f} MB each")

    decoding = time_decoding(corpus.root / CLIPS_FOLDER)
    for command in ("check --media", "report", "suggest"):
        codes = (0, 1) if command.startswith("check") else (0,)  # It may have findings.
        cost = measure_vidi(corpus.root, *command.split(), codes=codes)
        print_comparison(command, cost, "decoding", decoding)

    loading = run(sys.executable, "-c", LOAD_MODEL_PROGRAM)
    cost = measure_vidi(corpus.root, "suggest")
    print_comparison("suggest again", cost, "loading the model", loading)
    cost = measure_vidi(corpus.root, "find", "smoke over a forest")
    print_comparison("find", cost, "loading the model", loading)


def make_large_corpus(small_corpus, folder):
    """Make a split corpus in `folder`, whose many clips are hard links to a small one's files."""
    corpus = api.init(folder)
    table = folder / "rows.csv"
    rows = "".join(f"v{number:010},0,8,fog\n" for number in range(EXPORTED_CLIPS))
    table.write_text(f"video,start,end,labels\n{rows}")
    api.import_files(corpus, [table])

    files = [clip.file for clip in api.list_clips(small_corpus)]
    (folder / CLIPS_FOLDER).mkdir(exist_ok=True)
    for number, clip in enumerate(corpus.clips()):
        os.link(files[number % len(files)], folder / CLIPS_FOLDER / clip_file_name(clip))
    mark_as_compared(corpus)  # They are all copies, but it is the export that is timed.
    api.split(corpus)
    api.fetch(corpus)


def benchmark_exports(corpus_folder, output):
    """Print the cost of each export, beside that of the shell's way to copy the same files."""
    clips = corpus_folder / CLIPS_FOLDER
    floor_commands = {
        "videofolder": ["cp", "-r", clips, output / "copy"],
        "videofolder --link": ["cp", "-rl", clips, output / "copy"],
        "webdataset": ["tar", "--hard-dereference", "-cf", output / "copy.tar", clips],
    }
    for layout, (program, *arguments) in floor_commands.items():
        cost = measure_vidi(corpus_folder, "export", *layout.split(), output)
        run("sync")  # Neither command waits for the disk, nor for the other's writes.
        floor_cost = run(program, *arguments)
        print_comparison(f"export {layout}", cost, program, floor_cost)
        shutil.rmtree(output)
        run("sync")


def main():
    skip_without_data()
    compile_source()
    with tempfile.TemporaryDirectory() as scratch:
        small_corpus = hd_corpus(Path(scratch, "few"))
        benchmark_decoding_commands(small_corpus)

        print(f"{EXPORTED_CLIPS} such clips")
        large_folder = Path(scratch, "many")
        make_large_corpus(small_corpus, large_folder)
        benchmark_exports(large_folder, Path(scratch, "out"))


if __name__ == "__main__":
    main()
