"""What is published of a frozen split says that a test clip was withdrawn."""

import pytest

from tests.conftest import new_corpus, rows
from tests.withdraw.conftest import REASON


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A corpus that was frozen, scored and committed, and has since lost a test video."""
    vidi = new_corpus(tmp_path_factory.mktemp("released") / "corpus")
    vidi.load(*(f"https://example.org/film-{row}" for row in rows(20)))
    vidi("split", "--freeze")
    vidi.commit()
    vidi("export", "vidi", vidi.root.parent / "earlier", "--no-media")
    vidi("withdraw", vidi.clips("--split", "test")[0]["video"], *REASON)
    return vidi


@pytest.mark.parametrize("layout", ["videofolder", "kinetics"])
def test_an_export_still_verifies(released, vidi, tmp_path, layout):
    out = tmp_path / "out"
    released("export", layout, out, "--no-media")
    vidi("import", out)
    assert "withdrawn since" in vidi("split", "--verify", out / "release").stderr
    if layout == "videofolder":
        assert "Test clips withdrawn" in (out / "README.md").read_text()

    vidi("label", "reject", vidi.clips("--split", "test")[0]["id"])
    vidi("split", "--verify", out / "release", code=1)


def test_a_clip_from_an_earlier_export_counts_once(released, vidi, tmp_path):
    released("export", "vidi", tmp_path / "out", "--no-media")
    vidi("import", released.root.parent / "earlier")
    [verification] = vidi.json("split", "--verify", tmp_path / "out/release", "--json")
    assert verification["withdrawn"] == 0


def test_a_diff_says_why_scores_under_one_test_id_differ(released):
    verdict = released("diff", "HEAD").stdout.splitlines()[-2:]
    assert "cannot be compared" in verdict[0]
    assert verdict[1].endswith(" withdrawn")
