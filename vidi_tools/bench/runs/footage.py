"""Tell which footage a run's stored predictions are of, since a clip's file can be replaced."""

from collections.abc import Mapping
from pathlib import Path

from vidi_tools.bench.runs.folder import Run
from vidi_tools.bench.runs.record import RunRecord
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.clip_files import files_on_disk
from vidi_tools.corpus.local.content import content_keys
from vidi_tools.records.clips import Clip

_REPLACED = "replaced"  # stands for the content key of a file that has given way to another


def scored_contents(corpus: Corpus, run: Run, record: RunRecord, part: str) -> dict[str, str]:
    """Return the content key of each file that a run scored in a part, by media key, if known.

    A run of the first release recorded none. It is taken to have scored the files that are older
    than its predictions, and not the newer ones. If all are newer, as in a copied corpus, their
    times say nothing and no key is known.
    """
    if "content_keys" in record:
        return record["content_keys"][part]
    files = present_files(corpus, record, part)
    scored_at = (run.folder / f"{part}.csv").stat().st_mtime_ns
    older_files = {key: path for key, path in files.items() if path.stat().st_mtime_ns <= scored_at}
    if not older_files:
        return {}
    return dict.fromkeys(files, _REPLACED) | content_keys(corpus, older_files)


def present_files(corpus: Corpus, record: RunRecord, part: str) -> dict[str, Path]:
    """Return the file that each of a run's clips in a part has now, by media key."""
    clips = corpus.rows(Clip, record["clips"][part])
    files = files_on_disk(corpus, clips)
    return {clip.media_key: files[clip.id] for clip in clips if clip.id in files}


def differing_keys(first: Mapping[str, str], second: Mapping[str, str]) -> set[str]:
    """Return the keys that both mappings have, but with different values."""
    return {key for key in first.keys() & second.keys() if first[key] != second[key]}
