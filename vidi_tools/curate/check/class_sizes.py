"""Rules that each class has enough accepted clips, from enough different videos.

Videos are counted by group, so copies of one video count once.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from vidi_tools.corpus.query.snapshot import Snapshot
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.decoding import decode_text
from vidi_tools.corpus.store.team_settings import CheckSettings
from vidi_tools.corpus.store.toml_keys import line_of
from vidi_tools.curate.check.findings import Finding
from vidi_tools.records.taxonomy import NEGATIVE


class _Shortfall(NamedTuple):
    """The rule that a class breaks, with the words that follow its name in the message."""

    rule: str
    description: str


def check_class_sizes(snapshot: Snapshot, settings: CheckSettings) -> Iterator[Finding]:
    """Yield a finding for each class that is too small. One with no clip is unused, not thin."""
    if not snapshot.has_taxonomy:
        return
    groups_of_clips: dict[str, list[str]] = defaultdict(list)  # by label
    groups = snapshot.groups
    for clip in snapshot.accepted:
        for label in clip.labels:
            groups_of_clips[label].append(groups[clip.video])
    groups_of_clips.pop(NEGATIVE, None)
    taxonomy_text = decode_text(snapshot.files[layout.TAXONOMY])
    for label, label_groups in groups_of_clips.items():
        if shortfall := _find_shortfall(Counter(label_groups), settings):
            line = line_of(taxonomy_text, "classes", label)
            message = f"{label} {shortfall.description}. Add other videos."
            yield Finding(layout.TAXONOMY, line, shortfall.rule, message, subject=label)


def _find_shortfall(clips_per_group: Counter[str], settings: CheckSettings) -> _Shortfall | None:
    """Return the first way in which one class is too small, or None if it is large enough."""
    clips = clips_per_group.total()
    videos = len(clips_per_group)
    most_from_one = max(clips_per_group.values())
    if clips < settings.min_clips:
        return _Shortfall(
            "thin-class", f"has {clips} of the {settings.min_clips} clips that it needs"
        )
    if videos < settings.min_videos:
        return _Shortfall("few-videos", f"has {clips} clips from only {videos} of the videos")
    if most_from_one > clips / 2:
        return _Shortfall("few-videos", f"has {most_from_one} of its {clips} clips from one video")
    return None
