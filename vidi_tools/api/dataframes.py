"""The corpus as a pandas DataFrame."""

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
    """One row a clip, with the fields of `vidi list --json`."""
    extras.require("pandas", "A DataFrame")
    import pandas

    columns = [field.name for field in fields(ListedClip)]
    return pandas.DataFrame(map(attrgetter(*columns), list_clips(corpus, only)), columns=columns)
