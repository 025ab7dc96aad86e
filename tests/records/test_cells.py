"""A cell parser gives a value or an `InvalidError`, whatever it is fed."""

import contextlib

from hypothesis import given

from tests.records.fuzzing import FUZZ_SETTINGS, cell_texts
from vidi_tools.errors import InvalidError
from vidi_tools.records import cells
from vidi_tools.records.times import format_time, parse_time
from vidi_tools.records.videos import parse_video


@FUZZ_SETTINGS
@given(cell_texts)
def test_a_cell_that_is_read_reads_the_same_once_written(text):
    with contextlib.suppress(InvalidError):
        assert parse_time(format_time(seconds := parse_time(text))) == seconds
    for parse in parse_video, cells.parse_id, cells.parse_event, cells.parse_day, cells.parse_unit:
        with contextlib.suppress(InvalidError):
            assert parse(value := parse(text)) == value
