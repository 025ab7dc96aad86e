"""The water index of the flood baselines, on real pixels."""

import pytest
import rasterio

from vidi_tools.bench.features.water import water_index


def test_the_water_index_on_the_labelled_chip(shared):
    bands, labels = (
        rasterio.open(next(shared.glob(f"satellite/cloud*/{kind}/*"))).read()
        for kind in ("S2", "Labels")
    )
    water, truth = (
        each[labels[0] >= 0] for each in (water_index(bands[2], bands[11]) > 0, labels[0] == 1)
    )
    assert (water & truth).sum() / (water | truth).sum() == pytest.approx(0.612, abs=0.002)
