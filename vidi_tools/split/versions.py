"""Give a frozen split its version: the lists of what it holds out, checksums and a citation."""

from dataclasses import dataclass

from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.query.published import count_published_clips
from vidi_tools.corpus.splits import releases
from vidi_tools.corpus.splits.identity import identify_test_set
from vidi_tools.corpus.splits.settings import TEST
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.team_settings import Settings
from vidi_tools.corpus.store.text_files import read_toml
from vidi_tools.split.citation import ANONYMOUS, citation
from vidi_tools.split.draft import SplitDraft


@dataclass(frozen=True)
class Release:
    """One version of a frozen split."""

    version: int
    folder: str  # of its checksums and citation file, within the corpus
    lacks_author: bool  # whether the citation file names nobody


def write_version(corpus: Corpus, edit: Edit, draft: SplitDraft) -> None:
    """Write a new version of a frozen draft, unless an earlier one holds out the same.

    A citation file that exists is left alone, since people complete it by hand.
    """
    lists = _frozen_lists(draft)
    latest = max(releases.stored_versions(corpus.root, draft.name), default=0)
    version = releases.find_version(corpus.root, draft.name, lists) or latest + 1
    folder = releases.version_folder(draft.name, version)
    checksums = releases.format_checksums(releases.checksums_of(lists))
    for file, text in (lists | {releases.CHECKSUMS_FILE: checksums}).items():
        edit.write(f"{folder}/{file}", text)
    citation_file = f"{folder}/{releases.CITATION_FILE}"
    if edit.read(citation_file) is None:
        edit.write(citation_file, _citation(corpus, draft, version))


def find_release(corpus: Corpus, draft: SplitDraft) -> Release | None:
    """Return the stored version that has what the draft has frozen, if there is one."""
    version = releases.find_version(corpus.root, draft.name, _frozen_lists(draft))
    if not version:
        return None
    folder = releases.version_folder(draft.name, version)
    citation_file = corpus.root / folder / releases.CITATION_FILE
    placeholder = f'name: "{ANONYMOUS}"'.encode()
    lacks_author = citation_file.is_file() and placeholder in citation_file.read_bytes()
    return Release(version, folder, lacks_author)


def _frozen_lists(draft: SplitDraft) -> dict[str, str]:
    patches = draft.patches if draft.settings.frozen_sequences else ()
    placed = ((row, row.part) for row in draft.frozen_clips)
    return releases.held_out_lists(placed, patches, draft.units)


def _citation(corpus: Corpus, draft: SplitDraft, version: int) -> str:
    settings = read_toml(Settings, corpus.root, layout.SETTINGS) or Settings()
    tested = [(row.media_key, row.labels) for row in draft.frozen_clips if row.part == TEST]
    return citation(
        settings.dataset,
        draft.name,
        version,
        test_id=identify_test_set(tested) if tested else None,
        uses_vidi=count_published_clips(draft.eligible_clips) > 0,
    )
