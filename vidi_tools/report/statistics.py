"""Count what the report's tables show: clips, labels, duplicates, splits and satellite events."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits.balance import Balance, SplitItem, measure_balance
from vidi_tools.corpus.splits.contents import Records, read_contents
from vidi_tools.corpus.splits.evidence import Footage
from vidi_tools.corpus.splits.groups import disagreeing_copies
from vidi_tools.corpus.splits.identity import split_test_id
from vidi_tools.corpus.splits.releases import find_version, held_out_lists
from vidi_tools.corpus.splits.trust import Assessment, assess_split
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.patches import FLOODED, Patch
from vidi_tools.records.splits import Placement, split_name
from vidi_tools.records.taxonomy import NEGATIVE

# The upper edges of the histograms' bins.
_DURATION_EDGES_SECONDS = (2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 60)
_CLIPS_PER_VIDEO_EDGES = (1, 2, 3, 5, 10, 20)

_MAX_LISTED_PAIRS = 20
_CLEAR_SOON_DAYS = 10  # The page's column heading states this too.


class NamedCount(NamedTuple):
    """How many there are of one kind of thing, such as one bar of a chart."""

    name: str
    number: int


@dataclass(frozen=True)
class Totals:
    """The size of a set of clips. As in `vidi status`, rejected ones have no length or file."""

    clips: int
    videos: int
    seconds: float
    on_disk: int


@dataclass(frozen=True)
class Tally:
    """The accepted clips of one class or one language."""

    name: str
    clips: int
    videos: int
    lost: int  # the clips that could not be fetched


@dataclass(frozen=True)
class Distributions:
    """How the accepted clips are spread over classes, languages, lengths and videos."""

    classes: list[Tally]  # the largest first
    languages: list[Tally]  # the largest first
    failure_reasons: list[NamedCount]  # of the lost clips, the commonest first
    multi_label_clips: int
    label_pairs: list[NamedCount]  # the labels that most often share a clip
    durations: list[NamedCount]  # a histogram, in seconds
    clips_per_video: list[NamedCount]  # a histogram


class CopyPair(NamedTuple):
    """Two clips that show the same footage."""

    first: Clip
    second: Clip


@dataclass(frozen=True)
class Duplicates:
    """What is on record about re-uploads."""

    pair_counts: list[NamedCount]  # by a reviewer's verdict, or else by the kind that was found
    multi_video_groups: int
    disagreeing: list[CopyPair]  # the first few copies whose labels differ


class SplitFigures(NamedTuple):
    """How even one split is, and whether it can be trusted."""

    balance: Balance
    assessment: Assessment
    test_id: str | None
    version: int | None  # None unless it holds out just what a stored version does


@dataclass(frozen=True)
class EventCounts:
    """The satellite patches of one event."""

    event: str
    flooded: int
    dry: int
    unlabelled: int
    clear_soon: int  # those with a clear scene within 10 days after the event


def count_totals(clips: Sequence[Clip], files: Mapping[str, Path]) -> Totals:
    """Return the totals of some clips. `files` has, by id, each file of a clip not rejected."""
    return Totals(
        clips=len(clips),
        videos=len({clip.video for clip in clips}),
        seconds=sum(_durations_seconds(clip for clip in clips if clip.status != "rejected")),
        on_disk=sum(clip.id in files for clip in clips),
    )


def measure_distributions(clips: Sequence[Clip], failures: Mapping[str, str]) -> Distributions:
    """Return the distributions of some clips. `failures` has why each lost clip failed, by id."""
    label_pairs = Counter(pair for clip in clips for pair in combinations(clip.labels, 2))
    commonest_pairs = label_pairs.most_common(_MAX_LISTED_PAIRS)
    clips_per_video = Counter(clip.video for clip in clips)
    return Distributions(
        classes=_tally_by(lambda clip: clip.labels, clips, failures),
        languages=_tally_by(lambda clip: [clip.lang or "und"], clips, failures),
        failure_reasons=_named_counts(Counter(failures.values()).most_common()),
        multi_label_clips=sum(len(clip.labels) > 1 for clip in clips),
        label_pairs=[NamedCount(" + ".join(pair), number) for pair, number in commonest_pairs],
        durations=_histogram(
            _durations_seconds(clips), _DURATION_EDGES_SECONDS, _name_duration_bin
        ),
        clips_per_video=_histogram(
            clips_per_video.values(), _CLIPS_PER_VIDEO_EDGES, _name_count_bin
        ),
    )


def count_duplicates(
    all_clips: Sequence[Clip], pairs: Sequence[Pair], groups: Mapping[str, str]
) -> Duplicates:
    """Return the figures on duplicates. `groups` has the group of each source video."""
    clips_by_id = {clip.id: clip for clip in all_clips}
    disagreeing = disagreeing_copies(clips_by_id, pairs)[:_MAX_LISTED_PAIRS]
    pair_counts = Counter(pair.verdict or pair.kind for pair in pairs)
    videos_per_group = Counter(groups.values())
    return Duplicates(
        pair_counts=_named_counts(pair_counts.items()),
        multi_video_groups=sum(videos > 1 for videos in videos_per_group.values()),
        disagreeing=[CopyPair(clips_by_id[pair.a], clips_by_id[pair.b]) for pair in disagreeing],
    )


def measure_splits(corpus: Corpus, records: Records, footage: Footage) -> dict[str, SplitFigures]:
    """Return the figures of each split that has rows, by its name."""
    figures = {}
    for name in _split_names(corpus):
        contents = read_contents(corpus, name, records)
        assessment = assess_split(contents, footage)
        shares = contents.settings.shares
        parts = assessment.parts
        # An edited file may name parts that the settings lack. They are shown, with no share.
        unknown_parts = sorted(set(parts.values()) - shares.keys())
        placed = (
            (SplitItem.from_clip(clip, records.groups[clip.video]), parts[clip.id])
            for clip in records.clips
            if clip.id in parts
        )
        balance = measure_balance(placed, shares | dict.fromkeys(unknown_parts, 0))
        with_parts = ((clip, parts[clip.id]) for clip in records.clips if clip.id in parts)
        withdrawn = ((row, row.part) for row in assessment.withdrawn)
        lists = held_out_lists([*with_parts, *withdrawn], records.patches, contents.units)
        figures[name] = SplitFigures(
            balance,
            assessment,
            test_id=split_test_id(records.clips, parts, withdrawn=assessment.withdrawn),
            version=find_version(corpus.root, name, lists),
        )
    return figures


def count_events(patches: Iterable[Patch]) -> list[EventCounts]:
    """Return the counts of each event's patches."""
    patches_by_event = defaultdict(list)
    for patch in patches:
        patches_by_event[patch.event].append(patch)
    return [_count_event(event, members) for event, members in patches_by_event.items()]


