"""`SequenceDataset`: pairs by default, and masks and dates on request."""

import numpy as np
import pytest
from torch.utils.data import DataLoader

from tests.bench.test_sequences import add_events, paint
from vidi_tools import api


def test_the_detailed_dataset_adds_masks_and_dates_to_the_same_pairs(vidi):
    patches = add_events(vidi, "a", "b", across=1, down=1)
    vidi("split")
    corpus = api.Corpus.open(vidi.root)
    for patch in patches:
        paint(vidi.root, patch, np.random.default_rng(0))
    sequences = api.SequenceDataset(corpus, "test")
    reflectance, is_flooded = sequences[0]

    [sample] = sequences.detailed()
    assert [sample.id] == sequences.ids
    assert sample.reflectance.equal(reflectance) and sample.is_flooded == is_flooded == 1
    assert sample.dates == ["2022-02-09", "2022-02-19", "2022-03-03", "2022-03-08"]
    assert sample.days.tolist() == [-20, -10, 2, 7]
    assert sample.flood_mask[100:400, 40:190].all() and not sample.flood_mask[:100].any()
    assert (~sample.clear_mask).sum((1, 2)).tolist() == [0, 0, 200 * 512, 0]
    [batch] = DataLoader(sequences.detailed())
    assert batch.flood_mask.shape == (1, 512, 512)

    (vidi.root / "sequences" / sample.id / "flood.tif").unlink()
    assert sequences[0][0].shape == (4, 12, 512, 512)
    with pytest.raises(api.VidiError, match=r"flood\.tif is missing"):
        sequences.detailed()[0]
