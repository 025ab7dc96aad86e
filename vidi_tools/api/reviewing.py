"""Compose `review`: the page, with `label` to store its decisions and `fetch` for retimed clips."""

import getpass
import threading
from collections.abc import Callable, Sequence

from vidi_tools import extras
from vidi_tools.api.fetching import FetchOptions, fetch
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.corpus.store.git import git
from vidi_tools.curate.labelling import Change, apply_changes_by_id
from vidi_tools.fetch.trimming import cut_trimmed_clip
from vidi_tools.records.cells import one_line
from vidi_tools.records.clips import Clip
from vidi_tools.review.messages import Decision
from vidi_tools.review.session import ReviewSession


def review(
    corpus: Corpus,
    announce: Callable[[str], None] = print,
    only: Filter | None = None,
    reviewer: str | None = None,
    second: bool = False,
    port: int = 0,
) -> None:
    """Serve the review page on this machine until Ctrl-C. Needs the `review` extra.

    Args:
        corpus: The corpus to review. Each decision is stored in it at once.
        announce: Is called with the page's address as soon as that can be opened.
        only: Limits the clips that the page offers.
        reviewer: The name to store with each decision. The default is git's `user.name`, or else
            the login name.
        second: Judge other people's decisions again, blind, and leave the clips as they are.
        port: The port to listen on, or 0 for any free one.
    """
    extras.require("review", "`vidi review`")
    from vidi_tools.review.server import serve

    only = only or Filter()
    only.select(corpus, [])  # This reports a broken file or filter before the page opens.
    # A `Corpus` belongs to one thread, so the server and each download get their own.
    server_corpus = Corpus(corpus.root)

    def change_clips(decisions: Sequence[Decision]) -> None:
        apply_changes_by_id(
            server_corpus, {decision.id: _as_change(decision) for decision in decisions}
        )

    def refetch_in_background(before: Clip, after: Clip) -> None:
        arguments = (Corpus(corpus.root), before, after)
        threading.Thread(target=_refetch, args=arguments, daemon=True).start()

    session = ReviewSession(
        corpus=server_corpus,
        reviewer=_reviewer_name(corpus, reviewer),
        only=only,
        is_second_pass=second,
        change_clips=change_clips,
        refetch=refetch_in_background,
    )
    serve(session, port, announce)


def _reviewer_name(corpus: Corpus, given: str | None) -> str:
    """Return the given name, or else git's `user.name`, or else the login name."""
    name = given
    if not name:
        git_output = git(corpus.root, "config", "user.name") or b""
        name = git_output.decode(errors="replace")
    return one_line(name) or getpass.getuser()


def _as_change(decision: Decision) -> Change:
    span = None
    if decision.start is not None and decision.end is not None:
        span = (decision.start, decision.end)
    return Change(
        labels=decision.labels,
        status=decision.status,
        span=span,
        reviewer=decision.reviewer,
        version=decision.version,
    )


def _refetch(corpus: Corpus, before: Clip, after: Clip) -> None:
    """Get a retimed clip's file: cut it from the old file if that covers it, or else fetch it."""
    if not cut_trimmed_clip(corpus.root, before, after):
        fetch(corpus, FetchOptions(ids=[after.id], search=False))
