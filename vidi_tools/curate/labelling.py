"""Change the labels, status or times of clips."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.errors import InvalidError, StaleError, UsageError, VidiError
from vidi_tools.records.cells import one_line, parse_event, parse_labels
from vidi_tools.records.clips import Clip, Status, check_labels
from vidi_tools.records.splits import FrozenClip, split_name
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import check_span, parse_time


@dataclass(frozen=True)
class Change:
    """What to do to each clip. What is left out stays as it is."""

    labels: Sequence[str] | None = None  # replaces them all
    add: Sequence[str] = ()
    remove: Sequence[str] = ()
    status: Status | None = None
    span: tuple[float | str, float | str] | None = None
    event: str | None = None  # "" unlinks
    reviewer: str | None = None
    version: str | None = None  # The change is refused if the clip has another.

    def apply(self, clip: Clip, taxonomy: Taxonomy) -> Clip:
        """The clip after the change, which must leave it sound."""

        def resolve(labels: Iterable[str]) -> set[str]:
            return {name for label in labels for name in parse_labels(taxonomy, label)}

        if self.version not in (None, clip.version):
            raise StaleError(f"Clip {clip.id}")
        if self.reviewer is not None:
            clip = clip.replace(reviewer=one_line(self.reviewer))
        labels = set(clip.labels) if self.labels is None else resolve(self.labels)
        labels = (labels - resolve(self.remove)) | resolve(self.add)
        clip = clip.replace(labels=tuple(sorted(labels)), status=self.status or clip.status)
        if self.event is not None:
            clip = clip.replace(event=parse_event(self.event))
        if clip.status != "rejected":
            check_labels(labels)
        if clip.status == "accepted" and not labels:
            raise InvalidError("no-label", "an accepted clip needs a label. Set one, or reject it.")
        if not self.span:
            return clip
        start, end = (parse_time(str(time)) for time in self.span)
        check_span(start, end)
        if clip.start is None or start is None:
            raise InvalidError("span", "a video has both times, and an image has none.")
        return clip.replace(start=start, end=end)


def label(
    corpus: Corpus, change: Change, ids: Sequence[str] = (), only: Filter | None = None
) -> list[Clip]:
    """Change the clips with these ids that match `only`: all, or none. Returns those it changed."""
    if not ids and only is None:
        raise UsageError("say which clips: give ids, or a filter such as --label or --video.")
    with corpus.edit() as edit:
        chosen = [clip.id for clip in _with_ids(corpus, [each.lower() for each in ids])]
        if not (matches := (only or Filter()).select(corpus, chosen or None)):
            raise VidiError("no clip matches. Try the same filter with `vidi list`.")
        return _change(edit, corpus.taxonomy, [(clip, change) for clip in matches])


def change_each(corpus: Corpus, changes: Mapping[str, Change]) -> list[Clip]:
    """Give each clip, by id, its own change: all, or none."""
    with corpus.edit() as edit:
        clips = _with_ids(corpus, list(changes))
        return _change(edit, corpus.taxonomy, [(clip, changes[clip.id]) for clip in clips])


def _with_ids(corpus: Corpus, ids: Sequence[str]) -> list[Clip]:
    clips = corpus.rows(Clip, ids)
    for unknown in sorted({*ids} - {clip.id for clip in clips}):
        raise VidiError(f"no clip has the id {unknown[:40]!r}. `vidi list` shows the ids.")
    return clips


def _change(edit: Edit, taxonomy: Taxonomy, changes: Sequence[tuple[Clip, Change]]) -> list[Clip]:
    frozen = defaultdict(list)
    for row in edit.where(FrozenClip, "id", [clip.id for clip, _ in changes]):
        frozen[row.id].append(row)
    changed = []
    for clip, change in changes:
        try:
            new = change.apply(clip, taxonomy)
        except InvalidError as fault:
            raise InvalidError(fault.rule, f"clip {clip.id}: {fault.message}") from None
        if new == clip:
            continue
        if not all(_is_as_frozen(row, new) for row in frozen[clip.id]):
            raise VidiError(
                f"clip {clip.id} is frozen in the split {split_name(frozen[clip.id][0])}, so "
                "nothing was changed. "
                "Leave it out, as with --split train, or thaw the split."
            )
        if new.span != clip.span and any(
            c.span == new.span for c in edit.where(Clip, "video", [clip.video])
        ):
            raise VidiError(f"clip {clip.id}: another clip has that span. Label that one instead.")
        edit.update(clip, new)
        changed.append(new)
    return changed


def _is_as_frozen(row: FrozenClip, clip: Clip) -> bool:
    return (row.span, row.labels, "accepted") == (clip.span, clip.labels, clip.status)
