"""List the clips of a corpus as a pandas DataFrame."""

from dataclasses import fields
from operator import attrgetter
from typing import TYPE_CHECKING

from vidi_tools import extras
from vidi_tools.corpus import Corpus
from vidi_tools.corpus.query.filters import Filter
from vidi_tools.corpus.query.listing import ListedClip, list_clips

if TYPE_CHECKING:
    import pandas


def dataframe(corpus: Corpus, only: Filter | None = None) -> pandas.DataFrame:
    """Return a table of the clips that match `only`, or of all clips. It needs the pandas extra.

    Each clip is a row, and the columns are the fields of `vidi list --json`.
    """
    extras.require("pandas", "A DataFrame")
    import pandas

    columns = [field.name for field in fields(ListedClip)]
    # Given the dataclasses themselves, pandas would deep-copy each one, which is slow.
    as_tuple = attrgetter(*columns)
    rows = [as_tuple(clip) for clip in list_clips(corpus, only)]
    return pandas.DataFrame(rows, columns=columns)
