"""Suggestions are stored by media key, and compared with a clip's labels."""

from vidi_tools import api
from vidi_tools.corpus.local.suggestions import Suggestion, store_suggestions, stored_suggestions

SUGGESTION = Suggestion("toy", {"fog": 0.6, "flooded": 0.4})


def test_a_plain_string_is_one_label():
    assert SUGGESTION.doubt("fog") == SUGGESTION.doubt(["fog"]) == ("incomplete", "flooded", 0.1)


def test_a_plain_string_is_one_media_key(tmp_path):
    corpus = api.init(tmp_path)
    store_suggestions(corpus, {"first": SUGGESTION, "second": SUGGESTION})
    assert stored_suggestions(corpus, "first") == {"first": SUGGESTION}
