"""Change the labels, status or times of clips."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.listing import Filter
from vidi_tools.errors import InvalidError, UsageError, VidiError
from vidi_tools.records.cells import parse_event, parse_labels
from vidi_tools.records.rows import Clip, FrozenClip, Status, check_labels, split_name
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

    def apply(self, clip: Clip, taxonomy: Taxonomy) -> Clip:
        """The clip after the change, which must leave it sound."""

        def resolve(labels: Iterable[str]) -> set[str]:
            return {name for label in labels for name in parse_labels(taxonomy, label)}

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
        clips = edit.table(Clip)
        if unknown := [each for each in ids if each.lower() not in clips]:
            raise VidiError(f"no clip has the id {unknown[0][:40]!r}. `vidi list` shows the ids.")
        chosen = [clips[each] for each in dict.fromkeys(map(str.lower, ids))] or clips.values()
        if not (matches := (only or Filter()).apply(corpus, chosen)):
            raise VidiError("no clip matches. Try the same filter with `vidi list`.")
        return _change(edit, corpus.taxonomy, matches, change)


def _change(edit: Edit, taxonomy: Taxonomy, clips: Sequence[Clip], change: Change) -> list[Clip]:
    frozen = {row.id: split_name(row) for row in edit.table(FrozenClip).values()}
    changed = []
    for clip in clips:
        try:
            new = change.apply(clip, taxonomy)
        except InvalidError as fault:
            raise InvalidError(fault.rule, f"clip {clip.id}: {fault.message}") from None
        if new == clip:
            continue
        if clip.id in frozen and not _restores(edit, new):
            raise VidiError(
                f"clip {clip.id} is frozen in the split {frozen[clip.id]}, so nothing was changed. "
                "Leave it out, as with --split train, or thaw the split."
            )
        if new.span != clip.span and any(c.span == new.span for c in edit.table(Clip).values()):
            raise VidiError(f"clip {clip.id}: another clip has that span. Label that one instead.")
        edit.put(new)
        changed.append(new)
    return changed


def _restores(edit: Edit, clip: Clip) -> bool:
    """Whether a change puts a clip back as it was frozen."""
    rows = (row for row in edit.table(FrozenClip).values() if row.id == clip.id)
    same = all((row.span, row.labels) == (clip.span, clip.labels) for row in rows)
    return same and clip.status == "accepted"
