"""Store the results of a fetch in the corpus: the clips' files, their receipts, and sources.csv."""

import contextlib
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_database import file_stamps
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.local.content import content_key
from vidi_tools.corpus.local.derived import CHANGED_FOLDER
from vidi_tools.corpus.local.properties import media_properties
from vidi_tools.corpus.local.quality import save_quality
from vidi_tools.corpus.local.receipts import load_receipts, receipt_for, save_receipts
from vidi_tools.errors import InvalidError
from vidi_tools.fetch.events import ClipFailed, ClipKept, ClipMade, Event, SourceOpened
from vidi_tools.fetch.plan import refusal_key
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Clip
from vidi_tools.records.videos import short_name
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.metadata import SourceFields, gone_today, needs_recheck, update_source_rows

# On a large corpus, saving sources.csv is slow. Saves are then spaced to take a tenth of the time.
_SLOW_SAVE_SECONDS = 0.1
_SAVE_INTERVAL_FACTOR = 10


@dataclass
class DownloadSummary:
    """What became of the clips of a run. Every number counts clips."""

    fetched: int = 0
    already: int = 0  # on disk before the run
    gone: Counter[str] = field(default_factory=Counter)  # failed for good, by reason
    left: Counter[str] = field(default_factory=Counter)  # a new run may get these; by reason
    provisional: int = 0  # on disk after the run, but a better stream was withheld
    improved: int = 0  # of those fetched: made again, from a better stream


class Recorder:
    """Writes the events of a fetch to the corpus, and counts them. Use it from one thread."""

    def __init__(
        self, corpus: Corpus, summary: DownloadSummary, progress: Progress, access_profile: str
    ) -> None:
        self._corpus = corpus
        self._summary = summary
        self._progress = progress
        self._access_profile = access_profile
        self._last_error: SourceError | None = None
        self._next_save_at = 0.0  # on the clock of `time.monotonic`
        # What has yet to be written to sources.csv, by video.
        self._unsaved_fields: dict[str, SourceFields] = defaultdict(SourceFields)
        # What has yet to be written to vidi.db. A reason of None erases an earlier one.
        self._unsaved_file_sizes: dict[str, int] = {}
        self._unsaved_reasons: dict[str, str | None] = {}

    def record(self, events: Sequence[Event]) -> None:
        """Store a batch of events, and move the finished files into clips/."""
        for event in events:
            match event:
                case SourceOpened(video, fields):
                    self._queue_fields(video, fields)
                case ClipMade(clip, _, fields):
                    self._queue_fields(clip.video, fields)
                case ClipFailed(clip, error):
                    self._report_failure(clip, error)
                    self._queue_failure(clip, error)
                case ClipKept():
                    self._report_kept(event)

        # Titles are saved before the files move, since a clip on disk is never asked about again.
        self._save_source_rows_if_due()
        root = self._corpus.root
        receipts = [event.receipt for event in events if isinstance(event, ClipMade | ClipKept)]
        made = [event for event in events if isinstance(event, ClipMade)]
        save_receipts(root, receipts, [event.clip for event in made])
        save_quality(root, {event.receipt: event.quality for event in made if event.quality})
        files = {event.clip.id: self._move_into_place(event) for event in made}
        self._save_local_state()
        media_properties(root, files, file_stamps(files))  # This records them.

    def save_source_rows(self) -> None:
        """Write to sources.csv all that has been learned of sources since the last save."""
        if not self._unsaved_fields:
            return
        with self._corpus.edit() as edit:
            update_source_rows(edit, self._unsaved_fields)
        self._unsaved_fields.clear()

    def _queue_fields(self, video: str, fields: SourceFields) -> None:
        if fields:
            self._unsaved_fields[video].update(fields)

    def _report_failure(self, clip: Clip, error: SourceError) -> None:
        """Count a failed clip. Tell the user if it may be temporary, but once for each error."""
        if error.is_permanent:
            self._summary.gone[error.reason] += 1
        else:
            self._summary.left[error.reason] += 1
            if error is not self._last_error:
                self._progress.say(f"{short_name(clip.video)}: {error}")
        self._last_error = error

    def _report_kept(self, kept: ClipKept) -> None:
        if kept.receipt.retry_at is None:
            self._summary.provisional -= 1
        if kept.error and kept.error is not self._last_error:
            self._progress.say(f"{short_name(kept.clip.video)} keeps its files: {kept.error}")
            self._last_error = kept.error

    def _queue_failure(self, clip: Clip, error: SourceError) -> None:
        if error.is_gone:
            self._queue_fields(clip.video, gone_today(error))
            self._unsaved_reasons[refusal_key(clip.video, self._access_profile)] = error.reason
        elif error.reason == "short":  # That follows from the duration in sources.csv.
            self._unsaved_reasons[clip.media_key] = None
        else:
            self._unsaved_reasons[clip.media_key] = error.reason
        if error.was_once_taken_for_gone:
            row = self._corpus.sources([clip.video]).get(clip.video)
            if row and needs_recheck(row):
                self._queue_fields(clip.video, {"gone": "", "since": ""})

    def _save_source_rows_if_due(self) -> None:
        started_at = time.monotonic()
        if started_at < self._next_save_at:
            return
        # A file that someone is halfway through editing must not end a run of hours.
        with contextlib.suppress(InvalidError):
            self.save_source_rows()
        seconds = time.monotonic() - started_at
        if seconds > _SLOW_SAVE_SECONDS:
            self._next_save_at = started_at + _SAVE_INTERVAL_FACTOR * seconds

    def _move_into_place(self, made: ClipMade) -> Path:
        """Rename a finished file into clips/. Only from this moment does it count as fetched."""
        name = clip_file_name(made.clip)
        self._unsaved_file_sizes[name] = made.staged_file.stat().st_size
        self._unsaved_reasons[made.clip.media_key] = None
        target = self._corpus.root / CLIPS_FOLDER / name
        if target.is_file():
            self._set_aside_if_foreign(target)
        made.staged_file.replace(target)
        self._count(made)
        return target

    def _set_aside_if_foreign(self, path: Path) -> None:
        """Move a file out of a new one's way, unless vidi made it. It may be someone's work."""
        root = self._corpus.root
        content = content_key(path)
        if receipt_for(content, load_receipts(root, [path]).get(path.name, [])):
            return
        aside = path.parent / CHANGED_FOLDER / f"{path.stem}-{content}{path.suffix}"
        aside.parent.mkdir(exist_ok=True)
        path.replace(aside)
        self._progress.say(
            f"{path.relative_to(root)} was not the file that vidi made, and has been made again. "
            f"The other file is now {aside.relative_to(root)}."
        )

    def _count(self, made: ClipMade) -> None:
        summary = self._summary
        summary.fetched += 1
        if made.receipt.retry_at is not None:
            summary.provisional += 1
        if made.replaces_provisional:
            summary.improved += 1
            summary.provisional -= 1
            summary.already -= 1

    def _save_local_state(self) -> None:
        """Write the new files' sizes and the reasons of failures to vidi.db."""
        index = self._corpus.index
        with index.locked():
            index.set_state("downloads", self._unsaved_file_sizes)
            index.set_state("failures", self._unsaved_reasons)
        self._unsaved_file_sizes.clear()
        self._unsaved_reasons.clear()
