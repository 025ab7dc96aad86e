"""An import of a damaged file leaves a corpus without errors, whatever the damage."""

import json
import shutil

import pytest
from hypothesis import given, settings, strategies as st

from tests.records.fuzzing import FUZZ_SETTINGS, cell_texts
from vidi_tools import api

json_values = st.recursive(
    cell_texts | st.none() | st.floats() | st.integers() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(cell_texts, inner, max_size=2),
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


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return api.init(tmp_path_factory.mktemp("fuzz"))


def damage_one_value(document, data):
    if not isinstance(document, dict | list) or not document or not data.draw(st.integers(0, 5)):
        return data.draw(json_values)
    copy = document.copy()
    key = data.draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    copy[key] = damage_one_value(copy[key], data)
    return copy


def assert_import_leaves_no_errors(corpus, content):
    (path := corpus.root / "fuzzed").write_bytes(content)
    for each in corpus.root.glob("annotations/**/*.csv"):
        each.unlink()
    shutil.rmtree(corpus.root / "annotations/splits", ignore_errors=True)
    api.import_files(corpus, [path], fps=25, times="seconds")
    assert [each for each in api.check(corpus).findings if each.level == "error"] == []


@settings(FUZZ_SETTINGS, max_examples=FUZZ_SETTINGS.max_examples // 2)
@given(st.sampled_from(DOCUMENTS), st.data())
def test_a_damaged_document_imports_soundly_or_not_at_all(corpus, document, data):
    assert_import_leaves_no_errors(corpus, json.dumps(damage_one_value(document, data)).encode())


@settings(FUZZ_SETTINGS, max_examples=FUZZ_SETTINGS.max_examples // 2)
@given(st.integers(0, 6), cell_texts, st.binary(max_size=3))
def test_a_damaged_sheet_imports_soundly_or_not_at_all(corpus, column, text, tail):
    row = ["aaaaaaaaaaa", "1", "5", "fog", "tr", "accepted", "val"]
    row[column] = text
    sheet = "video,start,end,labels,lang,status,split\n" + ",".join(row)
    assert_import_leaves_no_errors(corpus, sheet.encode(errors="replace") + tail)


def test_a_file_with_no_name_is_refused(corpus):
    assert_import_leaves_no_errors(
        corpus, json.dumps({"a": DOCUMENTS[3]["a"] | {"filename": " "}}).encode()
    )
    assert not corpus.clips()
