"""Store the authors, links and licences that an import gives, in annotations/sources.csv.

An import fills an empty cell, and only once: the import ledger notes which fields each clip's row
has given, so a cell that someone has corrected or emptied stays as they left it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from vidi_tools.corpus import Edit
from vidi_tools.curate.formats.column_names import columns_named_for
from vidi_tools.records.clips import Clip
from vidi_tools.records.ledgers import Imported
from vidi_tools.records.licences import parse_licence
from vidi_tools.records.sources import Credit, Source


@dataclass
class CreditOutcome:
    """What became of the credits of an import."""

    credited: int = 0  # sources that had an empty cell filled
    contradicted: Counter[str] = field(default_factory=Counter)  # sources, by the field that stays


class CreditMerger:
    """The credits of one import, until they are stored."""

    def __init__(self, edit: Edit, *, restore: bool) -> None:
        """With `restore`, cells that were emptied since an import are filled again."""
        self._edit = edit
        self._restore = restore
        self._credits: dict[str, dict[Credit, None]] = defaultdict(dict)  # by source, in order

    def add(self, video: str, credit: Credit) -> None:
        self._credits[video][credit] = None

    def finish(self) -> CreditOutcome:
        """Store the credits. This must come before the import updates its ledger."""
        outcome = CreditOutcome()
        if not self._credits:
            return outcome
        clips_of_source = defaultdict(list)
        for clip in self._edit.table(Clip).values():
            if clip.video in self._credits:
                clips_of_source[clip.video].append(clip)
        for video, clips in clips_of_source.items():
            self._store(video, clips, outcome)
        return outcome

    def _store(self, video: str, clips: list[Clip], outcome: CreditOutcome) -> None:
        source = self._edit.table(Source).get(video) or Source(video=video)
        ledger = self._edit.table(Imported)
        filled = {name for clip in clips if clip.id in ledger for name in ledger[clip.id].filled}
        changes = {}
        for role in Credit._fields:
            was_given = ledger_name(role) in filled and not self._restore
            texts = [getattr(credit, role) for credit in self._credits[video]]
            # An earlier import may have kept the column with the clips, where it was then edited.
            old_columns = _named_for(role, sorted(filled))
            if old_columns and any(texts) and not self._restore:
                texts = [clip.extra.get(old_columns[0], "") for clip in clips]
            text = "; ".join(_distinct(role, texts))
            stored = getattr(source, role)
            if not text or text == getattr(source.credit, role):
                continue
            if not stored and not was_given:
                changes[role] = text
            elif len(list(_distinct(role, [stored, text]))) > 1:
                outcome.contradicted[role] += 1
        if changes:
            self._edit.put(source.replace(**changes))
            outcome.credited += 1


def ledger_name(role: str) -> str:
    """Return what the import ledger calls a field of `Credit`."""
    return f"sources.{role}"


def _named_for(role: str, columns: list[str]) -> list[str]:
    return [columns[index] for index in columns_named_for(role, columns)]


def _distinct(role: str, texts: Iterable[str]) -> Iterator[str]:
    """Yield the texts that are not empty and repeat no other. A licence has many spellings."""
    seen = set()
    for text in filter(None, texts):
        meaning = parse_licence(text) if role == "licence" else text
        if meaning not in seen:
            seen.add(meaning)
            yield text
