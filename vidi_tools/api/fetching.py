"""`fetch`: the download stage and the search stage, on one connection."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from vidi_tools import extras, jobs
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.discover.plan import Search, plan_classes, plan_query
from vidi_tools.discover.stage import Finds, Searcher
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.fetch import stage
from vidi_tools.fetch.copies import Copies
from vidi_tools.records.cells import one_line, parse_lang
from vidi_tools.sources.network import Client, Network
from vidi_tools.sources.youtube import Sites
from vidi_tools.suggest.shots import ShotJudge

_MAX_CUTTERS = 4  # by default, to keep memory under 500 MB


@dataclass(frozen=True)
class FetchOptions:
    """What to fetch and to search for. The fields are the options of `vidi fetch`."""

    lang: str | None = None
    labels: Sequence[str] = ()
    query: str | None = None
    search: bool = True
    per_label: int = 10
    retry: bool = False
    jobs: int | None = None
    copies: Path | None = None  # --from
    plain: bool = False
    weights: str | None = None
    ids: Sequence[str] | None = None  # only these clips


@dataclass(frozen=True)
class FetchPlan:
    """What a run is about to do."""

    downloads: stage.Plan
    searches: list[Search]
    pace: float
    copies: Copies | None = None
    without_copy: int = 0  # clips

    @property
    def is_paced(self) -> bool:
        """Whether any of it goes to YouTube."""
        return not self.copies and bool(self.downloads.requests or self.searches)

    @property
    def seconds(self) -> float:
        """Roughly how long that takes. Even with no pace, a request takes a second or so."""
        requests = self.downloads.requests + sum(search.requests for search in self.searches)
        return requests * max(self.pace, 1)


@dataclass
class FetchResult:
    """What a run did. `stopped_by` is the error, such as a rate limit, that ended it early."""

    downloads: stage.Downloads
    finds: Finds = field(default_factory=Finds)
    stopped_by: VidiError | None = None


def plan_fetch(
    corpus: Corpus,
    options: FetchOptions | None = None,
    network: Network | None = None,
    progress: jobs.Progress | None = None,
) -> FetchPlan:
    """What `fetch` would do. Only a language with no lexicon needs the network."""
    client = Client(corpus.root, network or Network(), progress or jobs.Progress())
    return _plan(corpus, options or FetchOptions(), client, save=False)[0]


def fetch(
    corpus: Corpus,
    options: FetchOptions | None = None,
    network: Network | None = None,
    progress: jobs.Progress | None = None,
    announce: Callable[[FetchPlan], None] = lambda plan: None,
) -> FetchResult:
    """Put clips on disk, then search for more. `announce` gets the plan before work starts."""
    options, progress = options or FetchOptions(), progress or jobs.Progress()
    with (
        stage.workspace(corpus, progress) as scratch,
        Client(corpus.root, network or Network(), progress) as client,
    ):
        plan, cannot_search = _plan(corpus, options, client, save=True)
        announce(plan)
        sites = Sites(client)
        engine = jobs.current_engine()
        cutters = options.jobs or (
            min(engine.workers, _MAX_CUTTERS) if engine.is_local else engine.workers
        )
        fetcher = stage.Fetcher(corpus, sites, scratch, progress, cutters)
        fetcher.downloads.already = plan.downloads.already
        fetcher.downloads.gone += plan.downloads.gone
        searcher = Searcher(corpus, sites, scratch, progress, lambda clips: fetcher.run([clips]))
        if plan.searches and not options.plain and extras.is_installed("models"):
            searcher.judge = ShotJudge(corpus, options.weights, progress)
        result = FetchResult(fetcher.downloads, searcher.finds, cannot_search)
        try:
            if plan.downloads.sources:
                progress.start("fetching", plan.downloads.clips, "clip")
                work = plan.copies.fill if plan.copies else None
                fetcher.run(plan.downloads.sources, progress.advance, work)
            # Again, now that it is known which videos have died.
            if plan.searches and (searches := _searches(corpus, options, jobs.Progress(), True)):
                progress.start("searching", sum(search.wanted for search in searches), "video")
                for search in searches:
                    searcher.run(search)
        except VidiError as error:
            result.stopped_by = error
    return result


def _plan(
    corpus: Corpus, options: FetchOptions, client: Client, save: bool
) -> tuple[FetchPlan, VidiError | None]:
    langs = [] if options.lang is None else [options.lang]
    only = Filter(options.labels, langs, ["accepted", "proposed"])
    clips = only.select(corpus, options.ids)
    if options.query and not langs and not options.labels:
        clips = [clip for clip in clips if clip.query == one_line(options.query)]
    downloads = stage.plan(corpus, clips, client.vantage, options.retry or bool(options.copies))
    if options.copies:
        copies = Copies(options.copies, corpus.sources())
        found = (list(filter(copies.of, clips)) for clips in downloads.sources)
        covered = replace(downloads, sources=list(filter(None, found)))
        return FetchPlan(covered, [], client.pace, copies, downloads.clips - covered.clips), None
    try:
        searches = _searches(corpus, options, client.progress, save)
    except VidiError as error:
        # A translator that is down is no reason not to download.
        if isinstance(error, UsageError) or not save:
            raise
        return FetchPlan(downloads, [], client.pace), error
    return FetchPlan(downloads, searches, client.pace), None


def _searches(
    corpus: Corpus, options: FetchOptions, progress: jobs.Progress, save: bool
) -> list[Search]:
    lang = parse_lang(options.lang or "")
    labels = sorted({corpus.taxonomy.resolve(label) for label in options.labels})
    if options.search and options.query:
        return plan_query(corpus, one_line(options.query), labels, lang, options.per_label)
    if options.search and lang:
        classes = [label for label in corpus.taxonomy.classes if not labels or label in labels]
        return plan_classes(corpus, classes, lang, options.per_label, progress, save)
    return []
