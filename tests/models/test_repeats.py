"""A model skips the frames that show nothing new, and the texts that any corpus has embedded."""

import numpy as np
import pytest

from tests import scenes
from vidi_tools import api
from vidi_tools.corpus.local.content import content_key
from vidi_tools.media.frames import sample_frames
from vidi_tools.media.novelty import drop_repeats
from vidi_tools.models import siglip
from vidi_tools.models.caching import KeyedFile
from vidi_tools.models.hub import Weights

GREY = np.full((128, 160, 3), 100, np.uint8)


def test_noise_is_not_new_but_a_small_fire_is():
    noisy = (GREY + np.random.default_rng(0).normal(0, 8, GREY.shape)).astype(np.uint8)
    burning = GREY.copy()
    burning[50:72, 50:76, 0] = 200
    assert drop_repeats([GREY, noisy, burning, burning, GREY]).stand_ins == [0, 0, 1, 1, 2]


def test_slow_changes_add_up():
    frames = [GREY[..., 0] + 5 * step for step in range(7)]
    assert drop_repeats(frames).stand_ins == [0, 0, 0, 1, 1, 1, 2]


def test_a_skipped_frame_still_counts_in_its_clips_mean(weights, tmp_path, monkeypatch):
    path = scenes.write(tmp_path / "clip.mp4", [GREY] * 12 + [GREY * 2] * 4)
    encoder = siglip.Siglip(tmp_path, str(weights["probe"]))
    embed = encoder.embed_pictures
    total = embed(sample_frames(path, lambda _: 4, 32).pictures).sum(axis=0)
    seen = []
    monkeypatch.setattr(encoder, "embed_pictures", lambda new: seen.extend(new) or embed(new))
    [embedding] = encoder.clips([KeyedFile(content_key(path), path)], 4, api.Progress())
    assert len(seen) == 2
    assert embedding == pytest.approx(total / np.linalg.norm(total), abs=1e-5)


def test_corpora_share_the_texts_of_a_model_from_the_hub(weights, tmp_path, monkeypatch):
    from_hub = Weights("someone/siglip", weights["probe"], "0123abc")
    monkeypatch.setattr(siglip, "find_weights", lambda name: from_hub)
    monkeypatch.setattr("huggingface_hub.cached_assets_path", lambda library: tmp_path)
    first = siglip.Siglip(tmp_path / "first", from_hub.name).embed_texts(["fog"])
    monkeypatch.setattr(siglip, "TextTower", lambda weights: pytest.fail("it was loaded again"))
    second = siglip.Siglip(tmp_path / "second", from_hub.name).embed_texts(["fog"])
    assert np.array_equal(first, second)
