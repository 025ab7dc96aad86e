"""A `Filter` takes its values in any usual form, and refuses those that could match nothing."""

import pytest

from tests.conftest import new_corpus, rows
from vidi_tools import api


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """A split corpus with accepted clips in two languages, and one proposed clip."""
    vidi = new_corpus(tmp_path_factory.mktemp("filters") / "corpus")
    vidi.load(*rows(20), "aaaaaaaaaaa,1,5,,")
    vidi("split")
    return api.Corpus.open(vidi.root)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("labels", "fog"),
        ("langs", "tr"),
        ("statuses", "accepted"),
        ("splits", "train"),
        ("videos", "video000003"),
    ],
)
def test_a_plain_string_is_one_value(corpus, field, value):
    clips = api.list_clips(corpus, api.Filter(**{field: value}))
    assert clips == api.list_clips(corpus, api.Filter(**{field: [value]}))
    assert 0 < len(clips) < len(corpus.clips())


def test_a_plain_string_is_one_id(corpus):
    clip = corpus.clips()[0]
    assert api.Filter().select(corpus, clip.id) == [clip]


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("labels", "On Fire"),
        ("langs", "TR"),
        ("statuses", "Proposed"),
        ("splits", "TRAIN"),
        ("splits", "None"),
    ],
)
def test_letter_case_makes_no_difference(corpus, field, value):
    clips = api.Filter(**{field: [value]}).select(corpus)
    assert clips and clips == api.Filter(**{field: [value.lower()]}).select(corpus)


@pytest.mark.parametrize(
    ("field", "value", "advice"),
    [
        ("statuses", "acepted", "Use one of: proposed, accepted, rejected"),
        ("statuses", "", "Use one of: proposed, accepted, rejected"),
        ("labels", "floded", "Did you mean 'flooded'"),
        ("labels", "zzz", "Use one of: .*fog.*, none"),
        ("splits", "tset", "Use train, val, test, fold1 or none"),
        ("langs", "Turkish", "Use a code such as tr"),
    ],
)
def test_an_unknown_value_is_refused_with_advice(corpus, field, value, advice):
    with pytest.raises(api.UsageError, match=f"'{value}'.*{advice}"):
        api.list_clips(corpus, api.Filter(**{field: [value]}))


def test_an_unknown_label_does_not_list_a_large_taxonomy(tmp_path):
    corpus = api.init(tmp_path, empty=True)
    classes = "".join(f"[classes.kind{number}]\n" for number in range(60))
    (tmp_path / "annotations/taxonomy.toml").write_text(classes)
    with pytest.raises(api.UsageError, match="one of the 60 classes"):
        api.Filter(labels="zzz").select(corpus)
