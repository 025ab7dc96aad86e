"""Commands on the published annotations, and on multiples: python -m benchmarks.annotations"""

import argparse
import csv
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.common import DATA, VIDI, compile_source, need_data, row, run, vidi
from vidi_tools import api

# The floor: no check and no index.
READ_AND_WRITE = "import csv, sys; csv.writer(sys.stdout).writerows(sorted(csv.reader(open({!r}))))"
DATAFRAME = "from vidi_tools import api; api.dataframe(api.Corpus.open({!r}))"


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
    costs = {"floor": run(sys.executable, "-c", READ_AND_WRITE.format(str(rows)))}
    costs |= {"import": vidi(folder, "import", rows), "split": vidi(folder, "split")}
    vidi(folder, "status")
    for command in ["init"], ["add", "-A"], ["commit", "-m", "Start"]:
        git(*command)
    for name, command in {
        "status": ["status"],
        "filtered list": ["list", "--label", "fog", "--lang", "tr"],
        "label": ["label", "add", "derecho", "--video", "v0000x00000"],
        "check": ["check"],
        "diff": ["diff", "HEAD"],
        "report": ["report"],
        "export": ["export", "kinetics", folder / "out", "--no-media"],
        "add": ["add", "v0000x00000", 9000, 9005, "--label", "fog"],
    }.items():
        costs[name] = vidi(folder, *command)
    vidi(folder, "status")
    costs["dataframe"] = run(sys.executable, "-c", DATAFRAME.format(str(folder)))
    # With every video recorded as gone, `fetch` has nothing to do.
    videos = dict.fromkeys(line.split(",")[0] for line in rows.read_text().split("\n")[1:-1])
    gone = "".join(f"{video},removed\n" for video in videos)
    (folder / "annotations/sources.csv").write_text(f"video,gone\n{gone}")
    vidi(folder, "status")
    return costs | {"idle fetch": vidi(folder, "fetch")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", type=int, nargs="*", default=[1, 10, 100, 220])
    need_data()
    compile_source()
    with tempfile.TemporaryDirectory() as scratch:
        published = api.init(Path(scratch, "published"))
        api.import_files(published, [DATA / "vidi-published"])
        columns = {}
        for times in parser.parse_args().times:
            multiply(published, times, Path(scratch, "rows.csv"))
            costs = measure(Path(scratch, str(times)), Path(scratch, "rows.csv"))
            columns[f"{times * len(published.clips()):,}"] = costs
    row("clips", *columns)
    for name in costs:
        cells = (costs[name] for costs in columns.values())
        row(name, *(f"{cost.wall:.2f} s, {cost.megabytes:.0f} MB" for cost in cells))
    for name, command in {"--help": [*VIDI, "--help"], "Python": [VIDI[0], "-c", ""]}.items():
        seconds = median(run(*command).wall for _ in range(9))
        row(name, f"{1000 * seconds:.0f} ms")


if __name__ == "__main__":
    main()
