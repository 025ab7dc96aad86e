"""Check a corpus's split against the checksums of a version that someone published."""

from dataclasses import dataclass
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits import releases
from vidi_tools.corpus.splits.contents import read_contents, read_records
from vidi_tools.corpus.splits.parts import missing_split_error
from vidi_tools.corpus.splits.settings import DEFAULT_SPLIT, has_split
from vidi_tools.corpus.splits.trust import assess_split
from vidi_tools.errors import UsageError


@dataclass(frozen=True)
class Verification:
    """How a split compares with a published version.

    Attributes:
        parts: For each held-out part of either, such as `test`: `same`, `differs`, `missing` from
            the corpus, or `not in the version`.
        leaks: Messages on the split's leaks, which checksums cannot show.
    """

    parts: dict[str, str]
    leaks: list[str]
    withdrawn: int = 0  # the frozen clips that count here, but whose sources were withdrawn

    @property
    def holds_out_the_same(self) -> bool:
        return set(self.parts.values()) == {"same"}

    @property
    def is_verified(self) -> bool:
        """Whether the split holds out exactly what the version does, and does not leak."""
        return self.holds_out_the_same and not self.leaks


def verify_split(corpus: Corpus, release: Path | str, name: str = DEFAULT_SPLIT) -> Verification:
    """Compare the held-out parts of a split, as they are now, with a version's checksums.

    `release` is the version's folder, or its SHA256SUMS. The split need not be frozen here.
    """
    path = Path(release)
    if path.is_dir():
        path /= releases.CHECKSUMS_FILE
    if not path.is_file():
        example = releases.version_folder(name, 1)
        raise UsageError(f"there is no {path}. Give a version's folder, such as {example}.")
    published = releases.read_checksums(path)
    if not has_split(corpus, name):
        raise missing_split_error(name)
    split = read_contents(corpus, name, read_records(corpus))
    assessment = assess_split(split)
    parts = assessment.parts
    placed = [(clip, parts[clip.id]) for clip in split.records.clips if clip.id in parts]
    withdrawn = [(row, row.part) for row in assessment.withdrawn]
    left_out = releases.read_withdrawn(path.with_name(releases.WITHDRAWN_FILE))
    if left_out:  # A clip that is here after all, from an earlier export, counts where it is.
        known = {clip.media_key for clip, _ in [*placed, *withdrawn]}
        left_out = [(clip, part) for clip, part in left_out if clip.media_key not in known]
    lists = releases.held_out_lists(
        [*placed, *withdrawn, *left_out], split.records.patches, split.units
    )
    present = releases.checksums_of(lists)
    verdicts = {
        Path(file).stem: _verdict(published.get(file), present.get(file))
        for file in sorted(published.keys() | present.keys())
    }
    leaks = [leak.message for leak in assessment.leaks]
    return Verification(verdicts, leaks, len(withdrawn) + len(left_out))


def _verdict(published: str | None, present: str | None) -> str:
    if not published:
        return "not in the version"
    if not present:
        return "missing"
    return "same" if published == present else "differs"
