"""Add one clip that a person found."""

from collections.abc import Sequence
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.settings import remember_folders
from vidi_tools.corpus.store.new_clips import add_new_clip
from vidi_tools.curate.formats.entry import Entry
from vidi_tools.curate.local_media import LocalMedia
from vidi_tools.curate.resolving import EntryResolver, join_labels
from vidi_tools.errors import UsageError
from vidi_tools.records.clips import Clip


def add_clip(
    corpus: Corpus,
    video: str | Path,
    start: float | str | None = None,
    end: float | str | None = None,
    labels: Sequence[str] = (),
    lang: str | None = None,
) -> Clip:
    """Store one accepted clip, and return it. Times are seconds, or text such as `1:23`.

    If the corpus has that span already, an accepted clip gains the labels, and a proposed or
    rejected one is accepted with these labels alone.
    """
    entry = Entry(
        file="",
        line=0,
        video=str(video),
        start="" if start is None else str(start),
        end="" if end is None else str(end),
        labels=";".join(labels),
        lang=lang or "",
    )
    local_media = LocalMedia([entry])
    with corpus.edit() as edit:
        clip = EntryResolver(corpus.taxonomy, local_media).resolve(entry)
        if not clip.labels:
            raise UsageError("a clip needs a label. Give a class, or none for a negative.")
        same_video = edit.where(Clip, "video", [clip.video])
        if stored := next((other for other in same_video if other.span == clip.span), None):
            kept_labels = stored.labels if stored.status == "accepted" else ()
            labels = join_labels(kept_labels, clip.labels)
            accepted = stored.replace(labels=labels, status="accepted")
            edit.update(stored, accepted)
        else:
            accepted = add_new_clip(edit, clip)
        remember_folders(edit, corpus.root, local_media.used_folders)
    return accepted
