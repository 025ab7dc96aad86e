import pytest

from tests import networks
from tests.propose.films import FIRE, FLOOD, STUDIO, black, film, still, write


@pytest.fixture(scope="session")
def siglip(tmp_path_factory):
    return networks.tiny_siglip(tmp_path_factory.mktemp("siglip"))


@pytest.fixture
def model(siglip, texts_mean_colours):
    """The options for a model that knows floods, fires and newsreaders by their colours."""
    return "--weights", siglip


@pytest.fixture(scope="session")
def news(tmp_path_factory):
    """Studio 0-3, flood 3-6, a glimpse 6-7, black 7-9, fire 9-13 and a still 13-16."""
    shots = [film(STUDIO, 3), film(FLOOD, 3), film(STUDIO, 1), black(2), film(FIRE, 4)]
    return write(tmp_path_factory.mktemp("archive") / "news.mp4", *shots, still(FLOOD, 3))
