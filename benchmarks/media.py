"""Commands on fetched clips, each beside its floor: python -m benchmarks.media

A floor is the least that any program must do for the job: copy the bytes, or decode the frames.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.common import compile_source, need_data, row, run, vidi
from benchmarks.dedup import hd_corpus
from vidi_tools import api
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name

COPIES = 2000
DECODE = "ls {}/*.mp4 | xargs -P {} -I @ ffmpeg -v error -threads 1 -i @ -f null -"
LOAD = (
    "from transformers import AutoModel as m; m.from_pretrained('google/siglip2-base-patch16-224')"
)


def many_clips(few, folder):
    """The same files, under many names."""
    corpus, files = api.init(folder), [clip.file for clip in api.list_clips(few)]
    rows = "".join(f"v{number:010},0,8,fog\n" for number in range(COPIES))
    (folder / "rows.csv").write_text(f"video,start,end,labels\n{rows}")
    api.import_files(corpus, [folder / "rows.csv"])
    (folder / CLIPS_FOLDER).mkdir(exist_ok=True)
    for number, clip in enumerate(corpus.clips()):
        os.link(files[number % len(files)], folder / CLIPS_FOLDER / clip_file_name(clip))
    api.split(corpus)
    api.fetch(corpus)
    return folder


def show(name, cost, floor_name, floor):
    row(name, f"{cost.wall:.1f} s", f"{cost.cpu:.1f} CPU s", floor_name, f"{floor.wall:.1f} s")


def main():
    need_data()
    compile_source()
    with tempfile.TemporaryDirectory() as scratch:
        few = hd_corpus(Path(scratch, "few"))
        sizes = [Path(clip.file).stat().st_size for clip in api.list_clips(few)]
        print(f"{len(sizes)} clips of 8 s at 720p, of {sum(sizes) / len(sizes) / 1e6:.1f} MB each")
        decode = run("sh", "-c", DECODE.format(few.root / CLIPS_FOLDER, os.cpu_count()))
        for command in "check --media", "report", "suggest":
            show(command, vidi(few.root, *command.split(), codes=(0, 1)), "decoding", decode)
        load = run(sys.executable, "-c", LOAD)
        show("suggest again", vidi(few.root, "suggest"), "loading the model", load)
        show("find", vidi(few.root, "find", "smoke over a forest"), "loading the model", load)

        print(f"{COPIES} such clips")
        many, out = many_clips(few, Path(scratch, "many")), Path(scratch, "out")
        for layout, floor in {
            "videofolder": ["cp", "-rl", many / CLIPS_FOLDER, out / "copy"],
            "webdataset": [
                "tar",
                "--hard-dereference",
                "-cf",
                out / "copy.tar",
                many / CLIPS_FOLDER,
            ],
        }.items():
            cost = vidi(many, "export", layout, out)
            run("sync")
            show(f"export {layout}", cost, floor[0], run("sh", "-c", '"$@" && sync', "-", *floor))
            shutil.rmtree(out)


if __name__ == "__main__":
    main()
