"""Importing and fetching images as phones, cameras, the web and mapping tools write them."""

from pathlib import Path

import av
import numpy as np
import pillow_heif
import pytest
import rasterio
from PIL import Image, ImageOps

from tests.footage import frame_numbers, make_video
from vidi_tools.media.frames import sample_frames

# Each has red, green, blue and white quarters. tiled.heic has a thumbnail too.
HEIC = Path(__file__).parent / "heic"
RED, GREEN, BLUE, WHITE = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)
UPRIGHT = [RED, GREEN, BLUE, WHITE]
TURNED = [BLUE, RED, WHITE, GREEN]  # a quarter turn clockwise


def quarters():
    colours = np.array(UPRIGHT, np.uint8).reshape(2, 2, 3) * 255
    return Image.fromarray(colours).resize((256, 128), Image.Resampling.NEAREST)


def corners(picture):
    return [tuple(np.asarray(picture)[y, x] // 128) for y in (1, -2) for x in (1, -2)]


def quarter_turn():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif.tobytes()


def fetch_one(vidi, path):
    vidi.load(f"{path},,,fog,")
    vidi("fetch")
    [clip] = vidi.clips()
    return Path(clip["file"])


def assert_shows(file, size, colours):
    """Assert that vidi and Pillow both see the whole picture, upright."""
    with Image.open(file) as image:
        upright = ImageOps.exif_transpose(image)
    [sampled] = sample_frames(file, lambda _: 1, 16).pictures
    assert upright.size == size and sampled.shape[:2] == (size[1] // 8, size[0] // 8)
    assert corners(upright) == corners(sampled) == colours


def write_geotiff(path, bands, **options):
    count, height, width = bands.shape
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5, 0, -10, 5)}
    shape = {"count": count, "height": height, "width": width, "dtype": bands.dtype}
    with rasterio.open(path, "w", driver="GTiff", **place, **shape, **options) as dataset:
        dataset.write(bands)
    return path


@pytest.mark.parametrize(
    ("name", "size", "colours"),
    [
        ("tiled.heic", (256, 128), UPRIGHT),
        ("turned.heic", (128, 256), TURNED),
        ("grid.avif", (128, 256), TURNED),
    ],
)
def test_a_heic_or_an_avif_becomes_a_whole_upright_jpeg(vidi, name, size, colours):
    file = fetch_one(vidi, HEIC / name)
    assert file.read_bytes().startswith(b"\xff\xd8")
    assert_shows(file, size, colours)
    [original] = sample_frames(HEIC / name, lambda _: 1, 16).pictures
    assert corners(original) == colours


def test_tiles_are_joined_cropped_and_turned_once(vidi, tmp_path):
    path = tmp_path / "IMG_0001.HEIC"
    pillow_heif.from_pillow(quarters()).save(path, tile_size=96, exif=quarter_turn())
    assert b"grid" in path.read_bytes() and b"irot" in path.read_bytes()
    assert_shows(fetch_one(vidi, path), (128, 256), TURNED)


def test_half_a_heic_is_damaged(vidi, tmp_path):
    (tmp_path / "a.heic").write_bytes((HEIC / "tiled.heic").read_bytes()[:900])
    assert "a.heic is damaged" in vidi.load("a.heic,,,fog,", code=1).stderr


@pytest.mark.parametrize("name", ["a.jpg", "a.mpo"])
def test_a_multi_picture_jpeg_is_its_first_picture(vidi, tmp_path, name):
    larger = [Image.new("RGB", (512, 512))]
    path = tmp_path / name
    quarters().save(path, "MPO", save_all=True, append_images=larger, exif=quarter_turn())
    assert_shows(fetch_one(vidi, path), (128, 256), TURNED)


def test_an_animated_webp_is_a_video(vidi, tmp_path):
    video = make_video(tmp_path / "a.mp4", 2, size=(96, 64), fps=10, audio=False)
    with av.open(str(video)) as container:
        first, *rest = (frame.to_image() for frame in container.decode(video=0))
    first.save(tmp_path / "a.webp", save_all=True, append_images=rest, duration=100)
    vidi.load("a.webp,,,fog,", "a.webp,0.55,1.5,fog,")
    vidi("fetch")
    frames = [frame_numbers(clip["file"]) for clip in vidi.clips()]
    assert frames == [list(range(20)), list(range(6, 15))]


@pytest.mark.parametrize("options", [{}, {"tiled": True, "compress": "jpeg"}, {"bigtiff": "yes"}])
def test_an_8_bit_geotiff_is_a_picture(vidi, tmp_path, options):
    path = write_geotiff(tmp_path / "a.tif", np.asarray(quarters()).transpose(2, 0, 1), **options)
    assert_shows(fetch_one(vidi, path), (256, 128), UPRIGHT)


@pytest.mark.parametrize(
    ("count", "dtype", "options", "description"),
    [
        (13, "int16", {}, "with 13 bands of 16-bit measurements"),
        (1, "uint16", {}, "with 1 band of 16-bit measurements"),
        (2, "float32", {"bigtiff": "yes"}, "with 2 bands of 32-bit measurements"),
        (3, "uint8", {"compress": "lerc"}, "compressed with LERC"),
    ],
)
def test_any_other_geotiff_is_called_what_it_is(vidi, tmp_path, count, dtype, options, description):
    write_geotiff(tmp_path / "a.tif", np.ones((count, 32, 32), dtype), **options)
    assert f"a.tif is a GeoTIFF {description}" in vidi.load("a.tif,,,fog,", code=1).stderr
