"""`vidi dedup`: compare the new clips with all others, and report the pairs as they then stand."""

from dataclasses import dataclass
from typing import Literal

from vidi_tools import extras
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.splits.groups import disagreeing_copies, find_groups, giant_groups
from vidi_tools.dedup.inventory import PLAIN, Inventory
from vidi_tools.errors import VidiError
from vidi_tools.jobs import Progress
from vidi_tools.records.clips import Clip
from vidi_tools.records.pairs import Pair

DEFAULT_WEIGHTS = "facebook/dinov2-small"


@dataclass(frozen=True)
class DedupResult:
    """What one run of `dedup` did, and the pairs of the corpus after it."""

    pairs: list[Pair]  # all but those that were denied
    method: str  # the model's name, or "plain"
    compared: int  # the number of clips that were new
    found: int  # the number of pairs that are new
    not_fetched: int  # the number of clips that are not on disk
    unreadable: list[str]  # the ids of the clips whose files cannot be decoded
    disagreeing: list[Pair]  # copies with different labels
    giant_groups: dict[str, tuple[int, int]]  # the videos and clips of each very large group


def dedup(
    corpus: Corpus,
    *,
    plain: bool = False,
    weights: str | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> DedupResult:
    """Compare each new clip on disk with the clips of all other sources, and store the pairs.

    With the `models` extra, DINOv2 helps to find candidates, unless `plain` is set. `weights` names
    another DINOv2, on the Hugging Face Hub or in a folder.
    """
    if weights:
        extras.require("models", "--weights")
    uses_model = not plain and extras.is_installed("models")
    method = (weights or DEFAULT_WEIGHTS) if uses_model else PLAIN
    inventory = Inventory.take(corpus)
    keys_before = {pair.key for pair in corpus.rows(Pair)}
    compared = 0
    unreadable: list[str] = []
    if inventory.new_clips(method):
        from vidi_tools.dedup.comparing import compare

        compared, unreadable = compare(corpus, inventory, method, device, progress or Progress())
    pairs = corpus.rows(Pair)
    all_clips = inventory.all_clips
    return DedupResult(
        pairs=[pair for pair in pairs if pair.verdict != "denied"],
        method=method,
        compared=compared,
        found=sum(pair.key not in keys_before for pair in pairs),
        not_fetched=inventory.not_fetched,
        unreadable=unreadable,
        disagreeing=disagreeing_copies({clip.id: clip for clip in all_clips}, pairs),
        giant_groups=giant_groups(all_clips, find_groups(all_clips, pairs)),
    )


def compare_new_clips(corpus: Corpus, progress: Progress) -> None:
    """Bring the pairs up to date before a split is made or used.

    This goes on with the method that the other clips were compared by, or else starts with the
    default model. If that model is not on this machine it uses none, so it never needs the network.
    A damaged file stays uncompared.
    """
    inventory = Inventory.take(corpus)
    if not inventory.new_clips(PLAIN):
        return
    from vidi_tools.dedup.comparing import compare

    compare(corpus, inventory, available_method(inventory, DEFAULT_WEIGHTS), None, progress)


def available_method(inventory: Inventory, default: str) -> str:
    """Return the corpus's usual method, or else `default`; or `PLAIN` if its model is not here."""
    method = inventory.state.usual_method or default
    if method != PLAIN and not (extras.is_installed("models") and _is_at_hand(method)):
        return PLAIN
    return method


def judge_pair(corpus: Corpus, a: str, b: str, verdict: Literal["confirmed", "denied", ""]) -> None:
    """Record a person's verdict on two clips, given by id, even if they were not found as a pair.

    An empty verdict takes an earlier one back.
    """
    with corpus.edit() as edit:
        if len(edit.where(Clip, "key", [a, b])) != 2:
            raise VidiError("give the ids of two clips. `vidi dedup` and `vidi list` show them.")
        pair = Pair(a=a, b=b)
        pair = edit.table(Pair).get(pair.key, pair)
        edit.put(pair.replace(verdict=verdict))


def _is_at_hand(weights: str) -> bool:
    from vidi_tools.models.hub import find_local_weights

    return find_local_weights(weights) is not None
