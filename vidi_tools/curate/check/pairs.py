"""Rules for annotations/duplicates.csv: pairs of clips with the same footage or the same camera."""

from collections.abc import Iterator

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.splits.groups import disagreeing_copies, giant_groups
from vidi_tools.curate.check.findings import Finding
from vidi_tools.records.pairs import Pair
from vidi_tools.records.videos import short_name


def check_pairs(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield findings for copies with different labels, and for groups that pairs have made huge."""
    if snapshot.rows(Pair):
        yield from _check_copy_labels(snapshot)
        yield from _check_giant_groups(snapshot)


def _check_copy_labels(snapshot: Snapshot) -> Iterator[Finding]:
    for pair in disagreeing_copies(snapshot.clips, snapshot.rows(Pair)):
        labels_a = "; ".join(snapshot.clips[pair.a].labels)
        labels_b = "; ".join(snapshot.clips[pair.b].labels)
        message = (
            f"these copies are labelled {labels_a} and {labels_b}. Relabel one, or deny the pair."
        )
        yield Finding.for_row(pair, "copy-labels", message, subject=pair.key)


def _check_giant_groups(snapshot: Snapshot) -> Iterator[Finding]:
    """Yield a finding for each group that a chain of pairs has grown to much of the corpus."""
    giants = giant_groups(list(snapshot.clips.values()), snapshot.groups)
    for group, (video_count, clip_count) in giants.items():
        message = (
            f"pairs join {video_count} videos and {clip_count} clips to {short_name(group)}. "
            "Deny wrong ones."
        )
        yield Finding(Pair.file_pattern, 1, "giant-group", message, subject=group)
