"""Each command's line in `vidi --help`, which loads none of them, and its examples."""

# An example that begins with a subcommand is that subcommand's too.
COMMANDS = {
    "init": ("Make a folder a corpus", ["--ci"]),
    "import": ("Import annotations", ["--published", "labels.csv --add-labels"]),
    "add": ("Add one clip", ["dQw4w9WgXcQ 1:23 1:30 --label flooded"]),
    "list": ("List clips", ["--label wildfire --split test --json"]),
    "status": ("Count the clips", ["--json"]),
    "fetch": ("Download clips, and search for more", ["--lang tr", "--from old-videos"]),
    "suggest": ("Rank the classes for each clip", ["--audit"]),
    "find": ("Rank the clips by a text", ["'bus in flood water'"]),
    "review": ("Judge clips in the browser", ["--lang tr", "--second"]),
    "dedup": ("Find re-uploads", ["--json"]),
    "split": ("Split without leaks", ["--ratios 70/10/20 --freeze"]),
    "check": ("Find mistakes in the annotations", ["--fix", "--format github --strict"]),
    "label": (
        "Change labels, verdicts, times and classes",
        [
            "add 'heavy rainfall' c18c64173358fdc3",
            "remove fog --label flooded",
            "set 'wildfire;with smoke' --video dQw4w9WgXcQ",
            "accept --status proposed --label tornado",
            "reject c18c64173358fdc3",
            "retime c18c64173358fdc3 1:23 1:30.5",
            "link emsr332 c18c64173358fdc3",
            "rename 'dirty contamined' polluted",
            "merge derecho thunderstorm",
        ],
    ),
    "diff": ("Compare two git revisions", ["main...HEAD --format markdown"]),
    "bench": (
        "Train and score a baseline",
        [
            "probe --zero-shot",
            "timesformer --frames 1",
            "vit --seed 0 --seed 1 --seed 2",
            "resnet18 --epochs 5",
            "devnet --frames 4",
            "fusion --json",
            "ensemble --target flooded",
            "text",
            "flood-level",
            "fuse probe-511b150a vit-0c1d2e3f",
            "flood-index --json",
            "flood-texture --seed 1",
            "eval runs/probe-511b150a",
            "compare probe-511b150a vit-0c1d2e3f",
        ],
    ),
    "predict": ("Label new videos with a run", ["runs/probe-511b150a new.mp4"]),
    "detect": ("Find timed incidents in a long video", ["runs/probe-511b150a long.mp4 --propose"]),
    "explain": ("Show what a run went by", ["runs/vit-0c1d2e3f c18c64173358fdc3"]),
    "satellite": (
        "Sentinel-2 sequences around a flood",
        [
            "fetch --bbox 10.9,45.3,11.1,45.5 --date 2018-11-02",
            "list --json",
            "show emsr332-127-983",
        ],
    ),
    "export": ("Write a layout that other tools read", ["videofolder out", "vidi out --no-media"]),
    "report": ("Write one page on the corpus", ["--out corpus.html"]),
    "doctor": ("Check this machine", [""]),
}


def examples(name: str, subcommand: str = "") -> str:
    """The end of a command's help."""
    lines = (line for line in COMMANDS[name][1] if subcommand in ("", line.partition(" ")[0]))
    return "\b\nExample:\n" + "\n".join(f"  vidi {name} {line}" for line in lines)
