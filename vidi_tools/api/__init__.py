"""What Python users call. The command line calls nothing else."""

from vidi_tools.api.fetching import FetchOptions, FetchPlan, FetchResult, fetch, plan_fetch
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.create import init
from vidi_tools.corpus.listing import Filter, ListedClip, list_clips, summarise
from vidi_tools.curate.importing import ImportResult, add_clip, import_files, import_published
from vidi_tools.errors import InvalidError, RateLimitError, UsageError, VidiError
from vidi_tools.jobs import Progress
from vidi_tools.sources.network import Network
from vidi_tools.split.stage import SplitResult, split

__all__ = [
    "Corpus",
    "FetchOptions",
    "FetchPlan",
    "FetchResult",
    "Filter",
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
    "fetch",
    "import_files",
    "import_published",
    "init",
    "list_clips",
    "plan_fetch",
    "split",
    "summarise",
]
