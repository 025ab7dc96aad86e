"""Time the commands that work on annotations: python -m benchmarks.annotations [MULTIPLE ...]

Each command runs on corpora that hold the published annotations several times over. The result is a
Markdown table of wall time and peak memory, with one column for each size. `--only` picks commands,
as in `220 --only import check add`, and `--cpu` shows CPU time, which other work disturbs less.
"""

import argparse
import csv
import sys
import tempfile
from collections.abc import Container
from pathlib import Path
from statistics import median

from benchmarks.common import (
    DATA,
    VIDI,
    Cost,
    compile_source,
    measure_vidi,
    print_row,
    run,
    skip_without_data,
)
from vidi_tools import api

# The floor, to compare `import` with: it reads, sorts and writes the rows, and checks nothing.
FLOOR_SCRIPT = "import csv, sys; csv.writer(sys.stdout).writerows(sorted(csv.reader(open({!r}))))"
DATAFRAME_SCRIPT = "from vidi_tools import api; api.dataframe(api.Corpus.open({!r}))"
COMMANDS = [
    *("import", "split", "status", "filtered list", "label", "check", "diff", "report"),
    *("export", "add", "dataframe", "idle fetch", "start-up"),
]
DEFAULT_MULTIPLES = [1, 10, 100, 220]  # The last is a million clips.
START_UP_RUNS = 9


def video_id(copy: int, number: int) -> str:
    """Return a made-up YouTube id for one copy of the video with this number."""
    return f"v{copy:04}x{number:05}"


def write_copies(corpus: api.Corpus, copies: int, path: Path) -> None:
    """Write a CSV file that has each clip of a corpus `copies` times, under different video ids."""
    clips = api.list_clips(corpus)
    videos = dict.fromkeys(clip.video for clip in clips)
    number_of_video = {video: number for number, video in enumerate(videos)}
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["video", "start", "end", "labels", "lang"])
        for copy in range(copies):
            for clip in clips:
                video = video_id(copy, number_of_video[clip.video])
                writer.writerow([video, clip.start, clip.end, ";".join(clip.labels), clip.lang])


def commit_everything(folder: Path) -> None:
    git = ["git", "-c", "user.name=b", "-c", "user.email=b@example.org", "-C", folder]
    run(*git, "init")
    run(*git, "add", "-A")
    run(*git, "commit", "-m", "Start")


def update_index(folder: Path) -> None:
    """Have vidi load the changed text files now, so that the next timed command does not."""
    measure_vidi(folder, "status")


def mark_videos_gone(folder: Path, rows_file: Path) -> None:
    """Record every video of `rows_file` as removed, which leaves `fetch` with nothing to do."""
    with rows_file.open(newline="") as file:
        videos = dict.fromkeys(cells["video"] for cells in csv.DictReader(file))
    lines = "".join(f"{video},removed\n" for video in videos)
    (folder / "annotations/sources.csv").write_text(f"video,gone\n{lines}")


def measure_commands(folder: Path, rows_file: Path, chosen: Container[str]) -> dict[str, Cost]:
    """Import `rows_file` into a new corpus at `folder`, and return the cost of each command.

    The floor and `import` always run, and so does `split` if a later command is chosen.
    """
    measure_vidi(folder, "init")
    costs = {"floor": run(sys.executable, "-c", FLOOR_SCRIPT.format(str(rows_file)))}
    costs["import"] = measure_vidi(folder, "import", rows_file)
    if not any(name in chosen for name in COMMANDS if name not in ("import", "start-up")):
        return costs
    costs["split"] = measure_vidi(folder, "split")

    update_index(folder)
    commit_everything(folder)
    first_video = video_id(copy=0, number=0)
    arguments_of_command: dict[str, list[object]] = {
        "status": ["status"],
        "filtered list": ["list", "--label", "fog", "--lang", "tr"],
        "label": ["label", "add", "derecho", "--video", first_video],
        "check": ["check"],
        "diff": ["diff", "HEAD"],
        "report": ["report"],
        "export": ["export", "kinetics", folder / "out", "--no-media"],
        # English has the largest file.
        "add": ["add", first_video, 9000, 9005, "--label", "fog", "--lang", "en"],
    }
    for name, arguments in arguments_of_command.items():
        if name in chosen:
            costs[name] = measure_vidi(folder, *arguments)

    if "dataframe" in chosen:
        update_index(folder)
        costs["dataframe"] = run(sys.executable, "-c", DATAFRAME_SCRIPT.format(str(folder)))
    if "idle fetch" in chosen:
        mark_videos_gone(folder, rows_file)
        update_index(folder)
        costs["idle fetch"] = measure_vidi(folder, "fetch")
    return costs


def measure_sizes(multiples: list[int], chosen: Container[str]) -> dict[int, dict[str, Cost]]:
    """Return the cost of each command on each multiple of the published clips, by clip count."""
    costs_by_size = {}
    with tempfile.TemporaryDirectory() as scratch:
        published = api.init(Path(scratch, "published"))
        api.import_files(published, [DATA / "vidi-published"])
        rows_file = Path(scratch, "rows.csv")
        for multiple in multiples:
            write_copies(published, multiple, rows_file)
            clip_count = multiple * len(published.clips())
            folder = Path(scratch, str(multiple))
            costs_by_size[clip_count] = measure_commands(folder, rows_file, chosen)
    return costs_by_size


def print_costs(costs_by_size: dict[int, dict[str, Cost]], *, cpu: bool) -> None:
    print_row("clips", *(f"{clip_count:,}" for clip_count in costs_by_size))
    columns = list(costs_by_size.values())
    for command in columns[0]:
        costs = [column[command] for column in columns]
        cells = [
            f"{cost.cpu if cpu else cost.wall:.2f} s, {cost.megabytes:.0f} MB" for cost in costs
        ]
        print_row(command, *cells)


def print_start_up_times() -> None:
    """Print the median time of `vidi --help`, and that of a Python that does nothing."""
    commands = {"--help": [*VIDI, "--help"], "Python": [sys.executable, "-c", ""]}
    for name, command in commands.items():
        seconds = median(run(*command).wall for _ in range(START_UP_RUNS))
        print_row(name, f"{1000 * seconds:.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("multiples", type=int, nargs="*", default=DEFAULT_MULTIPLES)
    parser.add_argument("--only", nargs="+", choices=COMMANDS, default=COMMANDS, metavar="COMMAND")
    parser.add_argument("--cpu", action="store_true", help="show CPU time instead of wall time")
    arguments = parser.parse_args()
    skip_without_data()
    compile_source()
    print_costs(measure_sizes(arguments.multiples, arguments.only), cpu=arguments.cpu)
    if "start-up" in arguments.only:
        print_start_up_times()


if __name__ == "__main__":
    main()
