"""Decide what to search for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.text_files import read_toml
from vidi_tools.discover.queries import queries
from vidi_tools.discover.translate import complete
from vidi_tools.jobs import Progress
from vidi_tools.records.lexicon import Lexicon

VIDEOS_A_QUERY = 3  # then the next query has its turn, for variety of place


@dataclass(frozen=True)
class Search:
    """The queries for one class, and how many more videos it should have awaiting review."""

    labels: tuple[str, ...]
    lang: str | None
    queries: list[str]
    live: int
    wanted: int

    @property
    def requests(self) -> int:
        """The fewest paced requests that it can take."""
        return self.wanted + min(-(-self.wanted // VIDEOS_A_QUERY), len(self.queries))


def plan_query(
    corpus: Corpus, text: str, labels: Sequence[str], lang: str | None, per_label: int
) -> list[Search]:
    """The search for a user's own words."""
    waiting = {c.video for c in corpus.clips() if c.status == "proposed" and c.query == text}
    wanted = per_label - len(waiting)
    return [Search(tuple(sorted(labels)), lang, [text], 0, wanted)] if wanted > 0 else []


def plan_classes(
    corpus: Corpus, labels: Sequence[str], lang: str, per_label: int, progress: Progress, save: bool
) -> list[Search]:
    """A search for each class that lacks proposals in `lang`, those with fewest videos first."""
    gone = {video for video, source in corpus.sources().items() if source.gone}
    live, waiting = defaultdict(set), defaultdict(set)
    for clip in corpus.clips():
        if clip.lang == lang and clip.status != "rejected" and clip.video not in gone:
            for label in clip.labels:
                live[label].add(clip.video)
                if clip.status == "proposed":
                    waiting[label].add(clip.video)
    taxonomy = corpus.taxonomy
    lacking = [label for label in labels if len(waiting[label]) < per_label]
    if not lacking:
        return []
    lexicon = _lexicon(corpus, lang, lacking, progress, save)
    for term, classes in lexicon.shared_terms().items():
        progress.say(
            f"warning: {layout.lexicon_file(lang)}: {' and '.join(classes)} share the term "
            f"{term!r}, so their videos will mix. Give each its own."
        )
    searches = [
        Search((label,), lang, texts, len(live[label]), per_label - len(waiting[label]))
        for label in lacking
        if (texts := queries(taxonomy, lexicon, label))
    ]
    return sorted(searches, key=lambda search: (search.live, search.labels))


def _lexicon(
    corpus: Corpus, lang: str, labels: list[str], progress: Progress, save: bool
) -> Lexicon:
    """The words of `lang`, with those it lacks translated into a file that people can correct."""
    name = layout.lexicon_file(lang)
    known = read_toml(Lexicon, corpus.root, name)
    if not known and lang in ("zh-cn", "zh-hans"):
        known = read_toml(Lexicon, corpus.root, name := layout.lexicon_file("zh"))
    if known and not (labels := [label for label in labels if label not in known.terms]):
        return known
    english = read_toml(Lexicon, corpus.root, layout.lexicon_file("en"))
    lexicon = complete(known, corpus.taxonomy, english, lang, labels)
    if save:
        _add_words(corpus, name, lexicon)
        progress.say(f"New search terms are in {name}. Have a native speaker correct them.")
    return lexicon


def _add_words(corpus: Corpus, name: str, lexicon: Lexicon) -> None:
    import tomlkit

    with corpus.edit() as edit:
        document = tomlkit.parse(edit.read(name) or 'origin = "machine"\n')
        for section, words in (("terms", lexicon.terms), ("places", lexicon.places)):
            table = document.setdefault(section, tomlkit.table())
            for key in [key for key in words if key not in table]:
                table[key] = words[key]
                if document.get("origin") != "machine":
                    table[key].comment("machine")
        edit.write(name, document.as_string())
