"""An empty corpus, to which each test of the queues adds its own clips."""

import pytest

from tests.conftest import new_corpus
from tests.review.queues.pictures import Pictures


@pytest.fixture
def vidi(tmp_path):
    return new_corpus(tmp_path / "corpus")


@pytest.fixture
def pictures(vidi):
    return Pictures(vidi)
