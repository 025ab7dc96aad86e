"""`vidi fetch`: download the missing clips, and then search for new ones.

This module joins the fetch stage and the discover stage. They share one network client, so that
together they keep to one pace.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from vidi_tools import extras, jobs
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.old_cuts import remove_old_cuts
from vidi_tools.corpus.local.settings import local_settings
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.discover.plan import Search, SearchPlan, plan_class_searches, plan_query_search
from vidi_tools.discover.scanner import VideoScanner
from vidi_tools.discover.searcher import Searcher, SearchSummary
from vidi_tools.discover.translators import Translator
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.fetch.fetcher import Fetcher
from vidi_tools.fetch.plan import DownloadPlan, plan_downloads
from vidi_tools.fetch.recorder import DownloadSummary, Recorder
from vidi_tools.fetch.scratch import locked_scratch_folder
from vidi_tools.records.cells import one_line, parse_lang
from vidi_tools.records.clips import STATUSES, Clip, Status
from vidi_tools.sources.allowance import REQUESTS_PER_VIDEO, seconds_for_requests
from vidi_tools.sources.copies import Copies
from vidi_tools.sources.network import Client, Network
from vidi_tools.sources.registry import ProviderRegistry
from vidi_tools.withdraw.stage import finish_if_pending

if TYPE_CHECKING:
    from vidi_tools.spans.judge import Judge

_MIN_SECONDS_PER_REQUEST = 1  # A request takes about this long even with no pace.


@dataclass(frozen=True)
class FetchOptions:
    """What to fetch and to search for. The fields are the options of `vidi fetch`."""

    lang: str | None = None  # Fetch only this language's clips, and then search in it.
    labels: Sequence[str] = ()  # Fetch and search only these classes.
    query: str | None = None  # Search for these words instead of the lexicon's.
    search: bool = True
    per_label: int = 10  # Search until each class has this many videos awaiting review.
    retry: bool = False  # Ask again for videos that are recorded as gone or short.
    jobs: int | None = None  # clips to cut at once
    copies: Path | None = None  # `--from`: a folder of copies to use instead of the network
    plain: bool = False  # Choose the shots to propose with no model.
    weights: str | None = None  # another SigLIP to choose them with
    ids: Sequence[str] | None = None  # Fetch only these clips, even if they are rejected.
    translator: str | None = None  # the service that translates the terms that a lexicon lacks
    creative_commons: bool = False  # Search only for videos under a Creative Commons licence.


@dataclass(frozen=True)
class FetchPlan:
    """The downloads and searches that a run is about to make."""

    downloads: DownloadPlan
    searches: list[Search]
    pace: float  # the least seconds between YouTube videos or searches
    copies: Copies | None = None
    without_copy: int = 0  # missing clips of which the folder of copies has no file

    @property
    def is_paced(self) -> bool:
        """Whether the run will make any request to YouTube."""
        return bool(self.downloads.requests or self.searches)

    @property
    def seconds(self) -> float:
        """Roughly how long the requests to YouTube will take."""
        turns = self.downloads.requests + sum(search.requests for search in self.searches)
        seconds_each = seconds_for_requests(REQUESTS_PER_VIDEO, self.pace)
        return turns * max(seconds_each, _MIN_SECONDS_PER_REQUEST)


@dataclass
class FetchResult:
    """What a run downloaded, and what its searches found."""

    downloads: DownloadSummary
    finds: SearchSummary = field(default_factory=SearchSummary)
    stopped_by: VidiError | None = None  # the error, such as a rate limit, that ended it early

    @property
    def has_work_left(self) -> bool:
        """Whether any clip or video failed in a way that a new run may get past."""
        return bool(self.downloads.left or self.finds.failed)


def plan_fetch(
    corpus: Corpus,
    options: FetchOptions | None = None,
    network: Network | None = None,
    progress: jobs.Progress | None = None,
) -> FetchPlan:
    """Return what `fetch` would do. Only terms that a lexicon lacks need the network."""
    options = options or FetchOptions()
    progress = progress or jobs.Progress()
    client = Client(corpus.root, network or Network(), progress)
    providers = ProviderRegistry(corpus, client, options.copies)
    plan = _plan_without_searches(corpus, options, client, providers)
    translator = _choose_translator(corpus, options, client)
    search_plan = _plan_searches(corpus, options, translator, progress, save_translations=False)
    if search_plan.translation_failure:
        if not search_plan.searches:
            raise search_plan.translation_failure
        progress.say(f"warning: {search_plan.translation_failure}")
    return replace(plan, searches=search_plan.searches)


def fetch(
    corpus: Corpus,
    options: FetchOptions | None = None,
    network: Network | None = None,
    progress: jobs.Progress | None = None,
    announce: Callable[[FetchPlan], None] = lambda plan: None,
) -> FetchResult:
    """Put the missing clips on disk, and then search for more.

    `announce` is called with the plan before the work starts. An error that ends the work early is
    not raised, but returned in `FetchResult.stopped_by`.
    """
    with prepare_fetch(corpus, options, network, progress) as run:
        announce(run.plan)
        return run.execute()


@contextmanager
def prepare_fetch(
    corpus: Corpus,
    options: FetchOptions | None = None,
    network: Network | None = None,
    progress: jobs.Progress | None = None,
) -> Iterator[FetchRun]:
    """Yield a planned run of `fetch`. No other fetch starts in the corpus until the block ends."""
    progress = progress or jobs.Progress()
    with (
        locked_scratch_folder(corpus.root, progress) as scratch,
        Client(corpus.root, network or Network(), progress) as client,
    ):
        finish_if_pending(corpus, progress)
        yield FetchRun(
            corpus, options or FetchOptions(), client=client, scratch=scratch, progress=progress
        )


class FetchRun:
    """One run of `fetch`, from `prepare_fetch`. Read its `plan`, and then `execute` it once."""

    def __init__(
        self,
        corpus: Corpus,
        options: FetchOptions,
        *,
        client: Client,
        scratch: Path,
        progress: jobs.Progress,
    ) -> None:
        self._corpus = corpus
        self._options = options
        self._client = client
        self._scratch = scratch
        self._progress = progress
        self._providers = ProviderRegistry(corpus, client, options.copies)
        self._uses_model = not options.plain and extras.is_installed("models")
        self._judge: Judge | None = None  # It is created for the first video that a search finds.

        plan = _plan_without_searches(corpus, options, client, self._providers)
        translator = _choose_translator(corpus, options, client)
        search_plan = _plan_searches(corpus, options, translator, progress, save_translations=True)
        self.plan = replace(plan, searches=search_plan.searches)
        # A translator that is down is no reason not to download, or to make the other searches.
        self._translation_failure = search_plan.translation_failure

    def execute(self) -> FetchResult:
        """Make the planned downloads and then the searches, and return what came of them."""
        downloads = self.plan.downloads
        summary = DownloadSummary(
            already=downloads.already, gone=downloads.gone.copy(), provisional=downloads.provisional
        )
        recorder = Recorder(self._corpus, summary, self._progress, self._client.access_profile)
        fetcher = Fetcher(
            self._providers,
            recorder,
            self._scratch,
            self._options.jobs,
            earlier_failures=self._corpus.index.state("failures"),
        )
        if self.plan.pace:  # A run with no pace is not meant to wait.
            self._client.throttle.expect_run_of(self.plan.seconds)
        searcher = self._create_searcher()
        result = FetchResult(summary, searcher.summary, stopped_by=self._translation_failure)
        try:
            if downloads.sources:
                self._progress.start("fetching", downloads.clips, "clip")
                fetcher.fetch(downloads.sources, self._progress, downloads.upgrades)
            if self.plan.searches:
                self._search_and_fetch(searcher, fetcher)
        except VidiError as error:
            result.stopped_by = error
        remove_old_cuts(self._corpus)
        finish_if_pending(self._corpus, self._progress)  # for the videos of withdrawn channels
        return result

    def _create_searcher(self) -> Searcher:
        youtube = self._providers.youtube
        scanner = VideoScanner(youtube, self._scratch, self._judge_for)
        return Searcher(self._corpus, youtube, scanner, self._progress)

    def _judge_for(self, labels: Sequence[str]) -> Judge | None:
        """Return the model that looks for `labels`. If it cannot be loaded, warn just once."""
        if not self._uses_model:
            return None
        from vidi_tools.spans.judge import Judge

        try:
            self._judge = self._judge or Judge(self._corpus, weights=self._options.weights)
        except VidiError as error:
            self._progress.say(f"warning: shots are chosen by length and motion alone: {error}")
            self._uses_model = False
            return None
        return self._judge.seeking(labels)

    def _search_and_fetch(self, searcher: Searcher, fetcher: Fetcher) -> None:
        # Plan again, now that the downloads have shown which videos are gone. The warnings have
        # been given, and the translator has been asked, once already.
        silent = jobs.Progress()
        plan = _plan_searches(
            self._corpus, self._options, translator=None, progress=silent, save_translations=True
        )
        searches = plan.searches
        if not searches:
            return
        self._progress.start("searching", sum(search.wanted for search in searches), "video")
        for search in searches:
            for clips_of_one_video in searcher.propose_clips(search):
                fetcher.fetch([clips_of_one_video])


def _plan_without_searches(
    corpus: Corpus, options: FetchOptions, client: Client, providers: ProviderRegistry
) -> FetchPlan:
    copies = providers.copies
    downloads = plan_downloads(
        corpus,
        _select_clips(corpus, options),
        providers,
        access_profile=client.access_profile,
        retry=options.retry or copies is not None,  # A copy may exist of a video that is gone.
    )
    if copies is None:
        return FetchPlan(downloads, searches=[], pace=client.pace_seconds)
    with_copies = _limit_to_copies(downloads, copies)
    return FetchPlan(
        with_copies,
        searches=[],
        pace=client.pace_seconds,
        copies=copies,
        without_copy=downloads.clips - with_copies.clips,
    )


def _select_clips(corpus: Corpus, options: FetchOptions) -> list[Clip]:
    """Return the clips that the options ask for. A rejected one must be named by its id."""
    langs = [] if options.lang is None else [options.lang]
    statuses: Sequence[Status] = ["accepted", "proposed"] if options.ids is None else STATUSES
    wanted = Filter(labels=options.labels, langs=langs, statuses=statuses)
    clips = wanted.select(corpus, options.ids)
    if options.query and not langs and not options.labels:
        # A query alone is not meant to download the whole corpus, only its own earlier finds.
        query = one_line(options.query)
        return [clip for clip in clips if clip.query == query]
    return clips


def _limit_to_copies(downloads: DownloadPlan, copies: Copies) -> DownloadPlan:
    """Return the plan without the clips of which there is no copy."""
    sources = []
    for clips in downloads.sources:
        if with_copy := [clip for clip in clips if copies.has_copy_of(clip)]:
            sources.append(with_copy)
    return replace(downloads, sources=sources)


def _choose_translator(corpus: Corpus, options: FetchOptions, client: Client) -> Translator:
    """Return the translator that the options name, or else that of vidi.local.toml."""
    settings = local_settings(corpus.root)
    name = (options.translator or settings.translator).lower()
    return Translator(name, settings.translators.get(name, {}), proxy=client.proxy)


def _plan_searches(
    corpus: Corpus,
    options: FetchOptions,
    translator: Translator | None,
    progress: jobs.Progress,
    *,
    save_translations: bool,
) -> SearchPlan:
    """Return the search for the options' query, or else those for the classes in their language."""
    lang = parse_lang(options.lang or "")
    will_search = options.search and not options.copies and (options.query or lang)
    if options.creative_commons and not will_search:
        raise UsageError(
            "--creative-commons chooses among search results, and this run makes no search. "
            "Give --lang or --query, without --no-search or --from."
        )
    if not will_search:
        return SearchPlan()
    labels = sorted({corpus.taxonomy.resolve(label) for label in options.labels})
    if options.query:
        searches = plan_query_search(
            corpus,
            one_line(options.query),
            labels=labels,
            lang=lang,
            per_label=options.per_label,
            creative_commons=options.creative_commons,
        )
        return SearchPlan(searches)
    assert lang  # With no query, the language is what there is to search in.
    classes = [label for label in corpus.taxonomy.classes if not labels or label in labels]
    return plan_class_searches(
        corpus,
        classes,
        lang=lang,
        per_label=options.per_label,
        translator=translator,
        progress=progress,
        save_translations=save_translations,
        creative_commons=options.creative_commons,
    )
