"""Fixtures of the export tests. Each test file has a `shared_corpus` of its own."""

import pytest


@pytest.fixture
def vidi(shared_corpus, tmp_path):
    return shared_corpus.copy(tmp_path / "corpus")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
