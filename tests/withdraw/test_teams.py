"""A withdrawal reaches a colleague through git, and outlasts any merge."""

from tests.conftest import Vidi
from tests.withdraw.conftest import (
    CHANNEL,
    FETCH,
    GONE,
    KEPT,
    OTHER,
    REASON,
    TITLE,
    errors,
    files_with,
    media,
)


def test_a_colleague_pulls_and_fetches(online, tmp_path):
    online.commit()
    online.git("clone", ".", tmp_path / "theirs")
    colleague = Vidi(tmp_path / "theirs")
    [gone, kept] = online.clips()
    # Each pull leaves the colleague with a cut that no row names any more.
    for start in 0, 2:
        online("label", "retime", gone["id"], start, 5)
        online.commit()
        colleague.git("pull")
        colleague(*FETCH)
    assert len(media(colleague)) == 3
    colleague("export", "videofolder", tmp_path / "out")

    online("withdraw", GONE, *REASON)
    online.commit()
    colleague.git("pull")
    assert str(tmp_path / "out") in colleague(*FETCH).stderr
    assert media(colleague) == media(online) == {kept["id"]}
    assert not files_with(colleague.root, TITLE, CHANNEL)
    assert colleague.git("status", "--short") == ""


def test_a_merge_cannot_bring_it_back(online):
    online.commit()
    online.git("switch", "-c", "more")
    online.load(f"{OTHER},1,4,fog,tr", f"{GONE},4,6,fog,tr")
    online(*FETCH)
    online("withdraw", KEPT, *REASON)
    online.commit()
    online.git("switch", "main")
    online("withdraw", "--channel", CHANNEL, *REASON)
    online.commit()
    online.git("merge", "more", check=False)
    assert "withdrawn/" not in online.git("diff", "--name-only", "--diff-filter=U")
    online("check", "--fix", code=1)

    assert online.clips() == online.clips("--lang", "tr") == []
    assert set(errors(online, code=1)) == {"withdrawn"}
    online("withdraw", "--finish")
    assert errors(online) == []
    assert media(online) == set()
    assert not files_with(online.root, TITLE, CHANNEL)
