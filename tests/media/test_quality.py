"""`measure_quality` finds useless footage, and passes incidents that are hard to see."""

import cv2
import numpy as np
import pytest

from vidi_tools.media.frames import sample_frames
from vidi_tools.media.quality import measure_quality

SIZE = (400, 224)


def scene(seed=0):
    """Return a picture of overlapping coloured discs."""
    rng = np.random.default_rng(seed)
    picture = plain(120)
    for _ in range(60):
        centre = rng.integers(0, SIZE).tolist()
        cv2.circle(picture, centre, int(rng.integers(4, 50)), rng.integers(0, 256, 3).tolist(), -1)
    return picture


def plain(colour):
    return np.full((224, 400, 3), colour, np.uint8)


def written(picture, *rows, colour=(255, 255, 255)):
    picture = picture.copy()
    for row in rows:
        cv2.putText(picture, "Flood warning at 12:45", (60, row), 0, 0.6, colour)
    return picture


def levels(picture, gain, offset=0):
    return cv2.convertScaleAbs(picture, alpha=gain, beta=offset)


def compressed(picture, quality):
    _, data = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cv2.imdecode(data, cv2.IMREAD_COLOR)


def defocused(picture):
    return cv2.GaussianBlur(picture, (0, 0), 5)


def letterboxed(picture):
    return cv2.copyMakeBorder(picture[40:-40], 40, 40, 0, 0, cv2.BORDER_CONSTANT)


def distant_fire(seed):
    """Return a low line of flames in the night, which has the shape of a line of text."""
    heat = cv2.resize(np.random.default_rng(seed).random((4, 40)), (160, 14))
    picture = plain(4)
    picture[100:114, 120:280] = 255 * np.clip(3 * heat[..., None] - [0, 1, 2], 0, 1)
    return picture


def lightning():
    bolt = np.array([[200, 0], [180, 60], [215, 110], [190, 200]])
    return cv2.polylines(plain(5), [bolt], isClosed=False, color=(230, 230, 255))


def defects(*pictures, size=SIZE):
    return list(measure_quality(pictures, size).defects)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda picture: picture, []),
        (lambda picture: cv2.resize(picture, (1280, 720)), []),
        (lambda picture: levels(picture, 0.15, 160), []),  # fog
        (lambda picture: levels(picture, 0.25, 190), []),  # snow
        (lambda picture: written(levels(picture, 0.15, 100), 20, 195, 215), []),  # and a ticker
        (letterboxed, []),
        (lambda picture: levels(picture, 0.05), ["black"]),
        (lambda picture: written(levels(picture, 0), 20), ["black"]),  # but for its clock
        (lambda picture: levels(picture, 0.14), ["dark"]),
        (lambda picture: levels(picture, 0.1, 235), ["bright"]),
        (lambda picture: plain((0, 0, 255)), ["blank"]),
        (defocused, ["blurred"]),
        (lambda picture: letterboxed(defocused(picture)), ["blurred"]),
    ],
)
def test_only_footage_in_which_nothing_can_be_made_out_has_a_defect(change, expected):
    for seed in range(0, 6, 2):
        assert defects(change(scene(seed)), change(scene(seed + 1))) == expected


def test_lights_in_the_night_are_no_defect():
    assert defects(plain(5), plain(5), lightning(), plain(5)) == []
    for seed in range(5):
        assert defects(distant_fire(seed)) == []


def test_title_cards_and_credits_are_text_but_a_caption_is_not():
    assert defects(written(plain(0), 112)) == ["text"]
    assert defects(written(plain(255), 90, 130, colour=(200, 0, 0))) == ["text"]
    credits_ = [written(plain((0, 30, 120)), *range(top, 224, 30)) for top in (15, 25)]
    assert defects(*credits_) == ["text"]
    assert defects(written(scene(), 112)) == []


def test_a_freeze_frame_is_frozen_but_a_photograph_or_a_quiet_view_is_not():
    assert defects(compressed(scene(), 70), compressed(scene(), 85)) == ["frozen"]
    assert defects(scene()) == []
    walker = cv2.rectangle(scene(), (100, 100), (101, 104), (255, 255, 255), -1)
    assert defects(scene(), scene(), walker) == []


@pytest.mark.parametrize("size", [(1, 1), (3, 500), (500, 3), (80, 60)])
def test_a_tiny_picture_of_any_shape_is_measured(size):
    assert "tiny" in defects(cv2.resize(scene(), size), size=size)


def test_real_incidents_have_no_defect(shared):
    for path in sorted((shared / "images").rglob("*.jpg"))[::4]:
        pictures = sample_frames(path, lambda duration: 1, 224).pictures
        assert defects(*pictures) == [], path
