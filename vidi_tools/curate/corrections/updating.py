"""Apply files of corrections to a corpus, in one edit. A refused row does not stop the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.local.old_cuts import note_old_cuts
from vidi_tools.curate.corrections.comparing import edited_clip
from vidi_tools.curate.corrections.correction import Correction
from vidi_tools.curate.corrections.reading import read_corrections
from vidi_tools.curate.diff import ClipVersions, Diff, diff_of_edits
from vidi_tools.curate.labelling import frozen_rows_by_id, split_that_forbids
from vidi_tools.errors import InvalidError
from vidi_tools.records.clips import Clip
from vidi_tools.records.taxonomy import Taxonomy


@dataclass(frozen=True)
class UpdateResult:
    """What some files of corrections changed, or with `dry_run` would change."""

    rows: int  # rows and tasks read, the refused ones included
    changed: list[Clip]  # the new version of each clip that changed
    diff: Diff
    refused: list[InvalidError]


class _Update(NamedTuple):
    """A correction that someone has edited, with its clip before and after."""

    correction: Correction
    before: Clip
    after: Clip


def update_clips(
    corpus: Corpus, paths: Iterable[Path | str], dry_run: bool = False, fps: float | None = None
) -> UpdateResult:
    """Apply the labels, times and statuses that were changed in exported tasks, by clip id.

    A row is refused if its id is unknown, if its clip is frozen, or if that clip has changed in the
    corpus too. `fps` is for a clip that was trimmed in CVAT, and whose task states no frame rate.
    """
    items = [item for path in paths for item in read_corrections(Path(path), corpus.taxonomy, fps)]
    corrections = [item for item in items if isinstance(item, Correction)]
    with corpus.edit() as edit:
        plan = _Plan(edit)
        plan.add(corrections, corpus.taxonomy)
        edits = [ClipVersions(update.before, update.after) for update in plan.updates]
        edits.sort(key=lambda pair: pair.after.sort_key)
        diff = diff_of_edits(corpus, edits)
        if not dry_run:
            for before, after in edits:
                edit.update(before, after)
            note_old_cuts(corpus.root, [old for old, new in edits if old.span != new.span])
    refused = [item for item in items if isinstance(item, InvalidError)] + plan.refused
    return UpdateResult(
        rows=len(items),
        changed=[pair.after for pair in edits],
        diff=diff,
        refused=sorted(refused, key=lambda error: (error.file, error.line)),
    )


class _Plan:
    """The updates that can be made, one for each clip, and the corrections that are refused."""

    def __init__(self, edit: Edit) -> None:
        self._edit = edit
        self.updates: list[_Update] = []
        self.refused: list[InvalidError] = []

    def add(self, corrections: Sequence[Correction], taxonomy: Taxonomy) -> None:
        self._compare(corrections, taxonomy)
        self._keep_one_for_each_clip()
        self._refuse_frozen_clips()
        self._refuse_taken_spans()

    def _refuse(self, correction: Correction, rule: str, problem: str) -> None:
        message = f"clip {correction.id[:100]}: {problem}"
        self.refused.append(InvalidError(rule, message, correction.file, correction.line))

    def _compare(self, corrections: Sequence[Correction], taxonomy: Taxonomy) -> None:
        ids = list({correction.id for correction in corrections})
        clips = {clip.id: clip for clip in self._edit.where(Clip, "key", ids)}
        for correction in corrections:
            clip = clips.get(correction.id)
            if clip is None:
                self._refuse(correction, "id", "no clip has this id. `vidi list` shows the ids.")
                continue
            try:
                if edited := edited_clip(correction, clip, taxonomy):
                    self.updates.append(_Update(correction, clip, edited))
            except InvalidError as error:
                self._refuse(correction, error.rule, error.message)

    def _keep_one_for_each_clip(self) -> None:
        """Refuse all the edits of a clip if they disagree, and drop those that are made already."""
        updates_by_id = defaultdict(list)
        for update in self.updates:
            updates_by_id[update.before.id].append(update)
        self.updates = []
        for updates in updates_by_id.values():
            first = updates[0]
            if any(update.after != first.after for update in updates):
                for update in updates:
                    problem = "another row corrects it in another way. Keep one."
                    self._refuse(update.correction, "repeated-row", problem)
            elif first.after != first.before:
                self.updates.append(first)

    def _refuse_frozen_clips(self) -> None:
        frozen_rows = frozen_rows_by_id(self._edit, [update.before.id for update in self.updates])
        allowed = []
        for update in self.updates:
            if split := split_that_forbids(update.after, frozen_rows[update.before.id]):
                problem = f"it is frozen in the split {split}. Undo this edit, or thaw the split."
                self._refuse(update.correction, "frozen", problem)
            else:
                allowed.append(update)
        self.updates = allowed

    def _refuse_taken_spans(self) -> None:
        """Refuse each retiming that would leave two clips with one span."""
        videos = {update.before.video for update in self.updates if _is_retimed(update)}
        clips = {clip.id: clip for clip in self._edit.where(Clip, "video", list(videos))}
        # A clip whose retiming is refused keeps its span, which another may have been moving to.
        while clashing := _clashing_ids(clips, self.updates):
            for update in self.updates:
                if update.before.id in clashing:
                    problem = "another clip has that span. Label that one instead."
                    self._refuse(update.correction, "repeated-row", problem)
            self.updates = [update for update in self.updates if update.before.id not in clashing]


def _is_retimed(update: _Update) -> bool:
    return update.before.span != update.after.span


def _clashing_ids(clips: Mapping[str, Clip], updates: Iterable[_Update]) -> set[str]:
    """Return the ids of the retimed clips that would share their new span with another clip."""
    retimed = {update.after.id: update.after for update in updates if _is_retimed(update)}
    clips_with_span = Counter(clip.span for clip in {**clips, **retimed}.values())
    return {clip.id for clip in retimed.values() if clips_with_span[clip.span] > 1}
