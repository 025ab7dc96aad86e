"""The order of the proposals, and how verdicts change it."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from tests.review.queues.pictures import look
from vidi_tools import api
from vidi_tools.records.clips import Clip
from vidi_tools.review.learner import Learner

SURE = {"flooded": 0.98, "none": 0.02}
UNSURE = {"flooded": 0.55, "none": 0.45}


def test_unsure_clips_come_first_and_follow_a_new_run_of_suggest(pictures):
    pictures.add("a", SURE)
    pictures.add("b", UNSURE)
    assert pictures.queue() == ["b", "a"]
    pictures.add("a", UNSURE)
    pictures.add("b", SURE)
    assert pictures.queue() == ["a", "b"]


@pytest.mark.parametrize("status", ["accepted", "rejected"])
def test_without_suggestions_thin_classes_come_first(pictures, status):
    for name, label in {"a": "fog", "b": "fog", "c": "tornado", "d": "tornado"}.items():
        pictures.add(name, labels=[label])
    assert pictures.queue() == ["a", "c", "b", "d"]
    for name in "xyz":
        pictures.add(name, labels=["fog"], status=status)
    assert pictures.queue() == ["c", "d", "a", "b"]


def test_near_copies_are_never_in_a_row(pictures):
    for scene, letter in enumerate("abc"):
        for variant in range(3):
            pictures.add(f"{letter}{variant}", UNSURE, look(scene, variant))
    scenes = [name[0] for name in pictures.queue()]
    assert sorted(scenes[:3]) == ["a", "b", "c"]
    assert all(first != second for first, second in pairwise(scenes))


def test_without_embeddings_the_sources_take_turns(tmp_path):
    videos = ["https://example.org/a.mp4", "https://example.org/b.mp4"]
    clips = [Clip.of(video, n, n + 1, status="proposed") for video in videos for n in range(3)]
    ordered = Learner(tmp_path, ["fog", "none"], lambda clip: None).order(clips, [])
    assert [clip.video for clip in ordered] == videos * 3


def test_a_correction_brings_forward_the_clips_that_look_like_it(pictures):
    for scene, name in enumerate("abcdef"):
        pictures.add(name, SURE, look(scene))
    for scene, name in [(6, "wrong"), (7, "x-alike")]:
        pictures.add(name, SURE, look(scene) + look(8))
    pictures.accept("a", "flooded")
    pictures.accept("b", "flooded")
    pictures.accept("wrong", "flooded")
    assert pictures.queue()[-1] == "x-alike"
    pictures.accept("wrong", "none")
    assert pictures.queue()[0] == "x-alike"


def test_classes_that_are_given_together_are_no_doubt(pictures):
    both = {"on fire": 0.5, "wildfire": 0.5}
    pictures.add("a", both)
    pictures.add("b", both)
    pictures.add("c", {"fog": 0.8, "none": 0.2})
    assert pictures.queue()[0] == "a"
    pictures.accept("a", "on fire", "wildfire")
    assert pictures.queue() == ["c", "b"]


def test_damaged_embeddings_and_missing_files_lose_no_other_clip(pictures):
    files = [pictures.add(name, UNSURE, look(scene)) for scene, name in enumerate("abcd")]
    empty, garbled, *_ = pictures.cache.folder.iterdir()
    empty.write_bytes(b"")
    garbled.write_bytes(b"not an array")
    assert sorted(pictures.queue()) == ["a", "b", "c", "d"]
    files[0].unlink()
    assert sorted(pictures.queue()) == ["b", "c", "d"]
    assert pictures.queues.queue("proposals")["unfetched"] == 1


def test_a_queue_longer_than_the_shortlist_has_each_clip_once(tmp_path):
    rng = np.random.default_rng(0)
    classes = ["fog", "flooded", "none"]
    clips = [Clip.of(f"https://example.org/{n % 90}.mp4", n, n + 1) for n in range(1600)]
    suggestions = {
        clip.id: api.Suggestion("test", dict(zip(classes, rng.dirichlet([1] * 3), strict=True)))
        for clip in clips[::2]
    }
    judged = [clip.replace(labels=("fog",)) for clip in clips[:50]]
    learner = Learner(tmp_path, classes, lambda clip: suggestions.get(clip.id))
    ordered = learner.order(clips[50:], judged)
    assert sorted(ordered, key=lambda clip: clip.start) == clips[50:]


def test_the_order_needs_no_torch(pictures):
    pictures.add("a", UNSURE, look(0))
    program = """if True:
        import sys
        from vidi_tools import api
        from vidi_tools.review.queues import Queues
        assert Queues(api.Corpus.open(), "Ada", api.Filter(), False).queue("proposals")["items"]
        assert "torch" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", program], cwd=pictures.corpus.root, check=True)
