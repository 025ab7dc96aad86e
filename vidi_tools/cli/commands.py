"""The list of commands, with the summary and the examples of each.

They are kept apart from the commands' modules so that `vidi --help` can list the commands without
importing any. To add a command, write its module in this package and give it an entry here.
"""

from typing import NamedTuple


class CommandHelp(NamedTuple):
    """The parts of a command's help that are not in its own module."""

    summary: str  # its line in `vidi --help`
    examples: list[str]  # each is what follows `vidi COMMAND`


# `vidi --help` lists them in this order.
COMMANDS = {
    "init": CommandHelp(summary="Make a folder a corpus", examples=["--ci"]),
    "import": CommandHelp(
        summary="Import annotations", examples=["--published", "labels.csv --add-labels"]
    ),
    "add": CommandHelp(summary="Add one clip", examples=["dQw4w9WgXcQ 1:23 1:30 --label flooded"]),
    "list": CommandHelp(summary="List clips", examples=["--label wildfire --split test --json"]),
    "status": CommandHelp(summary="Count the clips", examples=["--json"]),
    "fetch": CommandHelp(
        summary="Download clips, and search for more", examples=["--lang tr", "--from old-videos"]
    ),
    "propose": CommandHelp(
        summary="Find incidents in recordings, with no training",
        examples=["~/archive", "links.txt --label flooded --per-video 3", "cctv.mp4 --dry-run"],
    ),
    "suggest": CommandHelp(summary="Rank the classes for each clip", examples=["--audit"]),
    "find": CommandHelp(summary="Rank the clips by a text", examples=["'bus in flood water'"]),
    "review": CommandHelp(summary="Judge clips in the browser", examples=["--lang tr", "--second"]),
    "dedup": CommandHelp(summary="Find re-uploads", examples=["--json"]),
    "split": CommandHelp(summary="Split without leaks", examples=["--ratios 70/10/20 --freeze"]),
    "check": CommandHelp(
        summary="Find mistakes in the annotations", examples=["--fix", "--format github --strict"]
    ),
    "label": CommandHelp(
        summary="Change labels, verdicts, times and classes",
        examples=[
            "add 'heavy rainfall' c18c64173358fdc3",
            "remove fog --label flooded",
            "set 'wildfire;with smoke' --video dQw4w9WgXcQ",
            "accept --status proposed --label tornado",
            "reject c18c64173358fdc3",
            "retime c18c64173358fdc3 1:23 1:30.5",
            "link emsr332 c18c64173358fdc3",
            "new 'dust storm' --alias haboob",
            "rename 'dirty contamined' polluted",
            "merge derecho thunderstorm",
        ],
    ),
    "diff": CommandHelp(
        summary="Compare two git revisions", examples=["main...HEAD --format markdown"]
    ),
    "bench": CommandHelp(
        summary="Train and score a baseline",
        examples=[
            "probe --zero-shot",
            "timesformer --frames 1",
            "vit --seed 0 --seed 1 --seed 2",
            "resnet18 --epochs 5",
            "devnet --frames 4",
            "fusion --json",
            "ensemble --target flooded",
            "text",
            "text-lstm --epochs 30",
            "flood-level",
            "fuse probe-511b150a vit-0c1d2e3f",
            "flood-index --json",
            "flood-texture --seed 1",
            "eval runs/probe-511b150a",
            "compare probe-511b150a vit-0c1d2e3f",
        ],
    ),
    "predict": CommandHelp(
        summary="Label new videos with a run", examples=["runs/probe-511b150a new.mp4"]
    ),
    "detect": CommandHelp(
        summary="Find timed incidents in a long video",
        examples=["runs/probe-511b150a long.mp4 --propose"],
    ),
    "explain": CommandHelp(
        summary="Show what a run went by", examples=["runs/vit-0c1d2e3f c18c64173358fdc3"]
    ),
    "satellite": CommandHelp(
        summary="Sentinel-2 sequences around a flood",
        examples=[
            "fetch --bbox 10.9,45.3,11.1,45.5 --date 2018-11-02",
            "list --json",
            "show emsr332-127-983",
        ],
    ),
    "export": CommandHelp(
        summary="Write a layout that other tools read",
        examples=["videofolder out", "vidi out --no-media", "table out --status proposed"],
    ),
    "report": CommandHelp(summary="Write one page on the corpus", examples=["--out corpus.html"]),
    "withdraw": CommandHelp(
        summary="Delete a video or a channel, and keep it out",
        examples=[
            "dQw4w9WgXcQ --reason 'the uploader asked'",
            "--channel dQw4w9WgXcQ --reason 'no consent' --dry-run",
        ],
    ),
    "prune": CommandHelp(summary="Free the files that no clip needs", examples=["", "--yes"]),
    "doctor": CommandHelp(summary="Check this machine", examples=[""]),
}


def example_lines(command: str, subcommand: str | None = None) -> list[str]:
    """Return the examples of a command as whole command lines.

    With `subcommand`, return only the examples that call that subcommand.
    """
    examples = COMMANDS[command].examples
    if subcommand:
        examples = [example for example in examples if example.split()[0] == subcommand]
        examples = examples or [subcommand]  # A baseline that was dropped in is not listed here.
    return [f"vidi {command} {example}" for example in examples]


def format_examples(command: str, subcommand: str | None = None) -> str:
    """Return the "Example:" paragraph that ends the help of a command or a subcommand."""
    indented = "\n".join(f"  {line}" for line in example_lines(command, subcommand))
    return f"\b\nExample:\n{indented}"  # The \b stops click from rewrapping the paragraph.
