"""`review`: the page, with `label` for its decisions and `fetch` for the clips that it retimes."""

import getpass
import threading
from collections.abc import Callable, Sequence

from vidi_tools import extras
from vidi_tools.api.fetching import FetchOptions, fetch
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.corpus.store.git import git
from vidi_tools.curate.labelling import Change, change_each
from vidi_tools.fetch.narrowing import narrow
from vidi_tools.records.cells import one_line
from vidi_tools.records.clips import Clip
from vidi_tools.review.session import Decision, ReviewSession


def review(
    corpus: Corpus,
    announce: Callable[[str], None] = print,
    only: Filter | None = None,
    reviewer: str | None = None,
    second: bool = False,
    port: int = 0,
) -> None:
    """Serve the page until Ctrl-C. `announce` gets its address."""
    extras.require("review", "`vidi review`")
    from vidi_tools.review.server import serve

    only = only or Filter()
    only.select(corpus, [])  # A broken file or filter is named before the page opens.
    name = reviewer or (git(corpus.root, "config", "user.name") or b"").decode(errors="replace")
    own = Corpus(corpus.root)  # for the server's thread

    def apply(decisions: Sequence[Decision]) -> None:
        change_each(own, {decision.id: _as_change(decision) for decision in decisions})

    def refetch(before: Clip, after: Clip) -> None:
        threading.Thread(
            target=_refetch, args=(Corpus(corpus.root), before, after), daemon=True
        ).start()

    serve(
        ReviewSession(own, one_line(name) or getpass.getuser(), only, second, apply, refetch),
        port,
        announce,
    )


def _as_change(decision: Decision) -> Change:
    span = (
        None if decision.start is None or decision.end is None else (decision.start, decision.end)
    )
    return Change(
        decision.labels,
        status=decision.status,
        span=span,
        reviewer=decision.reviewer,
        version=decision.version,
    )


def _refetch(corpus: Corpus, before: Clip, after: Clip) -> None:
    if not narrow(corpus.root, before, after):
        fetch(corpus, FetchOptions(ids=[after.id], search=False))
