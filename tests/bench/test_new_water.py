"""Which pixels of a satellite sequence count as new water."""

from datetime import UTC, datetime, timedelta

import cv2
import numpy as np
import pytest
import rasterio

from vidi_tools.bench.features.water import new_water_shares, water_index
from vidi_tools.corpus.local.scenes import Scene
from vidi_tools.records.patches import BANDS

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

EVENT = datetime(2022, 3, 1, tzinfo=UTC)
# Green and SWIR reflectance times 10,000, and the scene class.
FIELD = (800, 2200, 4)
WATER = (900, 200, 6)
HAZE = (3000, 2600, 4)  # which the scene classification has missed
SHADOW = (200, 400, 4)  # likewise
CLOUD = (7000, 6000, 9)
NO_DATA = (0, 0, 0)


def share_of_new_water(folder, before, after, side=8):
    scenes = []
    for days, values in [*enumerate(before, -30), *enumerate(after)]:
        bands = np.zeros((len(BANDS), side, side), "u2")
        for name, value in zip(("B03", "B11", "SCL"), values, strict=True):
            bands[BANDS.index(name)] = value
        path = folder / f"{days}.tif"
        with rasterio.open(path, "w", "GTiff", side, side, len(BANDS), dtype="uint16") as file:
            file.write(bands)
        scenes.append(Scene(path, EVENT + timedelta(days), cloud=0, black=0))
    return new_water_shares(scenes, EVENT.date())[0]


@pytest.mark.parametrize(
    ("before", "after", "share"),
    [
        ([FIELD], [WATER], 1),
        ([FIELD, NO_DATA, CLOUD], [CLOUD, WATER, FIELD], 1),
        ([FIELD], [HAZE], 0),
        ([FIELD, CLOUD], [HAZE], 0),
        ([FIELD], [SHADOW], 0),
        ([FIELD], [NO_DATA], 0),
        ([WATER], [WATER], 0),
        ([FIELD], [], 0),
        ([CLOUD], [WATER, FIELD, FIELD], 1),
        ([], [WATER, FIELD, FIELD], 1),
        ([], [WATER, WATER, FIELD], 0),
    ],
)
def test_new_water_is_wet_and_darker_than_the_ground_was(tmp_path, before, after, share):
    assert share_of_new_water(tmp_path, before, after) == share


def test_real_fields_with_no_flood_show_less_new_water_than_by_the_index_alone(shared, tmp_path):
    side = 264

    def read(path):
        with rasterio.open(path) as file:
            return cv2.resize(file.read(1), (side, side), interpolation=cv2.INTER_NEAREST)

    june, august = (
        (read(folder / "B3.tif"), read(folder / "B11.tif"))
        for folder in sorted(shared.glob("satellite/kai*/SSL4EO-S12/s2a/*/*"))
    )
    by_index = (water_index(*august) > 0) & (water_index(*june) <= 0)
    share = share_of_new_water(tmp_path, [(*june, 4)], [(*august, 4)], side)
    assert share < by_index.mean() / 2
