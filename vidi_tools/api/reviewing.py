"""Compose `review`: the page, with `label` to store its decisions and `fetch` for retimed clips."""

import getpass
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from vidi_tools import extras
from vidi_tools.api.fetching import FetchOptions, fetch
from vidi_tools.corpus import Corpus, Edit
from vidi_tools.corpus.local.clip_files import fetch_failures, files_on_disk
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.corpus.store.git import git
from vidi_tools.curate.labelling import Change, apply_changes
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.fetch.retiming import RetimedFiles
from vidi_tools.records.cells import one_line
from vidi_tools.records.clips import Clip
from vidi_tools.review.session import ReviewSession


def review(
    corpus: Corpus,
    announce: Callable[[str], None] = print,
    only: Filter | None = None,
    reviewer: str | None = None,
    second: bool = False,
    port: int = 0,
    run: Path | str | None = None,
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
        run: A finished run of `bench`, whose mistakes are shown first, with what it predicted.
    """
    extras.require("review", "`vidi review`")
    from vidi_tools.review.server import ReviewServer

    with open_session(corpus, only, reviewer, second, run) as session:
        ReviewServer(session, port).run(announce)


@contextmanager
def open_session(
    corpus: Corpus,
    only: Filter | None = None,
    reviewer: str | None = None,
    second: bool = False,
    run: Path | str | None = None,
) -> Iterator[ReviewSession]:
    """Yield the session behind the page. When the block ends, its trimmed clips have been cut."""
    only = only or Filter()
    only.select(corpus, [])  # This reports a broken file or filter before the page opens.
    mistakes = None
    if run is not None:
        if second:
            raise UsageError(
                "a second pass is blind, so it shows no run. Leave out one of the two."
            )
        from vidi_tools.bench.evaluation.mistakes import run_mistakes

        mistakes = run_mistakes(corpus, run)
    with closing(RetimedFiles(corpus.root, _download)) as files:
        yield ReviewSession(
            corpus,
            reviewer=_reviewer_name(corpus, reviewer),
            only=only,
            is_second_pass=second,
            write_clips=_write_clips,
            make_file=files.make,
            mistakes=mistakes,
        )


def _reviewer_name(corpus: Corpus, given: str | None) -> str:
    """Return the given name, or else git's `user.name`, or else the login name."""
    name = given
    if not name:
        git_output = git(corpus.root, "config", "user.name") or b""
        name = git_output.decode(errors="replace")
    return one_line(name) or getpass.getuser()


def _write_clips(corpus: Corpus, edit: Edit, clips: Sequence[tuple[Clip, Clip]]) -> None:
    apply_changes(corpus, edit, [(before, _change_to(after)) for before, after in clips])


def _change_to(clip: Clip) -> Change:
    span = None
    if clip.start is not None and clip.end is not None:
        span = (clip.start, clip.end)
    return Change(labels=clip.labels, status=clip.status, span=span, reviewer=clip.reviewer)


def _download(corpus: Corpus, clip: Clip) -> None:
    """Fetch a clip's file, or raise an error that says why it could not be had."""
    result = fetch(corpus, FetchOptions(ids=[clip.id], search=False))
    if not files_on_disk(corpus, [clip]):
        reason = result.stopped_by or fetch_failures(corpus, [clip]).get(clip.id, "unknown")
        raise VidiError(f"The wider span could not be fetched: {reason}")
