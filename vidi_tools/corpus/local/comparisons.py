"""Which clips `dedup` has compared with all the others, as this machine remembers it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

from vidi_tools.corpus.store.corpus import Corpus
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair


def compared(corpus: Corpus, present: Mapping[str, Clip]) -> dict[str, str]:
    """The method for each of these media keys that is done, and whose pairs are all on record.

    A checkout of another branch can take the pairs away, and then they must be found again.
    """
    paired, methods = {frozenset((pair.a, pair.b)) for pair in corpus.rows(Pair)}, {}
    for key, text in corpus.index.state("compared").items():
        method, *partners = text.split("\n")
        if key in present and all(
            {present[key].id, present[other].id} in paired for other in partners if other in present
        ):
            methods[key] = method
    return methods


def note_compared(
    corpus: Corpus, present: Set[str], new: Set[str], method: str, found: Iterable[tuple[str, str]]
) -> None:
    """A clip that was away from this run has not met the new ones, so it is forgotten."""
    partners = defaultdict(set)
    for a, b in found:
        partners[a].add(b)
        partners[b].add(a)
    away = dict.fromkeys(corpus.index.state("compared").keys() - present)
    done = {key: "\n".join([method, *sorted(partners[key])]) for key in new}
    corpus.index.set_state("compared", away | done)
