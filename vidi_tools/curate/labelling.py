"""Change the labels, status, event or times of stored clips.

Every function here changes all the clips that it is given or, if one change is refused, none.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.local.old_cuts import note_old_cuts
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.errors import InvalidError, StaleError, UsageError, VidiError
from vidi_tools.records.arguments import one_or_many
from vidi_tools.records.cells import one_line, parse_event, parse_labels
from vidi_tools.records.clips import Clip, Status, check_labels
from vidi_tools.records.splits import FrozenClip, split_name
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import check_span, parse_time


@dataclass(frozen=True)
class Change:
    """An edit to make to a clip. A field that is left out leaves the clip as it is there."""

    labels: Sequence[str] | None = None  # replaces all labels, before `remove` and then `add`
    add: Sequence[str] = ()
    remove: Sequence[str] = ()
    status: Status | None = None
    span: tuple[float | str, float | str] | None = None  # start and end: seconds, or as "1:23"
    event: str | None = None  # "" unlinks the clip from its event
    reviewer: str | None = None
    version: str | None = None  # If given, the change is refused unless it is `Clip.version`.

    def apply(self, clip: Clip, taxonomy: Taxonomy) -> Clip:
        """Return a changed copy of a clip. Raise InvalidError if that would not be a valid clip."""
        if self.version not in (None, clip.version):
            raise StaleError(f"Clip {clip.id}")
        if self.reviewer is not None:
            clip = clip.replace(reviewer=one_line(self.reviewer))
        labels = self._new_labels(clip, taxonomy)
        clip = clip.replace(labels=labels, status=self.status or clip.status)
        if self.event is not None:
            clip = clip.replace(event=parse_event(self.event))
        if clip.status != "rejected":
            check_labels(labels)
        if clip.status == "accepted" and not labels:
            raise InvalidError("no-label", "an accepted clip needs a label. Set one, or reject it.")
        if self.span:
            start, end = self.span
            clip = _retime(clip, parse_time(str(start)), parse_time(str(end)))
        return clip

    def _new_labels(self, clip: Clip, taxonomy: Taxonomy) -> tuple[str, ...]:
        labels = set(clip.labels) if self.labels is None else _classes_in(self.labels, taxonomy)
        labels -= _classes_in(self.remove, taxonomy)
        labels |= _classes_in(self.add, taxonomy)
        return tuple(sorted(labels))


def _classes_in(typed_labels: Sequence[str], taxonomy: Taxonomy) -> set[str]:
    """Return the classes that some typed labels name. Each may join several with `;`."""
    return {name for typed in one_or_many(typed_labels) for name in parse_labels(taxonomy, typed)}


def _retime(clip: Clip, start: float | None, end: float | None) -> Clip:
    check_span(start, end)
    if clip.start is None or start is None:
        raise InvalidError("span", "a video has both times, and an image has none.")
    return clip.replace(start=start, end=end)


def label(
    corpus: Corpus, change: Change, ids: Sequence[str] = (), only: Filter | None = None
) -> list[Clip]:
    """Apply a change to the clips chosen by `ids`, by the filter `only`, or by both together.

    Returns the new versions of the clips that it altered. If it is refused for one, none changes.
    """
    if not ids and only is None:
        raise UsageError("say which clips: give ids, or a filter such as --label or --video.")
    with corpus.edit() as edit:
        named_clips = _clips_with_ids(corpus, [clip_id.lower() for clip_id in one_or_many(ids)])
        named_ids = [clip.id for clip in named_clips]
        clips = (only or Filter()).select(corpus, named_ids or None)
        if not clips:
            raise VidiError("no clip matches. Try the same filter with `vidi list`.")
        return apply_changes(corpus, edit, [(clip, change) for clip in clips])


def _clips_with_ids(corpus: Corpus, ids: Sequence[str]) -> list[Clip]:
    """Return the clips with these ids. Raise if one of the ids is unknown."""
    clips = corpus.rows(Clip, ids)
    unknown_ids = set(ids) - {clip.id for clip in clips}
    if unknown_ids:
        raise VidiError(f"no clip has the id {min(unknown_ids)[:40]!r}. `vidi list` shows the ids.")
    return clips


def apply_changes(corpus: Corpus, edit: Edit, changes: Sequence[tuple[Clip, Change]]) -> list[Clip]:
    """Store each clip with its change applied, and return those that differ from before."""
    taxonomy = corpus.taxonomy
    frozen_rows = frozen_rows_by_id(edit, [clip.id for clip, _ in changes])
    changed_clips = []
    for clip, change in changes:
        try:
            changed = change.apply(clip, taxonomy)
        except InvalidError as error:
            raise InvalidError(error.rule, f"clip {clip.id}: {error.message}") from None
        if changed == clip:
            continue
        if split := split_that_forbids(changed, frozen_rows[clip.id]):
            raise VidiError(
                f"clip {changed.id} is frozen in the split {split}, so nothing was changed. "
                "Leave it out, as with --split train, or thaw the split."
            )
        if changed.span != clip.span:
            _refuse_if_span_is_taken(edit, changed)
            note_old_cuts(corpus.root, [clip])
        edit.update(clip, changed)
        changed_clips.append(changed)
    return changed_clips


def frozen_rows_by_id(edit: Edit, ids: Sequence[str]) -> defaultdict[str, list[FrozenClip]]:
    """Return a row for each split that has frozen one of these clips, by clip id."""
    frozen_rows = defaultdict(list)
    for row in edit.where(FrozenClip, "id", ids):
        frozen_rows[row.id].append(row)
    return frozen_rows


def split_that_forbids(changed: Clip, frozen_rows: Sequence[FrozenClip]) -> str | None:
    """Return the name of a split that froze a clip otherwise than it now is, or None."""
    for row in frozen_rows:
        if changed.status != "accepted" or changed.span != row.span or changed.labels != row.labels:
            return split_name(row)
    return None


def _refuse_if_span_is_taken(edit: Edit, retimed: Clip) -> None:
    same_video = edit.where(Clip, "video", [retimed.video])
    if any(other.span == retimed.span for other in same_video):
        raise VidiError(f"clip {retimed.id}: another clip has that span. Label that one instead.")
