"""Store spans as proposed clips, unless the corpus has their footage already."""

from collections import defaultdict
from collections.abc import Iterable

from vidi_tools.corpus import Edit
from vidi_tools.corpus.store.new_clips import add_new_clip
from vidi_tools.records.clips import Clip
from vidi_tools.records.videos import local_hash, local_video, short_name

ALREADY_THERE = "already in the corpus"
REJECTED = "rejected before"
_TOLERATED_OVERLAP_SECONDS = 0.25


class KnownFootage:
    """The spans that some clips cover. A local file is recognised under any name."""

    def __init__(self, clips: Iterable[Clip]) -> None:
        self._clips_by_source: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self._clips_by_source[_identity(clip.video)].append(clip)

    def name_of(self, video: str) -> str:
        """Return the name under which the clips know a source, or else `video` itself."""
        clips = self._clips_by_source.get(_identity(video))
        return clips[0].video if clips else video

    def objection_to(self, proposal: Clip) -> str | None:
        """Return why a clip must not be proposed, or None if no known clip overlaps it."""
        clips = self._clips_by_source.get(_identity(proposal.video), [])
        if local_hash(proposal.video):  # The file may have been imported before it was at hand.
            unhashed = local_video(None, short_name(proposal.video))
            clips = clips + self._clips_by_source.get(unhashed, [])
        statuses = {clip.status for clip in clips if _overlap(clip, proposal)}
        if not statuses:
            return None
        return REJECTED if statuses == {"rejected"} else ALREADY_THERE


def store_proposals(edit: Edit, proposals: Iterable[Clip]) -> list[Clip]:
    """Add the proposals that overlap no stored clip, whatever its status, and return them.

    Those of a withdrawn source are left out.
    """
    proposals = edit.withdrawals().screen(Clip, list(proposals))
    videos = sorted({proposal.video for proposal in proposals})
    known = KnownFootage(edit.where(Clip, "video", videos))
    return [add_new_clip(edit, clip) for clip in proposals if not known.objection_to(clip)]


def _identity(video: str) -> str:
    return local_hash(video) or video


def _overlap(a: Clip, b: Clip) -> bool:
    if a.start is None or a.end is None or b.start is None or b.end is None:
        return False
    return min(a.end, b.end) - max(a.start, b.start) > _TOLERATED_OVERLAP_SECONDS
