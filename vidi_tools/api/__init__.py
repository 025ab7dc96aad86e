"""What Python users call, and the command line too.

Each name is imported on first use, so that no command waits for the libraries of another. The
imports below are for type checkers and editors; a test keeps them equal to `_EXPORTS`.
"""

import importlib
from functools import partial
from typing import TYPE_CHECKING

from vidi_tools import extras

if TYPE_CHECKING:
    from vidi_tools.api.benchmarking import (
        bench as bench,
        evaluate_run as evaluate_run,
        fuse_runs as fuse_runs,
        score as score,
        score_file as score_file,
    )
    from vidi_tools.api.dataframes import dataframe as dataframe
    from vidi_tools.api.datasets import (
        ClipDataset as ClipDataset,
        DetailedSequences as DetailedSequences,
        SequenceDataset as SequenceDataset,
        SequenceSample as SequenceSample,
    )
    from vidi_tools.api.exporting import export as export
    from vidi_tools.api.fetching import (
        FetchOptions as FetchOptions,
        FetchPlan as FetchPlan,
        FetchResult as FetchResult,
        FetchRun as FetchRun,
        fetch as fetch,
        plan_fetch as plan_fetch,
        prepare_fetch as prepare_fetch,
    )
    from vidi_tools.api.health import Diagnosis as Diagnosis, doctor as doctor
    from vidi_tools.api.proposing import propose as propose
    from vidi_tools.api.reviewing import review as review
    from vidi_tools.api.splitting import split as split
    from vidi_tools.api.withdrawing import (
        finish_withdrawals as finish_withdrawals,
        prune as prune,
        withdraw as withdraw,
    )
    from vidi_tools.bench.evaluation.comparison import (
        Comparison as Comparison,
        compare_runs as compare_runs,
    )
    from vidi_tools.bench.evaluation.listing import (
        Experiment as Experiment,
        ListedRun as ListedRun,
        Ranking as Ranking,
        list_runs as list_runs,
    )
    from vidi_tools.bench.evaluation.metrics import (
        ClassMetrics as ClassMetrics,
        SubsetMetrics as SubsetMetrics,
    )
    from vidi_tools.bench.evaluation.paper import (
        PaperResult as PaperResult,
        paper_results as paper_results,
    )
    from vidi_tools.bench.evaluation.results import (
        BenchResult as BenchResult,
        VariantMetrics as VariantMetrics,
    )
    from vidi_tools.bench.evaluation.seeds import (
        SeedSummary as SeedSummary,
        mean_result as mean_result,
        summarise_seeds as summarise_seeds,
    )
    from vidi_tools.bench.inference.detect import (
        DetectedIncident as DetectedIncident,
        Detection as Detection,
        detect as detect,
    )
    from vidi_tools.bench.inference.explain import (
        Evidence as Evidence,
        Explanation as Explanation,
        explain as explain,
    )
    from vidi_tools.bench.inference.predict import predict as predict
    from vidi_tools.bench.options import BenchOptions as BenchOptions
    from vidi_tools.bench.pipelines.sequences import (
        FloodResult as FloodResult,
        bench_floods as bench_floods,
    )
    from vidi_tools.cluster import engine as engine
    from vidi_tools.corpus import Corpus as Corpus
    from vidi_tools.corpus.local.scenes import Scene as Scene
    from vidi_tools.corpus.local.suggestions import Doubt as Doubt, Suggestion as Suggestion
    from vidi_tools.corpus.query.filters import Filter as Filter
    from vidi_tools.corpus.query.listing import ListedClip as ListedClip, list_clips as list_clips
    from vidi_tools.corpus.query.summary import Summary as Summary, summarise as summarise
    from vidi_tools.corpus.splits.balance import Balance as Balance
    from vidi_tools.corpus.splits.evidence import LeakEvidence as LeakEvidence
    from vidi_tools.corpus.store.create import init as init
    from vidi_tools.curate.adding import add_clip as add_clip
    from vidi_tools.curate.check.findings import Finding as Finding
    from vidi_tools.curate.check.stage import CheckResult as CheckResult, check as check
    from vidi_tools.curate.ci import set_up_ci as set_up_ci
    from vidi_tools.curate.classes import (
        merge_classes as merge_classes,
        new_class as new_class,
        rename_class as rename_class,
    )
    from vidi_tools.curate.comparability import Comparability as Comparability
    from vidi_tools.curate.corrections.updating import (
        UpdateResult as UpdateResult,
        update_clips as update_clips,
    )
    from vidi_tools.curate.diff import (
        ClassCounts as ClassCounts,
        ClipVersions as ClipVersions,
        Diff as Diff,
        HeldOutChange as HeldOutChange,
        diff as diff,
    )
    from vidi_tools.curate.import_storing import ImportResult as ImportResult
    from vidi_tools.curate.imported_split import ImportedSplit as ImportedSplit
    from vidi_tools.curate.importing import (
        import_files as import_files,
        import_published as import_published,
    )
    from vidi_tools.curate.labelling import Change as Change, label as label
    from vidi_tools.dedup.stage import (
        DedupResult as DedupResult,
        dedup as dedup,
        judge_pair as judge_pair,
    )
    from vidi_tools.discover.plan import Search as Search
    from vidi_tools.discover.searcher import SearchSummary as SearchSummary
    from vidi_tools.errors import (
        InvalidError as InvalidError,
        RateLimitError as RateLimitError,
        UsageError as UsageError,
        VidiError as VidiError,
    )
    from vidi_tools.export.stage import ExportResult as ExportResult
    from vidi_tools.fetch.plan import DownloadPlan as DownloadPlan
    from vidi_tools.fetch.recorder import DownloadSummary as DownloadSummary
    from vidi_tools.jobs import Progress as Progress
    from vidi_tools.propose.options import (
        Proposal as Proposal,
        ProposeOptions as ProposeOptions,
        ProposeResult as ProposeResult,
    )
    from vidi_tools.records.clips import Clip as Clip
    from vidi_tools.records.pairs import Pair as Pair
    from vidi_tools.records.patches import Patch as Patch
    from vidi_tools.records.sources import Source as Source
    from vidi_tools.records.taxonomy import Incident as Incident, Taxonomy as Taxonomy
    from vidi_tools.report.stage import report as report
    from vidi_tools.review.agreement import Agreement as Agreement, agreement as agreement
    from vidi_tools.satellite.grid import Grid as Grid
    from vidi_tools.satellite.listing import (
        count_patch_labels as count_patch_labels,
        list_patches as list_patches,
    )
    from vidi_tools.satellite.options import SatelliteOptions as SatelliteOptions
    from vidi_tools.satellite.plan import (
        SatellitePlan as SatellitePlan,
        plan_sequences as plan_sequences,
    )
    from vidi_tools.satellite.show import show_sequence as show_sequence
    from vidi_tools.satellite.stage import (
        SatelliteResult as SatelliteResult,
        fetch_sequences as fetch_sequences,
    )
    from vidi_tools.sources.copies import Copies as Copies
    from vidi_tools.sources.network import Network as Network
    from vidi_tools.split.sequences import SequenceSplit as SequenceSplit
    from vidi_tools.split.stage import SplitResult as SplitResult
    from vidi_tools.split.verifying import (
        Verification as Verification,
        verify_split as verify_split,
    )
    from vidi_tools.split.versions import Release as Release
    from vidi_tools.suggest.stage import (
        DoubtedClip as DoubtedClip,
        Suggested as Suggested,
        TextMatch as TextMatch,
        audit_labels as audit_labels,
        find as find,
        suggest as suggest,
    )
    from vidi_tools.withdraw.pruning import (
        PrunePlan as PrunePlan,
        UnneededFile as UnneededFile,
        plan_prune as plan_prune,
    )
    from vidi_tools.withdraw.stage import WithdrawResult as WithdrawResult

