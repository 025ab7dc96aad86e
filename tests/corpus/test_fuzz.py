"""Our parsers give a value or one of our errors, whatever they are fed."""

import contextlib
import json
import os
import re
import shutil

import pytest
from hypothesis import given, settings, strategies as st

from vidi_tools import api
from vidi_tools.corpus.store.tables import format_table, parse_table
from vidi_tools.errors import InvalidError
from vidi_tools.records import cells
from vidi_tools.records.ledgers import Known
from vidi_tools.records.tables import TABLES
from vidi_tools.records.times import format_time, parse_time
from vidi_tools.records.videos import parse_video

many = settings(max_examples=5000 if os.environ.get("VIDI_THOROUGH") else 150)
WORDS = [
    *re.split(" ", "0 1 5 59 1e+30 1e-07 -1 nan inf 1:02 . , : ; h m s ٣ ² \x00 \ud800 \n \t"),
    *re.split(" ", "aaaaaaaaaaa https:// youtu.be/ local: a.jpg a.mp4 fog none train tr knee"),
    *"'=\"#/\\[]?@%~ ",
    "9" * 400,
]
texts = st.lists(st.sampled_from(WORDS), max_size=4).map("".join) | st.text(max_size=8)
values = st.recursive(
    texts | st.none() | st.floats() | st.integers() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
BOX = {"name": "rect", "x": 1, "y": 1, "width": 2, "height": 2}
DOCUMENTS = [
    [
        {
            "video": "aaaaaaaaaaa",
            "start": 1,
            "end": 5,
            "labels": ["fog"],
            "lang": "tr",
            "split": "val",
        }
    ],
    {
        "database": {
            "aaaaaaaaaaa": {"subset": "train", "annotations": [{"segment": [1, 5], "label": "fog"}]}
        }
    },
    {"a.jpg": {"url": "https://example.org/a.jpg", "incidents": {"fog": 1}, "places": {}}},
    {
        "a": {
            "filename": "a.jpg",
            "regions": [{"shape_attributes": BOX, "region_attributes": {"d": "hip"}}],
        }
    },
    {
        "file": {"1": {"fname": "a.mp4"}},
        "view": {"1": {"fid_list": ["1"]}},
        "attribute": {"1": {"type": 2, "options": {"0": "fog"}}},
        "metadata": {"1_a": {"vid": "1", "z": [1, 5], "xy": [], "av": {"1": "0"}}},
    },
    [
        {
            "data": {"video": "a.mp4"},
            "annotations": [
                {
                    "result": [
                        {"value": {"ranges": [{"start": 1, "end": 50}], "timelinelabels": ["fog"]}}
                    ]
                }
            ],
        }
    ],
]


@many
@given(texts)
def test_a_cell_that_is_read_reads_the_same_once_written(text):
    with contextlib.suppress(InvalidError):
        assert parse_time(format_time(seconds := parse_time(text))) == seconds
    for parse in parse_video, cells.parse_id, cells.parse_event, cells.parse_day, cells.parse_unit:
        with contextlib.suppress(InvalidError):
            assert parse(value := parse(text)) == value


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return api.init(tmp_path_factory.mktemp("fuzz"))


SOUND = {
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


@many
@given(st.sampled_from([model for model in TABLES if model is not Known]), st.data())
def test_a_table_that_is_read_reads_the_same_once_written(corpus, model, data):
    changed = SOUND | data.draw(
        st.dictionaries(st.sampled_from(model.columns()), texts, max_size=2)
    )
    lines = model.columns(), [changed.get(column, "") for column in model.columns()]
    typed = "\n".join(map(",".join, lines)).encode(errors="replace")
    first = parse_table(model, typed, "a.csv", corpus.taxonomy)
    again = parse_table(
        model, format_table(model, first.rows, first.heading), "a.csv", corpus.taxonomy
    )
    assert not again.faults and [row.key for row in again.rows] == [row.key for row in first.rows]


def mutate(document, data):
    if not isinstance(document, dict | list) or not document or not data.draw(st.integers(0, 5)):
        return data.draw(values)
    copy = document.copy()
    key = data.draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[key] = mutate(copy[key], data)
    return copy


def import_leaves_a_sound_corpus(corpus, content):
    (path := corpus.root / "fuzzed").write_bytes(content)
    for each in corpus.root.glob("annotations/**/*.csv"):
        each.unlink()
    shutil.rmtree(corpus.root / "annotations/splits", ignore_errors=True)
    api.import_files(corpus, [path], fps=25)
    assert [each for each in api.check(corpus).findings if each.level == "error"] == []


@settings(many, max_examples=many.max_examples // 2)
@given(st.sampled_from(DOCUMENTS), st.data())
def test_a_damaged_document_imports_soundly_or_not_at_all(corpus, document, data):
    import_leaves_a_sound_corpus(corpus, json.dumps(mutate(document, data)).encode())


@settings(many, max_examples=many.max_examples // 2)
@given(st.integers(0, 6), texts, st.binary(max_size=3))
def test_a_damaged_sheet_imports_soundly_or_not_at_all(corpus, column, text, tail):
    row = ["aaaaaaaaaaa", "1", "5", "fog", "tr", "accepted", "val"]
    row[column] = text
    sheet = "video,start,end,labels,lang,status,split\n" + ",".join(row)
    import_leaves_a_sound_corpus(corpus, sheet.encode(errors="replace") + tail)


def test_a_file_with_no_name_is_refused(corpus):
    import_leaves_a_sound_corpus(
        corpus, json.dumps({"a": DOCUMENTS[3]["a"] | {"filename": " "}}).encode()
    )
    assert not corpus.clips()
