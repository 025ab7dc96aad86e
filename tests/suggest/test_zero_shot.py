"""The zero-shot head, with an encoder that gives each distinct text an axis of its own."""

import numpy as np
import pytest

from vidi_tools.models.head import ClassifierHead
from vidi_tools.records.taxonomy import Incident, Taxonomy

FEATURES = 128


class AxisEncoder:
    def __init__(self):
        self.axes = {}

    def embed_texts(self, texts):
        axes = [self.axes.setdefault(text, len(self.axes)) for text in texts]
        return np.eye(FEATURES, dtype=np.float32)[axes]


def scores(classes, likeness):
    """Return each class's score for a picture that is as like each text as `likeness` says."""
    encoder = AxisEncoder()
    names = [*classes, "none"]
    head = ClassifierHead.zero_shot(encoder, Taxonomy(classes=classes), names)
    picture = np.float32([list(likeness.values())]) @ encoder.embed_texts(likeness)
    return dict(zip(names, head.scores(picture)[0], strict=True))


def test_ordinary_camera_footage_is_none_though_the_taxonomy_does_not_describe_it():
    likeness = {
        "a photo of car accident.": 0.1,
        "a photo of security camera footage of a parking lot.": 0.13,
    }
    assert scores({"car accident": Incident()}, likeness)["none"] > 0.9


def test_a_class_of_the_users_own_is_found_in_camera_footage():
    likeness = {
        "cctv footage of fight.": 0.16,
        "a photo of security camera footage of people walking.": 0.13,
    }
    assert scores({"fight": Incident(looks=["people fighting"])}, likeness)["fight"] > 0.9


def test_what_is_ordinary_beside_incidents_can_be_a_class_of_another_corpus():
    likeness = {"a photo of ship.": 0.12, "a photo of a ship moored in a port.": 0.15}
    assert scores({"ship": Incident()}, likeness)["ship"] > 0.9
    assert scores({"ship": Incident(), "fog": Incident()}, likeness)["none"] > 0.9


def test_ordinary_scenes_that_fit_equally_well_count_together():
    def odds_of_none(*scenes):
        likeness = {f"a photo of {subject}.": 0.2 for subject in ("fog", *scenes)}
        found = scores({"fog": Incident()}, likeness)
        return found["none"] / found["fog"]

    alone = odds_of_none("a selfie")
    assert odds_of_none("a selfie", "people at work") == pytest.approx(2 * alone, rel=0.01)
