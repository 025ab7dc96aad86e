"""A table reads the same after it has been written, whatever its cells hold."""

import pytest
from hypothesis import given, strategies as st

from tests.records.fuzzing import FUZZ_SETTINGS, cell_texts
from vidi_tools import api
from vidi_tools.corpus.store.tables import FileHeading, format_table, parse_table
from vidi_tools.records.cells import one_line
from vidi_tools.records.ledgers import Known
from vidi_tools.records.sources import Source
from vidi_tools.records.tables import TABLES
from vidi_tools.records.taxonomy import Taxonomy

VALID_CELLS = {
    **dict.fromkeys(["id", "a", "b", "unit", "event"], "c1"),
    **dict.fromkeys(["start", "x", "y", "width", "height"], "1"),
    **{
        "video": "aaaaaaaaaaa",
        "end": "5",
        "part": "val",
        "depth": "hip",
        "crs": "EPSG:32632",
        "date": "2022-03-01",
    },
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return api.init(tmp_path_factory.mktemp("fuzz"))


@FUZZ_SETTINGS
@given(st.sampled_from([model for model in TABLES if model is not Known]), st.data())
def test_a_table_that_is_read_reads_the_same_once_written(corpus, model, data):
    changed = VALID_CELLS | data.draw(
        st.dictionaries(st.sampled_from(model.columns()), cell_texts, max_size=2)
    )
    lines = model.columns(), [changed.get(column, "") for column in model.columns()]
    typed = "\n".join(map(",".join, lines)).encode(errors="replace")
    first = parse_table(model, typed, "a.csv", corpus.taxonomy)
    again = parse_table(
        model, format_table(model, first.rows, first.heading), "a.csv", corpus.taxonomy
    )
    assert not again.faults and [row.key for row in again.rows] == [row.key for row in first.rows]


@given(st.lists(st.text().map(one_line), min_size=1, max_size=4))
def test_any_title_reads_back_the_same_and_is_never_a_formula(titles):
    rows = [Source(video=f"https://youtu.be/video{n:06}", title=t) for n, t in enumerate(titles)]
    parsed = parse_table(
        Source, format_table(Source, rows, FileHeading()), "sources.csv", Taxonomy()
    )
    assert [row.title for row in parsed.rows] == titles
    assert not any(row.cell("title").startswith(tuple("=+-@")) for row in rows)
