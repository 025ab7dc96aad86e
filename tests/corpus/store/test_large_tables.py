"""The shortcuts for large tables give the same rows and bytes as the plain ways."""

import random

import pytest

from vidi_tools import api
from vidi_tools.corpus.store import edit as edit_module, tables
from vidi_tools.records.clips import Clip

EN = "annotations/clips/en.csv"


@pytest.fixture
def always_insert(monkeypatch):
    monkeypatch.setattr(edit_module, "_MIN_BYTES_TO_INSERT_INTO", 1)


def clips_in_files(corpus):
    """Return the clips as the text files have them, with their files and lines."""
    names = tables.table_files(corpus.root, Clip)
    contents = {name: (corpus.root / name).read_bytes() for name in names}
    parsed = [tables.parse_table(Clip, contents[name], name, corpus.taxonomy) for name in names]
    return [row for table in parsed for row in table.rows]


def test_inserted_lines_leave_the_bytes_and_the_index_as_a_rewrite_does(
    vidi, tmp_path, always_insert, monkeypatch
):
    vidi.load(*(f"video{n:06},1,5,fog,en" for n in (2, 4, 6)))
    patched = api.Corpus.open(vidi.root)
    rewritten = api.Corpus.open(vidi.copy(tmp_path / "rewritten").root)
    patched.clips()
    monkeypatch.setattr(patched.index, "remove_file", None)  # No file may be loaded again.
    rng = random.Random(0)
    for _ in range(30):
        video = f"video{rng.randrange(9):06}"
        start = rng.randrange(4)
        label = rng.choice(["fog", "flooded"])
        added = api.add_clip(patched, video, start, 5, [label], lang="en")
        with rewritten.edit() as edit:
            edit.table(Clip)[added.id] = added
        assert (patched.root / EN).read_bytes() == (rewritten.root / EN).read_bytes()
        assert patched.clips() == clips_in_files(patched)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace(",", ";"),
        lambda text: text.rstrip("\n"),
        lambda text: text + ",aaaaaaaaaaa,1,5,Fog\n",
        lambda text: text.split("\n")[0] + "\n",
        lambda text: text.replace("reviewer\n", "reviewer,note\n").replace(",\n", ',,"a\nb"\n'),
    ],
)
def test_a_clip_is_added_to_a_file_that_a_person_has_saved(vidi, tmp_path, monkeypatch, spoil):
    vidi.load("video000002,1,5,fog,en", "video000004,1,5,fog,en")
    path = vidi.root / EN
    path.write_bytes(spoil(path.read_text()).encode())
    rewritten = vidi.copy(tmp_path / "rewritten")
    rewritten("add", "video000003", 1, 5, "--label", "fog", "--lang", "en")
    monkeypatch.setattr(edit_module, "_MIN_BYTES_TO_INSERT_INTO", 1)
    vidi("add", "video000003", 1, 5, "--label", "fog", "--lang", "en")
    assert vidi.texts() == rewritten.texts()
    corpus = api.Corpus.open(vidi.root)
    assert corpus.clips() == clips_in_files(corpus)


def test_faults_in_several_batches_are_all_found_on_their_lines(vidi, monkeypatch):
    monkeypatch.setattr(tables, "_LINES_PER_BATCH", 8)
    bad = set(random.Random(0).sample(range(2, 60), 12))
    lines = [f"video{n:06},1,{'soon' if n in bad else 5},fog" for n in range(2, 60)]
    data = "\n".join(["video,start,end,labels", *lines]).encode()
    parsed = tables.parse_table(Clip, data, EN, api.Corpus.open(vidi.root).taxonomy)
    assert [fault.line for fault in parsed.faults] == sorted(bad)
    assert [row.line for row in parsed.rows] == sorted(set(range(2, 60)) - bad)


@pytest.mark.parametrize(
    ("row", "last_words"),
    [("video000000,1,5,floded", "check again"), ("video000000,1,5,fog", "check --fix")],
)
def test_a_file_full_of_bad_rows_is_refused_from_its_start(vidi, row, last_words):
    (vidi.root / EN).parent.mkdir(exist_ok=True)
    (vidi.root / EN).write_text("video,start,end,labels\n" + f"{row}\n" * 500_000)
    errors = [finding for finding in vidi.findings(code=1) if finding["level"] == "error"]
    assert tables.MAX_FAULTS < len(errors) < tables.MAX_FAULTS + 3
    assert last_words in errors[-1]["message"]
    with pytest.raises(api.VidiError, match=EN):
        api.Corpus.open(vidi.root).clips()
