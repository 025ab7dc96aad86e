"""Decide what to search for, and how many new videos each search should find."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.store import layout
from vidi_tools.discover.lexicons import load_lexicon
from vidi_tools.discover.queries import build_queries
from vidi_tools.discover.translators import Translator
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.lexicon import Lexicon
from vidi_tools.records.licences import parse_licence

VIDEOS_PER_QUERY = 3  # Then the next query has its turn, so that the places vary.


@dataclass(frozen=True)
class Search:
    """A planned search for one class, or for a user's own words."""

    labels: tuple[str, ...]  # what the proposed clips will be labelled
    lang: str | None
    queries: list[str]  # the most promising first
    live: int  # videos that the class has in this language, without the gone and the rejected
    wanted: int  # new videos to propose clips from
    creative_commons: bool = False  # whether to take only videos under such a licence

    @property
    def requests(self) -> int:
        """The fewest paced requests that the search can take: one a video, and one a query."""
        queries_needed = math.ceil(self.wanted / VIDEOS_PER_QUERY)
        return self.wanted + min(queries_needed, len(self.queries))


@dataclass(frozen=True)
class SearchPlan:
    """The searches to make, and why some classes have none, if the translator failed."""

    searches: list[Search] = field(default_factory=list)
    translation_failure: VidiError | None = None


@dataclass
class _ClassVideos:
    """The videos that one class has in one language."""

    live: set[str] = field(default_factory=set)  # not gone, and with a clip that is not rejected
    awaiting_review: set[str] = field(default_factory=set)  # those of them with a proposed clip


def plan_query_search(
    corpus: Corpus,
    query: str,
    *,
    labels: Sequence[str],
    lang: str | None,
    per_label: int,
    creative_commons: bool,
) -> list[Search]:
    """Return the search for a user's own words, or none if `per_label` finds await review."""
    awaiting_review = {
        clip.video for clip in corpus.clips() if clip.status == "proposed" and clip.query == query
    }
    if creative_commons:
        awaiting_review &= _under_creative_commons(corpus)
    wanted = per_label - len(awaiting_review)
    if wanted <= 0:
        return []
    return [
        Search(
            labels=tuple(sorted(labels)),
            lang=lang,
            queries=[query],
            live=0,
            wanted=wanted,
            creative_commons=creative_commons,
        )
    ]


def plan_class_searches(
    corpus: Corpus,
    labels: Sequence[str],
    *,
    lang: str,
    per_label: int,
    translator: Translator | None,
    progress: Progress,
    save_translations: bool,
    creative_commons: bool,
) -> SearchPlan:
    """Return a search for each class that has under `per_label` videos awaiting review in `lang`.

    The classes with the fewest live videos come first. Without `translator`, a class that the
    lexicon lacks gets no search. With `creative_commons`, only videos under such a licence count.
    """
    videos = _videos_by_class(corpus, lang)
    if creative_commons:
        licensed = _under_creative_commons(corpus)
        for of_class in videos.values():
            of_class.live &= licensed
            of_class.awaiting_review &= licensed
    lacking = [label for label in labels if len(videos[label].awaiting_review) < per_label]
    if not lacking:
        return SearchPlan()
    loaded = load_lexicon(
        corpus, lang, lacking, translator=translator, progress=progress, save=save_translations
    )
    lexicon = loaded.lexicon
    _warn_of_shared_terms(lexicon, lang, progress)

    taxonomy = corpus.taxonomy
    searches = [
        Search(
            labels=(label,),
            lang=lang,
            queries=build_queries(taxonomy, lexicon, label),
            live=len(videos[label].live),
            wanted=per_label - len(videos[label].awaiting_review),
            creative_commons=creative_commons,
        )
        for label in lacking
    ]
    with_queries = [search for search in searches if search.queries]
    with_queries.sort(key=lambda search: (search.live, search.labels))
    return SearchPlan(with_queries, loaded.failure)


def _videos_by_class(corpus: Corpus, lang: str) -> defaultdict[str, _ClassVideos]:
    gone = {video for video, source in corpus.sources().items() if source.gone}
    videos = defaultdict[str, _ClassVideos](_ClassVideos)
    for clip in corpus.clips():
        if clip.lang != lang or clip.status == "rejected" or clip.video in gone:
            continue
        for label in clip.labels:
            videos[label].live.add(clip.video)
            if clip.status == "proposed":
                videos[label].awaiting_review.add(clip.video)
    return videos


def _under_creative_commons(corpus: Corpus) -> set[str]:
    sources = corpus.sources().values()
    return {source.video for source in sources if parse_licence(source.licence).is_creative_commons}


def _warn_of_shared_terms(lexicon: Lexicon, lang: str, progress: Progress) -> None:
    for term, classes in lexicon.shared_terms().items():
        progress.say(
            f"warning: {layout.lexicon_file(lang)}: {' and '.join(classes)} share the term "
            f"{term!r}, so their videos will mix. Give each its own."
        )
