"""What Python users call. The command line calls nothing else."""

from vidi_tools.api.fetching import FetchOptions, FetchPlan, FetchResult, fetch, plan_fetch
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.create import init
from vidi_tools.corpus.listing import Filter, ListedClip, list_clips, summarise
from vidi_tools.curate.check import CheckResult, check
from vidi_tools.curate.check.findings import Finding
from vidi_tools.curate.ci import set_up_ci
from vidi_tools.curate.classes import merge_classes, rename_class
from vidi_tools.curate.diff import Diff, diff
from vidi_tools.curate.importing import ImportResult, add_clip, import_files, import_published
from vidi_tools.curate.labelling import Change, label
from vidi_tools.dedup.stage import DedupResult, dedup, judge_pair
from vidi_tools.errors import InvalidError, RateLimitError, UsageError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.sources.network import Network
from vidi_tools.split.stage import SplitResult, split

__all__ = [
    "Change",
    "CheckResult",
    "Corpus",
    "DedupResult",
    "Diff",
    "FetchOptions",
    "FetchPlan",
    "FetchResult",
    "Filter",
    "Finding",
    "ImportResult",
    "InvalidError",
    "ListedClip",
    "Network",
    "Progress",
    "RateLimitError",
    "SplitResult",
    "UsageError",
    "VidiError",
    "add_clip",
    "check",
    "dedup",
    "diff",
    "fetch",
    "import_files",
    "import_published",
    "init",
    "judge_pair",
    "label",
    "list_clips",
    "merge_classes",
    "plan_fetch",
    "rename_class",
    "set_up_ci",
    "split",
    "summarise",
]
