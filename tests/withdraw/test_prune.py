"""`vidi prune` shows before it deletes, and holds back what could not be made again."""

import shutil

from tests.withdraw.conftest import CHANNEL, FETCH, GONE, TITLE, files_in, media
from vidi_tools import api


def test_it_shows_and_then_deletes(online):
    online("dedup", "--plain")
    [rejected, kept] = (clip["id"] for clip in online.clips())
    online("label", "reject", rejected)
    entries = files_in(online.root / ".vidi/cache")
    for options in [], ["--dry-run", "--yes"]:
        assert rejected in online("prune", *options).stdout
        assert media(online) == {rejected, kept}
    online("prune", "--yes")
    assert media(online) == {kept}
    assert len(files_in(online.root / ".vidi/cache")) == len(entries) / 2
    assert "nothing to delete" in online("prune", "--yes").stderr
    online("label", "accept", rejected)
    online(*FETCH)
    assert media(online) == {rejected, kept}


def test_the_only_copy_of_a_gone_video(online):
    [gone, kept] = online.clips()
    online.change("sources.csv", f"{CHANNEL},,6,", f"{CHANNEL},,6,private")
    clips_file = online.root / "annotations/clips/en.csv"
    lines = clips_file.read_text().splitlines(keepends=True)
    clips_file.write_text("".join(line for line in lines if GONE not in line))
    assert "is gone (private)" in online("prune", "--yes").stdout
    assert media(online) == {gone["id"], kept["id"]}
    assert "is gone (private)" in online("prune", "--yes", "--also", "only-copy").stdout
    assert media(online) == {kept["id"]}


def test_what_another_branch_or_corpus_may_need(online, tmp_path):
    clip_id = online.clips()[0]["id"]
    online.commit()
    online.git("switch", "-c", "strict")
    online("label", "reject", clip_id)
    shutil.move(online.root / "clips", tmp_path / "disk")
    (online.root / "clips").symlink_to(tmp_path / "disk")
    shown = online("prune", "--yes", "--also", "shared").stdout
    assert "used on main" in shown
    assert "another corpus" in shown
    online("prune", "--yes", "--also", "branch")
    assert clip_id in media(online)
    online("prune", "--yes", "--also", "branch", "--also", "shared")
    assert clip_id not in media(online)


def test_files_that_are_still_needed_or_not_its_own(online):
    [retimed, edited] = online.clips()
    online("label", "retime", retimed["id"], 0, 5)  # Its old cut is all there is of it so far.
    online("label", "reject", edited["id"])
    with open(edited["file"], "ab") as file:  # noqa: PTH123
        file.write(TITLE.encode())
    (online.root / "clips/notes.txt").write_text("mine")
    online("prune", "--yes")
    assert media(online) == {retimed["id"], edited["id"], "notes"}

    corpus = api.Corpus.open(online.root)
    plan = api.plan_prune(corpus, ["foreign"])
    assert len(plan.files) == 1
    online("label", "accept", edited["id"])
    assert api.prune(corpus, plan).files == []
    assert edited["id"] in media(online)
