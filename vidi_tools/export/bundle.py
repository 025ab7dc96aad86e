"""What a format is given, and what it gives."""

import json
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits.selection import LoadedSplit
from vidi_tools.corpus.splits.settings import TRAIN
from vidi_tools.records.clips import Clip
from vidi_tools.records.videos import youtube_id

type Content = (
    bytes | Path | Callable[[BinaryIO], None]
)  # as it is; a file to link; or how to write it


@dataclass
class Bundle:
    """A format fills `files`, `notes` and `lacking`."""

    corpus: Corpus
    split: str
    selection: LoadedSplit
    media: bool
    files: dict[str, Content] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    lacking: dict[str, str] = field(default_factory=dict)  # why, by id
    count: int = 0

    @property
    def classes(self) -> list[str]:
        """Those in use, sorted."""
        return sorted({label for clip in self.selection.clips for label in clip.labels})

    def by_part(self, takes_images: bool = False) -> dict[str, list[Clip]]:
        """The clips that a format of media can hold. With no split, all are training."""
        chosen, parts = self.selection, defaultdict(list)
        if not chosen.parts:
            self.notes.append("There is no split, so every clip is in train. Run `vidi split`.")
        # Readers take videos or images, and not both.
        of_images = takes_images and all(clip.start is None for clip in chosen.clips)
        for clip in chosen.clips:
            if chosen.parts and clip.id not in chosen.parts:
                self.lacking[clip.id] = "has no part in the split"
            elif self.media and clip.id not in chosen.files:
                self.lacking[clip.id] = "is not on disk"
            elif clip.start is None and not of_images:
                self.lacking[clip.id] = "is an image, which this export cannot hold"
            else:
                parts[chosen.parts.get(clip.id, TRAIN)].append(clip)
                self.count += 1
        return dict(sorted(parts.items()))

    def record(self, clip: Clip) -> dict[str, Any]:
        """A clip in JSON. No field is ever null, so that its type is the same in every part."""
        return {
            "id": clip.id,
            "source": clip.video,
            "youtube_id": youtube_id(clip.video) or "",
            "start": float(clip.start or 0),
            "end": float(clip.end or 0),
            "labels": list(clip.labels),
            "lang": clip.lang or "und",
            "group": self.selection.groups[clip.video],
        }


def as_json(*documents: Any) -> bytes:
    """One line each."""
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in documents).encode()
