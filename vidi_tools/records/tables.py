"""The row type of each kind of CSV file under annotations/."""

from vidi_tools.records.audits import Audit
from vidi_tools.records.boxes import Box
from vidi_tools.records.clips import Clip
from vidi_tools.records.ledgers import Imported, Known
from vidi_tools.records.pairs import Pair
from vidi_tools.records.patches import Patch
from vidi_tools.records.reviews import Review
from vidi_tools.records.row import Row
from vidi_tools.records.sources import Source
from vidi_tools.records.splits import FrozenClip, Placement
from vidi_tools.records.withdrawals import Withdrawal

TABLES: tuple[type[Row], ...] = (
    Clip,
    Source,
    Placement,
    FrozenClip,
    Pair,
    Imported,
    Known,
    Patch,
    Review,
    Audit,
    Box,
    Withdrawal,
)
