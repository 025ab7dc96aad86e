"""What a split keeps together: the clips of one source, joined with their copies' sources."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.videos import is_local, local_hash, local_video, parse_span_name, short_name

_GIANT_VIDEOS = 15


def find_groups(clips: Sequence[Clip], pairs: Iterable[Pair]) -> dict[str, str]:
    """For each source that has a clip, the first source of its group."""
    leader = {clip.video: clip.video for clip in clips}

    def find(video: str) -> str:
        while leader[video] != video:
            leader[video] = video = leader[leader[video]]
        return video

    def join(a: str, b: str) -> None:
        first, second = sorted((find(a), find(b)))
        leader[second] = first

    # One file under two names is one video.
    with_content: dict[str, str] = {}
    for video in leader:
        if content := local_hash(video):
            join(video, with_content.setdefault(content, video))
            # And one that is known by its name alone may be this one.
            if (namesake := local_video(None, short_name(video))) in leader:
                join(video, namesake)
        # Files that a download script cut from one video say so in their names.
        if is_local(video) and (piece := parse_span_name(short_name(video))):
            whole = piece[0]
            join(video, whole if whole in leader else with_content.setdefault(whole, video))
    of_event: dict[str, str] = {}
    for clip in clips:
        if clip.event:
            join(clip.video, of_event.setdefault(clip.event, clip.video))
    video_of = {clip.id: clip.video for clip in clips}
    for pair in pairs:
        if pair.verdict != "denied" and pair.a in video_of and pair.b in video_of:
            join(video_of[pair.a], video_of[pair.b])
    return {video: find(video) for video in leader}


def disagreeing_copies(clips: Mapping[str, Clip], pairs: Iterable[Pair]) -> list[Pair]:
    """The copies that are both accepted, with different labels."""
    ends = ((pair, clips.get(pair.a), clips.get(pair.b)) for pair in pairs if pair.is_copy)
    return [
        pair
        for pair, a, b in ends
        if a and b and a.status == b.status == "accepted" and a.labels != b.labels
    ]


def giant_groups(clips: Sequence[Clip], groups: Mapping[str, str]) -> dict[str, tuple[int, int]]:
    """The videos and clips of each group that pairs have grown past a twentieth of the corpus."""
    videos, sizes = Counter(groups.values()), Counter(groups[clip.video] for clip in clips)
    return {
        group: (videos[group], size)
        for group, size in sizes.items()
        if videos[group] >= _GIANT_VIDEOS and 20 * size > len(clips)
    }
