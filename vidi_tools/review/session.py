"""What the page asks for and decides, with no HTTP. Use it from one thread."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import (
    CLIPS_FOLDER,
    clip_file_name,
    fetch_failures,
    files_on_disk,
)
from vidi_tools.corpus.local.suggestions import stored_suggestions
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.errors import StaleError, UsageError
from vidi_tools.records.cells import parse_labels
from vidi_tools.records.clips import Clip, Status, check_labels
from vidi_tools.records.pairs import Pair, Verdict
from vidi_tools.records.reviews import Review
from vidi_tools.records.sources import Source
from vidi_tools.records.taxonomy import NEGATIVE
from vidi_tools.records.videos import link_to, short_name
from vidi_tools.review.agreement import agreement


class Decision(BaseModel):
    """What a clip is to be. `version` is that of the clip as it was shown."""

    id: str
    version: str
    status: Status
    labels: list[str]
    start: float | None
    end: float | None
    reviewer: str | None = None  # Only an undo gives another's.


@dataclass(frozen=True)
class ReviewSession:
    """`apply` stores decisions as `vidi label` does, and `refetch` gets a retimed clip its file."""

    corpus: Corpus
    reviewer: str
    only: Filter
    is_second: bool
    apply: Callable[[Sequence[Decision]], object]
    refetch: Callable[[Clip, Clip], object]

    def about(self) -> dict[str, Any]:
        """What the page needs at its start."""
        classes = {name: each.description for name, each in self.corpus.taxonomy.classes.items()}
        return {
            "corpus": self.corpus.root.name,
            "reviewer": self.reviewer,
            "second": self.is_second,
            "filtered": self.only != Filter(),
            "classes": classes | {NEGATIVE: "No incident is in view."},
            "aliases": {name: each.aliases for name, each in self.corpus.taxonomy.classes.items()},
        }

    def queue(self, name: str, label: str = "") -> dict[str, Any]:
        """The ids of each item, one clip or a pair, and how many clips wait for `vidi fetch`."""
        only = replace(self.only, labels=[label]) if label and not self.is_second else self.only
        clips = {c.id: c for c in sorted(only.select(self.corpus), key=lambda c: c.order)}
        items = self._items("second" if self.is_second else name, clips)
        files = files_on_disk(self.corpus, clips.values())
        ready = [ids for ids in items if all(each in files for each in ids)]
        note = str(agreement(self.corpus)) if self.is_second or name == "disputes" else ""
        return {"items": ready, "unfetched": len(items) - len(ready), "note": note}

    def _items(self, name: str, clips: Mapping[str, Clip]) -> list[list[str]]:
        if name == "pairs":
            pairs = sorted(self.corpus.rows(Pair), key=lambda pair: pair.score or 0)
            return [[p.a, p.b] for p in pairs if not p.verdict and p.a in clips and p.b in clips]
        reviews = self.corpus.rows(Review)
        if name == "second":
            done = {review.id for review in reviews if review.reviewer == self.reviewer}
            judged = (
                c for c in clips.values() if c.status != "proposed" and c.reviewer != self.reviewer
            )
            return [[clip_id] for clip_id in sorted(c.id for c in judged if c.id not in done)]
        if name == "disputes":
            open_ones = (r for r in reviews if r.id in clips and r.is_disputed(clips[r.id]))
            return [[clip_id] for clip_id in dict.fromkeys(review.id for review in open_ones)]
        if name == "audits":
            suggestions = stored_suggestions(self.corpus)
            # What a person has judged on this page has had its second look.
            unseen = (c for c in clips.values() if c.status == "accepted" and not c.reviewer)
            doubts = (
                (c.id, suggestions[c.media_key].doubt(c.labels))
                for c in unseen
                if c.media_key in suggestions
            )
            return [[clip_id] for _, clip_id in sorted((-d[2], i) for i, d in doubts if d)]
        if name not in ("proposals", "all"):
            raise UsageError(f"there is no queue {name[:40]!r}.")
        return [[clip.id] for clip in clips.values() if name == "all" or clip.status == "proposed"]

    def clips(self, ids: Sequence[str]) -> dict[str, dict[str, Any]]:
        """What the page shows of some clips. In a second pass, nothing that gives a label away."""
        clips = self.corpus.rows(Clip, ids)
        sources = {
            source.video: source for source in self.corpus.rows(Source, [c.video for c in clips])
        }
        suggestions = stored_suggestions(self.corpus, [clip.media_key for clip in clips])
        missing = {
            c.id: c
            for c in clips
            if not (self.corpus.root / CLIPS_FOLDER / clip_file_name(c)).is_file()
        }
        failed = fetch_failures(self.corpus, missing.values()) if missing else {}
        shown = {}
        for clip in clips:
            source, suggestion = sources.get(clip.video), suggestions.get(clip.media_key)
            shown[clip.id] = {
                **clip.values("id", "start", "end"),
                "version": clip.version,
                "media": None if clip.id in missing else clip_file_name(clip),
                "failure": failed.get(clip.id),
                "suggestions": list(suggestion.scores.items())[:5] if suggestion else [],
                "labels": [],
            }
            if not self.is_second:
                shown[clip.id] |= clip.values("labels", "status", "query", "lang", "reviewer") | {
                    "title": (source and source.title) or short_name(clip.video),
                    "channel": source and source.channel,
                    "link": link_to(clip.video, clip.start),
                }
        return shown

    def context(self, ids: Sequence[str]) -> dict[str, Any]:
        """Of a pair, its score and offset; of a disputed clip, the second verdicts."""
        pairs = self.corpus.rows(Pair, [" ".join(sorted(ids))]) if len(ids) == 2 else []
        reviews = (
            [] if pairs or self.is_second else [r for r in self.corpus.rows(Review) if r.id in ids]
        )
        return {
            "pairs": [p.values() for p in pairs],
            "reviews": [r.values() for r in reviews],
        }

    def decide(self, decisions: Sequence[Decision]) -> dict[str, dict[str, Any]]:
        """Store all or none, and return the clips as they now are."""
        ids = [decision.id for decision in decisions]
        before = {clip.id: clip for clip in self.corpus.rows(Clip, ids)}
        if self.is_second:
            self._record_second(decisions)
        else:
            self.apply(
                [
                    d
                    if d.reviewer is not None
                    else d.model_copy(update={"reviewer": self.reviewer})
                    for d in decisions
                ]
            )
        for clip in self.corpus.rows(Clip, ids):
            if clip.span != before[clip.id].span:
                self.refetch(before[clip.id], clip)
        return self.clips(ids)

    def _record_second(self, decisions: Sequence[Decision]) -> None:
        """Beside the first verdict, which stays. `proposed` takes a second verdict back."""
        with self.corpus.edit() as edit:
            for decision in decisions:
                clip = next(iter(self.corpus.rows(Clip, [decision.id])), None)
                if not clip or clip.version != decision.version:
                    raise StaleError(decision.id)
                labels = parse_labels(self.corpus.taxonomy, ";".join(decision.labels))
                check_labels(labels)
                if decision.status == "accepted" and not labels:
                    raise UsageError("an accepted clip needs a label.")
                first = {
                    "first_reviewer": clip.reviewer,
                    "first_status": clip.status,
                    "first_labels": clip.labels,
                }
                review = Review.from_values(
                    {
                        "id": clip.id,
                        "reviewer": self.reviewer,
                        "status": decision.status,
                        "labels": labels,
                        **first,
                    }
                )
                edit.put(review)
                if decision.status == "proposed":
                    del edit.table(Review)[review.key]

    def judge(self, ids: Sequence[str], seen: Verdict, verdict: Verdict) -> None:
        """Store a verdict on a pair, unless it has another than the one that was `seen`."""
        with self.corpus.edit() as edit:
            pair = next(iter(self.corpus.rows(Pair, [" ".join(sorted(ids))])), None)
            if not pair or pair.verdict != seen:
                raise StaleError(" and ".join(ids))
            edit.update(
                pair, pair.replace(verdict=verdict, reviewer=self.reviewer if verdict else "")
            )


def media_file(root: Path, name: str) -> Path | None:
    """A file of clips/, and nothing that a name or a link could reach beyond it."""
    folder = (root / CLIPS_FOLDER).resolve()
    path = (folder / name).resolve()
    return path if path.parent == folder and path.is_file() else None
