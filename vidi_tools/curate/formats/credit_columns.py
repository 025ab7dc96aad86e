"""Find the columns of a table that give each source's author, link and licence."""

from collections.abc import Sequence

from vidi_tools.curate.formats.column_names import columns_named_for
from vidi_tools.curate.formats.table import Layout, Table, is_most
from vidi_tools.records.sources import Credit


class CreditReader:
    """A reader of the credit in each row of one table.

    It looks for its columns only once the layout is settled, so that a column such as `source_url`
    is still asked about as a possible group.

    Attributes:
        columns: The index of the column for each field of `Credit` that the table has.
    """

    def __init__(self, table: Table, layout: Layout) -> None:
        self.columns: dict[str, int] = {}
        for role in Credit._fields:
            if indexes := layout.of(role) or _named_columns(table, layout, role):
                self.columns[role] = indexes[0]

    def credit(self, row: Sequence[str]) -> Credit:
        return Credit(**{role: row[index] for role, index in self.columns.items()})


def _named_columns(table: Table, layout: Layout, role: str) -> list[int]:
    """Return the columns whose names and cells fit a role, the surest first."""
    candidates = [*layout.unused(table), *layout.of("group")]
    named = [index for index in columns_named_for(role, table.header) if index in candidates]
    if role != "link":
        return named
    return [index for index in named if is_most(map(_is_link, table.sample_cells(index)))]


def _is_link(cell: str) -> bool:
    return cell.lower().startswith(("http://", "https://", "www."))
