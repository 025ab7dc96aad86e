"""The LSTM on titles, and the words that it reads."""

import pytest

from vidi_tools import api
from vidi_tools.bench.features.words import build_vocabulary, split_words
from vidi_tools.records.sources import Source


def set_titles(vidi, title_of):
    corpus = api.Corpus.open(vidi.root)
    with corpus.edit() as edit:
        for number, clip in enumerate(corpus.clips()):
            edit.put(Source(video=clip.video, title=title_of(number, clip.labels[0])))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("FLOOD!!! Water, knee-deep (2019)", ["flood", "water", "knee", "deep", "2019"]),
        ("Sel BASKINI", ["sel", "baskini"]),
        ("最新洪水，4K", ["最", "新", "洪", "水", "4k"]),
        ("दिल्ली में पानी।", ["दिल्ली", "में", "पानी"]),
        ("?! 🌊", []),
    ],
)
def test_words_lose_their_case_and_punctuation(text, words):
    assert split_words(text) == words


def test_the_clips_of_one_video_do_not_make_its_words_common():
    assert build_vocabulary(["fire"] * 3 + ["a flood", "flood, flood"]) == ["flood", "a", "fire"]


def test_the_lstm_learns_from_the_order_of_words_and_is_stored_whole(colours, bench):
    """All titles have the same words, so a bag of words could only guess."""
    titles = {"fog": "fog 水 огонь", "flooded": "水, огонь, FOG", "wildfire": "Огонь! fog 水"}
    set_titles(colours, lambda number, label: f"{number} {titles[label]}")
    result = bench(colours, "text-lstm", "--epochs", 4)
    assert result["top1"] == 100
    assert colours.json("bench", "eval", result["run"], "--json")[0]["top1"] == 100
    refusal = colours("predict", result["run"], colours.clips()[0]["file"], code=1)
    assert "reads titles" in refusal.stderr

    set_titles(colours, lambda number, label: f"{number} fog 水 огонь")
    assert bench(colours, "text-lstm", "--epochs", 4)["top1"] < 60


def test_titles_that_teach_nothing_are_refused(colours):
    assert "no training video has a title" in colours("bench", "text-lstm", code=1).stderr
    set_titles(colours, lambda number, label: "?! 🌊")
    assert "no training title has a word" in colours("bench", "text-lstm", code=1).stderr
