"""Commands on the published annotations, and on multiples: python -m benchmarks.annotations"""

import argparse
import csv
import tempfile
from pathlib import Path

from benchmarks.common import DATA, compile_source, need_data, row, run, vidi
from vidi_tools import api


def multiply(corpus, times, path):
    """The corpus's clips, each under `times` different video ids."""
    clips = api.list_clips(corpus)
    number = {video: n for n, video in enumerate(dict.fromkeys(clip.video for clip in clips))}
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["video", "start", "end", "labels", "lang"])
        writer.writerows(
            [f"v{copy:04}x{number[c.video]:05}", c.start, c.end, ";".join(c.labels), c.lang]
            for copy in range(times)
            for c in clips
        )


def measure(folder, rows):
    def git(*arguments):
        run("git", "-c", "user.name=b", "-c", "user.email=b@example.org", "-C", folder, *arguments)

    vidi(folder, "init")
    costs = {"import": vidi(folder, "import", rows), "split": vidi(folder, "split")}
    vidi(folder, "status")
    for command in ["init"], ["add", "-A"], ["commit", "-m", "Start"]:
        git(*command)
    for command in "status", "list --label fog --lang tr", "label add derecho --video v0000x00000":
        costs[command.split()[0]] = vidi(folder, *command.split())
    costs |= {"check": vidi(folder, "check"), "diff": vidi(folder, "diff", "HEAD")}
    # With every video recorded as gone, `fetch` has nothing to do.
    videos = dict.fromkeys(line.split(",")[0] for line in rows.read_text().split("\n")[1:-1])
    gone = "".join(f"{video},removed\n" for video in videos)
    (folder / "annotations/sources.csv").write_text(f"video,gone\n{gone}")
    vidi(folder, "status")
    return costs | {"idle fetch": vidi(folder, "fetch")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", type=int, nargs="*", default=[1, 10])
    need_data()
    compile_source()
    with tempfile.TemporaryDirectory() as scratch:
        published = api.init(Path(scratch, "published"))
        api.import_files(published, [DATA / "vidi-published"])
        for number, times in enumerate(parser.parse_args().times):
            multiply(published, times, Path(scratch, "rows.csv"))
            costs = measure(Path(scratch, str(times)), Path(scratch, "rows.csv"))
            if not number:
                row("clips", *costs)
            cells = (f"{cost.wall:.1f} s, {cost.megabytes:.0f} MB" for cost in costs.values())
            row(f"{times * len(published.clips()):,}", *cells)


if __name__ == "__main__":
    main()
