"""Score the flood baselines on real Sentinel-2 tiles: python -m benchmarks.floods

It reads the 70 tiles of OMBRIA in ../shared/data/floods, each before and after a flood, with the
flood's mask from Copernicus EMS. The first half by number is for tuning and training. The second is
held out: do not develop on it. Tiles with close numbers often show the same flood, so the halves
are not interleaved.

The tiles have no scene classification, so no cloud is masked. They have no red or blue band
either, so `flood-texture` sees false colour.
"""

import tempfile
import warnings
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import rasterio
from PIL import Image
from rasterio.errors import NotGeoreferencedWarning

from benchmarks.common import DATA, print_row, skip_without_data
from vidi_tools.bench import registry
from vidi_tools.bench.arrays import Array
from vidi_tools.bench.data.examples import SequenceExample
from vidi_tools.bench.evaluation.metrics import f1_score
from vidi_tools.bench.evaluation.thresholds import DEFAULT_THRESHOLD
from vidi_tools.bench.features.water import WATER_THRESHOLDS, new_water_masks, water_index
from vidi_tools.bench.interface import RunContext
from vidi_tools.bench.options import BenchOptions
from vidi_tools.corpus.local.scenes import Scene
from vidi_tools.jobs import Progress
from vidi_tools.records.patches import BANDS, FLOODED, Patch
from vidi_tools.records.taxonomy import Taxonomy

TILES = DATA / "floods"
TILE_PIXELS = 256
# Every tile shows some flood, so they are cut into squares, of which some are dry.
SQUARE_PIXELS = 64
FLOOD_TIME = datetime(2020, 6, 1, tzinfo=UTC)  # The tiles have no dates.
DRY_TIME = FLOOD_TIME - timedelta(days=30)

# A tile's channels.
SWIR, NIR, GREEN = range(3)
CHANNEL_OF_BAND = {"B11": SWIR, "B08": NIR, "B03": GREEN, "B04": SWIR, "B02": NIR}
# This makes 255 about the white of `true_colour`. The water rule reads only ratios.
UNITS_PER_LEVEL = 12
VEGETATION_CLASS = 4  # of the scene classification


class Tile(NamedTuple):
    """A piece of ground before and after a flood, as (rows, columns, 3) bytes, and its mask."""

    name: str
    before: Array
    after: Array
    is_flood: Array


def read_tile(number: str) -> Tile:
    before, after, mask = (
        np.asarray(Image.open(TILES / f"S2_{kind}_{number}.png").convert("RGB"))
        for kind in ("before", "after", "mask")
    )
    return Tile(number, before, after, is_flood=mask[..., 0] > 0)


def write_scene(path: Path, picture: Array, time: datetime) -> Scene:
    """Store a tile's picture as a scene with vidi's bands."""
    height, width, _ = picture.shape
    bands = np.zeros((len(BANDS), height, width), np.uint16)
    for band, channel in CHANNEL_OF_BAND.items():
        bands[BANDS.index(band)] = UNITS_PER_LEVEL * picture[..., channel].astype(np.uint16)
    bands[BANDS.index("SCL")] = np.where(picture.any(axis=2), VEGETATION_CLASS, 0)
    with rasterio.open(path, "w", "GTiff", width, height, len(bands), dtype=bands.dtype) as file:
        file.write(bands)
    return Scene(path, time, cloud=0, black=0)


def write_scenes(tile: Tile, folder: Path) -> list[Scene]:
    return [
        write_scene(folder / f"{tile.name}-before.tif", tile.before, DRY_TIME),
        write_scene(folder / f"{tile.name}-after.tif", tile.after, FLOOD_TIME),
    ]


def plain_rule(tile: Tile) -> Array:
    """Return where green is above SWIR after the flood, and was not before it."""
    was_wet, is_wet = (
        water_index(picture[..., GREEN], picture[..., SWIR]) > 0
        for picture in (tile.before, tile.after)
    )
    return np.asarray(is_wet & ~was_wet)


