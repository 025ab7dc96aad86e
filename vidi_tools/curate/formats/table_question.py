"""Word the question about a table that could be misread."""

import re
import shlex
from collections.abc import Sequence

from vidi_tools.curate.formats.column_names import columns_named_for
from vidi_tools.curate.formats.entry import TIME_UNITS, Entry, ReadItem, ReadOptions
from vidi_tools.curate.formats.table import FOLDER, ROLES, Layout, Table
from vidi_tools.curate.formats.table_layout import FOLDER_NAME
from vidi_tools.curate.formats.table_times import unit_of
from vidi_tools.curate.resolving import label_names
from vidi_tools.errors import InvalidError
from vidi_tools.records.cells import one_line
from vidi_tools.records.times import format_time, parse_time

_ROWS_SHOWN = 3
_MAX_CELL_CHARACTERS = 48
_PLAIN_NAME = re.compile(r"[^,=+]*[^\d,=+][^,=+]*")  # one that `--columns` cannot mistake


class Question(InvalidError):
    """A table was not imported, because it could be misread."""

    def __init__(self, message: str, table: Table, *, may_be_file_list: bool) -> None:
        super().__init__("question", message, table.sheet.name, table.sheet.header_line)
        self.may_be_file_list = may_be_file_list  # It has neither a known header nor times.


def question_error(
    table: Table,
    doubts: Sequence[str],
    guess: Layout,
    items: Sequence[ReadItem],
    options: ReadOptions,
) -> Question:
    """Return the error that asks whether a guessed layout, which gives `items`, is right."""
    entries = [item for item in items if isinstance(item, Entry)]
    shown = [item for item in items if isinstance(item, Entry | InvalidError)][:_ROWS_SHOWN]
    lines = [
        f"nothing was imported from this table. {' '.join(doubts)}",
        f"Its columns, with the first row: {_describe_columns(table)}",
        "vidi would read the first rows as:",
        *(f"    {_describe_item(item, options)}" for item in shown),
        "If that is right, run the command below. If not, correct its options; "
        "keep=COLUMN leaves a column unread.",
        f"    {shlex.join(_command(table, guess, entries, options))}",
    ]
    may_be_file_list = not columns_named_for("video", table.header) and not guess.of("start")
    return Question("\n".join(lines), table, may_be_file_list=may_be_file_list)


def _describe_columns(table: Table) -> str:
    first_row = table.sample[0] if table.sample else []
    return ", ".join(
        f"{_short(_column_name(table, index))}={_short(cell)!r}"
        for index, cell in enumerate(first_row[: len(table.header)])
    )


def _short(text: str) -> str:
    """Return the start of a cell on one line, without the password or the signature of a link."""
    return one_line(re.sub(r"(?<=://)[^/]*@|\?(?!v=)\S+|&\S+=\S*", "", text[:500]))[
        :_MAX_CELL_CHARACTERS
    ]


def _describe_item(item: Entry | InvalidError, options: ReadOptions) -> str:
    if isinstance(item, InvalidError):
        return f"refused: {item.message}"
    try:
        start = format_time(parse_time(item.start))
        end = format_time(parse_time(item.end))
    except InvalidError as error:
        return f"refused: {error.message}"
    span = f"{start} to {end} s" if start or end else "whole"
    labels = ";".join([*label_names(options.taxonomy, item.labels), *options.labels])
    cells = [item.video.removeprefix("./"), span, labels or "(no label)", item.split]
    return "  ".join(map(_short, cells)).rstrip()


def _command(
    table: Table, guess: Layout, entries: Sequence[Entry], options: ReadOptions
) -> list[str]:
    """Return the words of the command that reads a table with the guessed layout."""
    columns = [
        f"{role}={'+'.join(_column_name(table, index) for index in guess.of(role))}"
        for role in ROLES
        if guess.of(role)
    ]
    path = f"./{table.path}" if table.path.startswith("-") else table.path
    words = ["vidi", "import", path, "--columns", ",".join(columns)]
    units = {unit_of(table, guess, index) for index in guess.of("start", "end", "duration")}
    if len(units) == 1 and units <= set(TIME_UNITS):
        words += ["--times", *units]
    if guess.fps:
        words += ["--fps", f"{guess.fps:.10g}"]
    if guess.length:
        words += ["--length", format_time(guess.length)]
    for label in options.labels:
        words += ["--label", label]
    if options.encoding:
        words += ["--encoding", options.encoding]
    taxonomy = options.taxonomy
    cells = {options.labels, *(entry.labels for entry in entries)}
    labels = (label for cell in cells for label in label_names(taxonomy, cell))
    if options.add_labels or not all(map(taxonomy.find, labels)):
        words.append("--add-labels")
    return words


def _column_name(table: Table, index: int) -> str:
    """Return what `--columns` calls a column: its name or, if that will not do, its position."""
    if index == FOLDER:
        return FOLDER_NAME
    name = table.header[index]
    is_usable = name.isprintable() and _PLAIN_NAME.fullmatch(name) and table.header.count(name) == 1
    return name if table.has_header and is_usable else str(index + 1)
