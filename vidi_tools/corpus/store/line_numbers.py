"""Work out the line that a row of vidi.db is on, after single lines were inserted into its file.

To renumber half a million later rows would take longer than all the rest of an insertion. So a row
keeps the number that it had when its file was loaded, and the inserted lines are listed apart. An
inserted row is stored with a negative stand-in for its number.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple


class Insertion(NamedTuple):
    """A line that was inserted into a file after the file was loaded."""

    file: str
    stand_in: int  # what the row has in place of a line number
    line: int  # where the row is now


class LineNumbers:
    """A mapping from the stored line numbers of a table's rows to their present ones."""

    def __init__(self, insertions: Iterable[Insertion]) -> None:
        self._line_of_stand_in: dict[int, int] = {}
        # For each inserted line of a file, the stored number of the next line that was loaded.
        self._inserted_before: dict[str, list[int]] = defaultdict(list)
        for insertion in sorted(insertions, key=lambda insertion: insertion.line):
            self._line_of_stand_in[insertion.stand_in] = insertion.line
            earlier = self._inserted_before[insertion.file]
            earlier.append(insertion.line - len(earlier))

    def current(self, file: str, stored_line: int) -> int:
        """Return the line of `file` that the row with this stored number is on now."""
        if stored_line < 0:
            return self._line_of_stand_in[stored_line]
        return stored_line + bisect_right(self._inserted_before[file], stored_line)