def masks_by_rule(tile: Tile, folder: Path) -> dict[str, Array]:
    """Return the flood that the plain rule finds in a tile, and vidi at each threshold."""
    found = new_water_masks(write_scenes(tile, folder), FLOOD_TIME.date())
    own = {
        f"vidi, MNDWI over {threshold}": mask
        for threshold, [mask] in zip(WATER_THRESHOLDS, found, strict=True)
    }
    return {"plain rule": plain_rule(tile), **own}


def print_overlaps(tiles: Sequence[Tile], folder: Path) -> None:
    """Print each rule's intersection over union, with the pixels of all tiles pooled."""
    is_flood = np.stack([tile.is_flood for tile in tiles])
    masks = [masks_by_rule(tile, folder) for tile in tiles]
    half = len(tiles) // 2
    print_row("IoU", "tuning half", "held-out half", "all")
    for name in masks[0]:
        is_found = np.stack([each[name] for each in masks])
        intersections = (is_found & is_flood).sum(axis=(1, 2))
        unions = (is_found | is_flood).sum(axis=(1, 2))
        parts = (slice(half), slice(half, None), slice(None))
        print_row(name, *(f"{intersections[p].sum() / unions[p].sum():.3f}" for p in parts))


def cut_into_sequences(tile: Tile, part: str, folder: Path) -> list[SequenceExample]:
    """Return a tile's squares as one event. As with a patch, any flood makes a square flooded."""
    sequences = []
    starts = range(0, TILE_PIXELS, SQUARE_PIXELS)
    for top in starts:
        for left in starts:
            window = np.s_[top : top + SQUARE_PIXELS, left : left + SQUARE_PIXELS]
            name = f"{tile.name}-{left}-{top}"
            square = Tile(name, tile.before[window], tile.after[window], tile.is_flood[window])
            day = FLOOD_TIME.date().isoformat()
            patch = Patch(id=name, event=tile.name, date=day, crs="EPSG:32632", x=left, y=top)
            is_flooded = bool(square.is_flood.any())
            sequences.append(SequenceExample(patch, write_scenes(square, folder), part, is_flooded))
    return sequences


def balanced(sequences: Sequence[SequenceExample]) -> list[SequenceExample]:
    """Return the dry sequences, which are the fewer, and as many flooded ones at random."""
    dry = [sequence for sequence in sequences if not sequence.is_flooded]
    flooded = [sequence for sequence in sequences if sequence.is_flooded]
    return dry + Random(0).sample(flooded, len(dry))


def print_f1_scores(
    train: Sequence[SequenceExample], test: Sequence[SequenceExample], folder: Path
) -> None:
    """Train each baseline, and print its F1 beside that of always answering "flooded"."""
    is_flooded = np.array([sequence.is_flooded for sequence in test])
    print(f"\n{is_flooded.sum()} of the {len(test)} held-out squares are flooded.")
    print_row("answer", "F1", "F1 of dry squares", "setting")

    def print_answers(name: str, answers: Array, setting: str = "") -> None:
        scores = f1_score(is_flooded, answers), f1_score(~is_flooded, ~answers)
        print_row(name, *(f"{score:.1f}" for score in scores), setting)

    print_answers("always flooded", np.ones_like(is_flooded))
    for name, baseline in registry.sequence_baselines().items():
        context = RunContext(
            options=BenchOptions(name),
            classes=[FLOODED],
            taxonomy=Taxonomy(),
            corpus_root=folder,
            folder=folder,
            progress=Progress(),
        )
        classifier = baseline(context)
        notes = classifier.fit(train, val=[])
        print_answers(name, classifier.scores(test)[:, 0] >= DEFAULT_THRESHOLD, notes["setting"])


def main() -> None:
    skip_without_data()
    warnings.simplefilter("ignore", NotGeoreferencedWarning)
    numbers = sorted(path.stem.removeprefix("S2_mask_") for path in TILES.glob("S2_mask_*.png"))
    tiles = [read_tile(number) for number in numbers]
    half = len(tiles) // 2
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_overlaps(tiles, folder)
        train = [
            each for tile in tiles[:half] for each in cut_into_sequences(tile, "train", folder)
        ]
        test = [each for tile in tiles[half:] for each in cut_into_sequences(tile, "test", folder)]
        print_f1_scores(train, test, folder)
        print_f1_scores(balanced(train), balanced(test), folder)


if __name__ == "__main__":
    main()