def _count_event(event: str, patches: Sequence[Patch]) -> EventCounts:
    days_to_clear = [patch.days_to_clear for patch in patches if patch.days_to_clear is not None]
    return EventCounts(
        event=event,
        flooded=sum(FLOODED in patch.labels for patch in patches),
        dry=sum(NEGATIVE in patch.labels for patch in patches),
        unlabelled=sum(not patch.labels for patch in patches),
        clear_soon=sum(days <= _CLEAR_SOON_DAYS for days in days_to_clear),
    )


def _split_names(corpus: Corpus) -> list[str]:
    # `split_name` parses a path, which is too slow to do for each of a million rows.
    one_row_per_file = {row.file: row for row in corpus.rows(Placement)}
    return sorted({split_name(row) for row in one_row_per_file.values()})


def _durations_seconds(clips: Iterable[Clip]) -> list[float]:
    """Return the length of each clip that is not an image."""
    return [clip.end - clip.start for clip in clips if clip.start is not None and clip.end]


def _tally_by(
    names_of: Callable[[Clip], Iterable[str]], clips: Sequence[Clip], failures: Mapping[str, str]
) -> list[Tally]:
    """Return a tally for each name that `names_of` gives for the clips, the largest first."""
    clips_by_name = defaultdict(list)
    for clip in clips:
        for name in names_of(clip):
            clips_by_name[name].append(clip)
    tallies = []
    for name, members in clips_by_name.items():
        videos = {clip.video for clip in members}
        lost = sum(clip.id in failures for clip in members)
        tallies.append(Tally(name, clips=len(members), videos=len(videos), lost=lost))
    return sorted(tallies, key=lambda tally: (-tally.clips, tally.name))


def _histogram(
    values: Iterable[float], upper_edges: Sequence[int], name_bin: Callable[[int, int], str]
) -> list[NamedCount]:
    """Return a bin up to each edge and one above them all, less the empty bins at either end.

    `name_bin` is given a bin's lower edge, which is not in the bin, and its upper edge, which is.
    """
    # Rounding keeps the error of a float subtraction from pushing a duration over an edge.
    counts = Counter(bisect_left(upper_edges, round(value, 3)) for value in values)
    if not counts:
        return []
    names = [name_bin(lower, upper) for lower, upper in pairwise((0, *upper_edges))]
    names.append(f"over {upper_edges[-1]}")
    indices = range(min(counts), max(counts) + 1)
    return [NamedCount(names[index], counts[index]) for index in indices]


def _name_duration_bin(lower: int, upper: int) -> str:
    return f"over {lower}, up to {upper}" if lower else f"up to {upper}"


def _name_count_bin(lower: int, upper: int) -> str:
    return str(upper) if upper == lower + 1 else f"{lower + 1} to {upper}"


def _named_counts(counts: Iterable[tuple[str, int]]) -> list[NamedCount]:
    return [NamedCount(name, number) for name, number in counts]
