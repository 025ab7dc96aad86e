"""Find the groups of source videos that a split must keep in one part.

A group is a connected component, found with a union-find. Two videos are connected when they are
the same local file, were cut from one video, have clips of one event, or have clips that are
paired in duplicates.csv. A group is named after its alphabetically first video.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from vidi_tools.corpus.splits.union_find import UnionFind
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair
from vidi_tools.records.videos import (
    is_local,
    local_hash,
    local_video,
    names_of_file,
    parse_span_name,
    short_name,
)

# A group is a giant if it has at least this many videos, and more than this share of all clips.
_GIANT_MIN_VIDEOS = 15
_GIANT_PERCENT_OF_CLIPS = 5


def find_groups(clips: Sequence[Clip], pairs: Iterable[Pair]) -> dict[str, str]:
    """Return a mapping from the source video of each clip to the name of that video's group."""
    videos = UnionFind(clip.video for clip in clips)
    local_files = [video for video in videos.names() if is_local(video)]
    _join_identical_files(videos, local_files)
    _join_files_cut_from_one_video(videos, local_files)
    _join_videos_of_one_event(videos, clips)
    _join_paired_videos(videos, clips, pairs)
    return videos.representatives()


def _join_identical_files(videos: UnionFind[str], local_files: Iterable[str]) -> None:
    """Join the local files that have the same content, whatever their names."""
    first_with_hash: dict[str, str] = {}
    for video in local_files:
        if content_hash := local_hash(video):
            videos.union(video, first_with_hash.setdefault(content_hash, video))
        # A source that is known only by a name may be this very file.
        for name in names_of_file(video):
            namesake = local_video(None, name)
            if namesake in videos:
                videos.union(video, namesake)


def _join_files_cut_from_one_video(videos: UnionFind[str], local_files: Iterable[str]) -> None:
    """Join the files that a download script cut from one video, which their names give away."""
    first_cut_from: dict[str, str] = {}
    for video in local_files:
        span = parse_span_name(short_name(video))
        if not span:
            continue
        original, _start, _end = span
        if original in videos:
            videos.union(video, original)
        else:
            videos.union(video, first_cut_from.setdefault(original, video))


def _join_videos_of_one_event(videos: UnionFind[str], clips: Iterable[Clip]) -> None:
    first_of_event: dict[str, str] = {}
    for clip in clips:
        if clip.event:
            videos.union(clip.video, first_of_event.setdefault(clip.event, clip.video))


def _join_paired_videos(
    videos: UnionFind[str], clips: Iterable[Clip], pairs: Iterable[Pair]
) -> None:
    """Join the videos of the two clips of each pair, unless a person has denied the pair."""
    joining = [pair for pair in pairs if pair.verdict != "denied"]
    paired_ids = {clip_id for pair in joining for clip_id in (pair.a, pair.b)}
    video_of_clip = {clip.id: clip.video for clip in clips if clip.id in paired_ids}
    for pair in joining:
        if pair.a in video_of_clip and pair.b in video_of_clip:
            videos.union(video_of_clip[pair.a], video_of_clip[pair.b])


def disagreeing_copies(clips: Mapping[str, Clip], pairs: Iterable[Pair]) -> list[Pair]:
    """Return the pairs of copies whose two clips are both accepted, but with different labels."""

    def labels_disagree(pair: Pair) -> bool:
        first = clips.get(pair.a)
        second = clips.get(pair.b)
        if first is None or second is None:
            return False
        return first.status == second.status == "accepted" and first.labels != second.labels

    return [pair for pair in pairs if pair.is_copy and labels_disagree(pair)]


def giant_groups(clips: Sequence[Clip], groups: Mapping[str, str]) -> dict[str, tuple[int, int]]:
    """Return the numbers of videos and of clips in each group that has grown suspiciously large.

    `groups` is the result of `find_groups`. Wrong pairs can chain unrelated videos into one group.
    """
    video_counts = Counter(groups.values())
    clip_counts = Counter(groups[clip.video] for clip in clips)
    giants = {}
    for group, clip_count in clip_counts.items():
        has_many_videos = video_counts[group] >= _GIANT_MIN_VIDEOS
        has_many_clips = 100 * clip_count > _GIANT_PERCENT_OF_CLIPS * len(clips)
        if has_many_videos and has_many_clips:
            giants[group] = (video_counts[group], clip_count)
    return giants
