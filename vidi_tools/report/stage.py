"""Count what the report shows, and fill its page."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import jinja2

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import fetch_failures, files_on_disk
from vidi_tools.corpus.splits.balance import SplitItem, measure_balance
from vidi_tools.corpus.splits.groups import disagreeing_copies, find_groups
from vidi_tools.corpus.splits.parts import stored_parts
from vidi_tools.corpus.splits.settings import read_settings
from vidi_tools.corpus.store.text_files import read_json
from vidi_tools.fileio.atomic import write_user_file
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.patches import Patch
from vidi_tools.records.splits import Placement, split_name
from vidi_tools.records.videos import link_to, short_name
from vidi_tools.report.thumbnails import contact_sheets, sequence_strips

_SECONDS = (2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 60)
_CLIPS_A_VIDEO = (1, 2, 3, 5, 10, 20)
_LISTED = 20


def report(
    corpus: Corpus, target: Path | str | None = None, progress: Progress | None = None
) -> Path:
    """Write the page, which needs no other file, and return its path."""
    everything, pairs, patches = corpus.clips(), corpus.rows(Pair), corpus.rows(Patch)
    clips = [clip for clip in everything if clip.status == "accepted"]
    files, groups = files_on_disk(corpus, clips), find_groups(everything, pairs)
    lost = fetch_failures(corpus, (clip for clip in clips if clip.id not in files))
    lengths = [clip.end - clip.start for clip in clips if clip.start is not None and clip.end]
    by_video, by_id = Counter(clip.video for clip in clips), {clip.id: clip for clip in everything}
    page = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    page.filters |= {
        "number": "{:,}".format,
        "short": short_name,
        "link": lambda clip: link_to(clip.video, clip.start),
    }
    text = page.get_template("page.html").render(
        name=corpus.root.name,
        clips=len(clips),
        videos=len(by_video),
        hours=sum(lengths) / 3600,
        on_disk=len(files),
        statuses=Counter(clip.status for clip in everything),
        classes=_tallies(clips, lambda clip: clip.labels, lost),
        languages=_tallies(clips, lambda clip: [clip.lang or "und"], lost),
        reasons=Counter(lost.values()).most_common(),
        durations=_histogram(lengths, _SECONDS),
        sizes=_histogram(by_video.values(), _CLIPS_A_VIDEO),
        together=Counter(
            pair for clip in clips for pair in combinations(clip.labels, 2)
        ).most_common(_LISTED),
        several=sum(len(clip.labels) > 1 for clip in clips),
        pair_counts=Counter(pair.verdict or pair.kind for pair in pairs),
        disagreeing=[(by_id[p.a], by_id[p.b]) for p in disagreeing_copies(by_id, pairs)[:_LISTED]],
        joined=sum(number > 1 for number in Counter(groups.values()).values()),
        splits=_splits(corpus, clips, groups),
        sheets=contact_sheets(clips, files, progress or Progress()),
        events=_events(patches),
        strips=sequence_strips(corpus.root, patches),
        runs=[
            (path.parent.name, read_json(path))
            for path in sorted(corpus.root.glob("runs/*/result.json"))
        ],
    )
    write_user_file(
        path := Path(target or corpus.root / "report.html"), text.encode(), ".html", ".htm"
    )
    return path


def _tallies(
    clips: Sequence[Clip], keys: Callable[[Clip], Iterable[str]], lost: Mapping[str, str]
) -> list[dict[str, Any]]:
    members = defaultdict(list)
    for clip in clips:
        for key in keys(clip):
            members[key].append(clip)
    return [
        {
            "name": name,
            "clips": len(each),
            "videos": len({clip.video for clip in each}),
            "lost": sum(clip.id in lost for clip in each),
        }
        for name, each in sorted(members.items(), key=lambda entry: (-len(entry[1]), entry[0]))
    ]


def _histogram(values: Iterable[float], tops: Sequence[int]) -> list[tuple[str, int]]:
    counts = Counter(bisect_left(tops, round(value, 3)) for value in values)
    names = [*(f"up to {top}" for top in tops), f"over {tops[-1]}"]
    return [(name, counts[number]) for number, name in enumerate(names)] if counts else []


def _splits(corpus: Corpus, clips: Sequence[Clip], groups: Mapping[str, str]) -> dict[str, Any]:
    balances = {}
    for name in sorted(
        set(map(split_name, {row.file: row for row in corpus.rows(Placement)}.values()))
    ):
        shares = read_settings(corpus, name).shares
        if parts := stored_parts(corpus, clips, name):
            others = dict.fromkeys(sorted(set(parts.values()) - shares.keys()), 0)
            placed = (
                (SplitItem(groups[c.video], c.labels, c.lang or "und"), parts[c.id])
                for c in clips
                if c.id in parts
            )
            balances[name] = measure_balance(placed, shares | others)
    return balances


def _events(patches: Sequence[Patch]) -> dict[str, Counter[str]]:
    events: dict[str, Counter[str]] = defaultdict(Counter)
    for patch in patches:
        clear = ["clear"] * (patch.days_to_clear is not None and patch.days_to_clear <= 10)
        events[patch.event].update([*(patch.labels or ["unlabelled"]), *clear])
    return events