# The exported names of each module of `vidi_tools`.
_EXPORTS = {
    "api.benchmarking": ["bench", "evaluate_run", "fuse_runs", "score", "score_file"],
    "api.dataframes": ["dataframe"],
    "api.datasets": ["ClipDataset", "DetailedSequences", "SequenceDataset", "SequenceSample"],
    "api.exporting": ["export"],
    "api.fetching": [
        "FetchOptions",
        "FetchPlan",
        "FetchResult",
        "FetchRun",
        "fetch",
        "plan_fetch",
        "prepare_fetch",
    ],
    "api.health": ["Diagnosis", "doctor"],
    "api.proposing": ["propose"],
    "api.reviewing": ["review"],
    "api.splitting": ["split"],
    "api.withdrawing": ["finish_withdrawals", "prune", "withdraw"],
    "bench.evaluation.comparison": ["Comparison", "compare_runs"],
    "bench.evaluation.listing": ["Experiment", "ListedRun", "Ranking", "list_runs"],
    "bench.evaluation.metrics": ["ClassMetrics", "SubsetMetrics"],
    "bench.evaluation.paper": ["PaperResult", "paper_results"],
    "bench.evaluation.results": ["BenchResult", "VariantMetrics"],
    "bench.evaluation.seeds": ["SeedSummary", "mean_result", "summarise_seeds"],
    "bench.inference.detect": ["DetectedIncident", "Detection", "detect"],
    "bench.inference.explain": ["Evidence", "Explanation", "explain"],
    "bench.inference.predict": ["predict"],
    "bench.options": ["BenchOptions"],
    "bench.pipelines.sequences": ["FloodResult", "bench_floods"],
    "cluster": ["engine"],
    "corpus": ["Corpus"],
    "corpus.local.scenes": ["Scene"],
    "corpus.local.suggestions": ["Doubt", "Suggestion"],
    "corpus.query.filters": ["Filter"],
    "corpus.query.listing": ["ListedClip", "list_clips"],
    "corpus.query.summary": ["Summary", "summarise"],
    "corpus.splits.balance": ["Balance"],
    "corpus.splits.evidence": ["LeakEvidence"],
    "corpus.store.create": ["init"],
    "curate.check.findings": ["Finding"],
    "curate.check.stage": ["CheckResult", "check"],
    "curate.ci": ["set_up_ci"],
    "curate.classes": ["merge_classes", "new_class", "rename_class"],
    "curate.corrections.updating": ["UpdateResult", "update_clips"],
    "curate.comparability": ["Comparability"],
    "curate.diff": ["ClassCounts", "ClipVersions", "Diff", "HeldOutChange", "diff"],
    "curate.imported_split": ["ImportedSplit"],
    "curate.adding": ["add_clip"],
    "curate.import_storing": ["ImportResult"],
    "curate.importing": ["import_files", "import_published"],
    "curate.labelling": ["Change", "label"],
    "dedup.stage": ["DedupResult", "dedup", "judge_pair"],
    "discover.plan": ["Search"],
    "discover.searcher": ["SearchSummary"],
    "errors": ["InvalidError", "RateLimitError", "UsageError", "VidiError"],
    "export.stage": ["ExportResult"],
    "fetch.plan": ["DownloadPlan"],
    "fetch.recorder": ["DownloadSummary"],
    "jobs": ["Progress"],
    "propose.options": ["Proposal", "ProposeOptions", "ProposeResult"],
    "records.clips": ["Clip"],
    "records.pairs": ["Pair"],
    "records.patches": ["Patch"],
    "records.sources": ["Source"],
    "records.taxonomy": ["Incident", "Taxonomy"],
    "report.stage": ["report"],
    "review.agreement": ["Agreement", "agreement"],
    "satellite.grid": ["Grid"],
    "satellite.listing": ["count_patch_labels", "list_patches"],
    "satellite.options": ["SatelliteOptions"],
    "satellite.plan": ["SatellitePlan", "plan_sequences"],
    "satellite.show": ["show_sequence"],
    "satellite.stage": ["SatelliteResult", "fetch_sequences"],
    "sources.copies": ["Copies"],
    "sources.network": ["Network"],
    "split.sequences": ["SequenceSplit"],
    "split.stage": ["SplitResult"],
    "split.verifying": ["Verification", "verify_split"],
    "split.versions": ["Release"],
    "suggest.stage": ["DoubtedClip", "Suggested", "TextMatch", "audit_labels", "find", "suggest"],
    "withdraw.pruning": ["PrunePlan", "UnneededFile", "plan_prune"],
    "withdraw.stage": ["WithdrawResult"],
}
# The modules that cannot be imported without an extra.
_EXTRA_OF_MODULE = {
    "api.datasets": "models",
    "satellite.grid": "satellite",
    "satellite.plan": "satellite",
    "satellite.show": "satellite",
    "satellite.stage": "satellite",
}
_MODULE_OF_NAME = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF_NAME)


def _load(name: str) -> object:
    """Return an exported object. If its extra is missing, return a function that says so."""
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"vidi_tools.api has no {name!r}")
    module = _MODULE_OF_NAME[name]
    extra = _EXTRA_OF_MODULE.get(module)
    if extra and not extras.is_installed(extra):
        return partial(_refuse, name, extra)
    return getattr(importlib.import_module(f"vidi_tools.{module}"), name)


def _refuse(name: str, extra: str, /, *args: object, **kwargs: object) -> None:
    extras.require(extra, f"`{name}`")


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.
    __getattr__ = _load
