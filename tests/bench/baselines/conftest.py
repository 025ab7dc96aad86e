"""Fixtures that keep the tests of training quick."""

import pytest

from tests import scenes


@pytest.fixture(scope="session")
def few_coloured_clips(tmp_path_factory):
    labels = ["flooded", "wildfire"]
    return scenes.build(tmp_path_factory.mktemp("few"), scenes.coloured, labels, 7)


@pytest.fixture
def few_colours(few_coloured_clips, tmp_path):
    """A fetched and split corpus of 14 clips, whose two classes are colours."""
    return few_coloured_clips.copy(tmp_path / "corpus")
