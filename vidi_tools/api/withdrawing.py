"""`vidi withdraw` and `vidi prune`, which delete files while they hold the fetch stage's lock."""

from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.errors import UsageError, VidiError
from vidi_tools.fetch.scratch import locked_scratch_folder
from vidi_tools.jobs import Progress
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.network import Client, Network
from vidi_tools.sources.playlists import is_channel_link, read_channel
from vidi_tools.withdraw.annotations import Removal, remove_rows
from vidi_tools.withdraw.pruning import PrunePlan, carry_out
from vidi_tools.withdraw.stage import WithdrawResult, delete_withdrawn
from vidi_tools.withdraw.targets import Target, TargetFinder


def withdraw(
    corpus: Corpus,
    video: str | Path,
    reason: str,
    *,
    channel: bool = False,
    force: bool = False,
    dry_run: bool = False,
    network: Network | None = None,
    progress: Progress | None = None,
) -> WithdrawResult:
    """Delete a source's clips and all that was derived from them, and keep it out for good.

    `video` is an id, a link, a local file or its name, or a channel's link. With `channel` it is a
    channel's name, or any video of that channel. One that the corpus lacks is a `UsageError`,
    unless `force` is set. With `dry_run` the result is the same, and nothing is changed.
    """
    if not reason.strip():
        raise UsageError("a withdrawal needs a reason. Give one that names nobody.")
    progress = progress or Progress()
    finder = TargetFinder(corpus, force=force)
    text = str(video)
    if is_channel_link(text):
        with Client(corpus.root, network or Network(), progress) as client:
            target = _look_up_channel(client, finder, text)
    else:
        target = finder.channel(text) if channel else finder.video(text)
    removal = remove_rows(corpus, target, reason, dry_run=dry_run)
    return _delete(corpus, removal, progress, dry_run=dry_run)


def finish_withdrawals(
    corpus: Corpus, *, dry_run: bool = False, progress: Progress | None = None
) -> WithdrawResult:
    """Delete what this machine still has of any withdrawn source, as each `fetch` does."""
    if not corpus.withdrawals:
        raise UsageError("nothing has been withdrawn from this corpus. Name a video to withdraw.")
    removal = remove_rows(corpus, dry_run=dry_run)
    return _delete(corpus, removal, progress or Progress(), dry_run=dry_run)


def prune(corpus: Corpus, plan: PrunePlan, progress: Progress | None = None) -> PrunePlan:
    """Delete what a result of `plan_prune` shows, and return what was deleted.

    A file that a clip has come to need since the plan was made stays.
    """
    with locked_scratch_folder(corpus.root, progress or Progress()):
        return carry_out(corpus, plan)


def _look_up_channel(client: Client, finder: TargetFinder, link: str) -> Target:
    try:
        return finder.listed_channel(read_channel(client, link))
    except SourceError as error:
        raise VidiError(
            f"the channel could not be looked up, so nothing was withdrawn: {error}\n"
            "Give --channel with its name, or with one of its videos."
        ) from None


def _delete(
    corpus: Corpus, removal: Removal, progress: Progress, *, dry_run: bool
) -> WithdrawResult:
    if dry_run:
        return delete_withdrawn(corpus, removal, dry_run=True)
    with locked_scratch_folder(corpus.root, progress):
        return delete_withdrawn(corpus, removal)
