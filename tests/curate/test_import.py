"""`vidi import` and `vidi add`."""

import hashlib
from collections import Counter

import pytest
from hypothesis import given, strategies as st

from tests.footage import ffmpeg, make_video
from vidi_tools.records.times import format_time, parse_time

A, B = "-aB3_xYz-01", "bbbbbbbbbbb"
PUBLISHED_HEADER = "\ufefflabel,youtube_id,time_start,time_end,lang\r\n"


def clip_tuples(vidi):
    return [(c["video"], c["start"], c["end"], c["labels"], c["lang"]) for c in vidi.clips()]


def test_the_published_annotations_land_whole(vidi, youtube, shared):
    pin = "raw.githubusercontent.com/vididataset/VIDI/559070dfc2d01e92916a7e7391a0d312fae2347f/data"
    youtube.files = {f"{pin}/{path.name}": path for path in (shared / "vidi-published").iterdir()}
    run = vidi("import", "--published")
    assert "bicycle_accident.csv:70" in run.stderr and "outside 2 to 60 s" in run.stderr
    clips = vidi.clips()
    assert len(clips) == 4533
    assert sum(len(clip["labels"]) > 1 for clip in clips) == 219
    assert len({label for clip in clips for label in clip["labels"]}) == 43
    assert len({clip["group"] for clip in clips}) == 1561
    assert Counter(clip["lang"] for clip in clips)[None] == 46

    before = vidi.texts()
    assert "bicycle_accident.csv:70" in vidi("import", shared / "vidi-published", code=1).stderr
    assert vidi.texts() == before


def test_published_files_are_checked_against_the_pin(vidi, youtube):
    data = f"{PUBLISHED_HEADER}On_Fire,{A},1,5,TR\r\nfog,{B},9,3,\r\n".encode()
    (vidi.root / "annotations/published.toml").write_text(
        'url = "https://files.test"\nerrata = {"a.csv:3" = "reversed"}\n'
        f'sha256 = {{"a.csv" = "{hashlib.sha256(data).hexdigest()}"}}'
    )
    assert "could not download" in vidi("import", "--published", code=1).stderr
    youtube.files["files.test/a.csv"] = data + b"fog,ccccccccccc,1,5,EN"
    assert "SHA-256" in vidi("import", "--published", code=1).stderr
    assert not vidi.clips()
    youtube.files["files.test/a.csv"] = data
    assert "a.csv:3: reversed" in vidi("import", "--published").stderr
    assert clip_tuples(vidi) == [(A, 1, 5, ["on fire"], "tr")]


@pytest.mark.parametrize(
    ("row", "says"),
    [
        (f"{B},9,3,fog,", "ends before it starts"),
        (f"{B},-1,3,fog,", "negative"),
        (f"{B},3,,fog,", "no end"),
        (f"{B},,,fog,", "a start and an end"),
        (f"{B},nan,inf,fog,", "not a time"),
        (f'{B},"1,234",2000,fog,', "ambiguous"),
        (f"{B},1,5,floded,", "Did you mean 'flooded'"),
        (f"{B},1,5,none;fog,", "none stands beside"),
        (f"{A},1,5,none,", "none stands beside"),
        (f"{B},1,5,fog,Turkish", "not a language"),
        (f"{B},1,5,5,fog,tr", "more cells"),
        ("tooshort,1,5,fog,", "11-character"),
        ("#NAME?,1,5,fog,", "spreadsheet"),
        ("1.23457E+10,1,5,fog,", "spreadsheet"),
        ("absent.mp4,,,fog,", "no file"),
        ("https://me:SECRET@host.test/a.mp4,1,5,fog,", "password"),
        ("https://host.test/a.mp4?X-Amz-Signature=SECRET,1,5,fog,", "signature"),
    ],
)
def test_a_bad_row_is_named_and_the_good_ones_land(vidi, row, says):
    said = vidi.load(f"{A},1,5,fog,", row, code=1).stderr
    assert "corpus.csv:3: " in said and says in said and "SECRET" not in said
    assert clip_tuples(vidi) == [(A, 1, 5, ["fog"], None)]


def test_importing_again_undoes_no_edit(vidi):
    rows = [f"{A},1,5,fog;flooded,tr", f"{A},6,9,fog,tr", f"{B},1,5,fog,tr", f"{B},7,9,fog,tr"]
    vidi.load(*rows)
    deleted = (vidi.root / "annotations/clips/tr.csv").read_text().splitlines(keepends=True)[-1]
    vidi.change("clips/tr.csv", deleted, "")
    vidi.change("clips/tr.csv", "flooded;fog", "flooded")
    vidi.change("clips/tr.csv", ",6,9,", ",6.5,9,")
    vidi.change("clips/tr.csv", "1,5,fog,accepted", "1,5,fog,rejected")
    (vidi.root / "vidi.db").unlink()
    before = vidi.texts()
    assert "--restore" in vidi.load(*rows).stderr
    assert vidi.texts() == before

    vidi.load(f"{A},1,5,damaged,tr")
    assert vidi.clips()[0]["labels"] == ["damaged", "flooded"]
    vidi.load(*rows, options=["--restore"])
    assert len(vidi.clips()) == 4 and "fog" in vidi.clips()[0]["labels"]


def test_local_videos_and_images_are_imported_whole(vidi, tmp_path):
    video = make_video(tmp_path / "my film.mp4", 2.5, audio=False)
    ffmpeg("-i", video, "-frames:v", 1, tmp_path / "still.jpg")
    (tmp_path / "fake.mp4").write_text("not a video")
    run = vidi.load(
        "my film.mp4,,,none,", "still.jpg,,,fog,", "still.jpg,1,2,fog,", "fake.mp4,,,fog,", code=1
    )
    assert ":4: an image has no times" in run.stderr and "corpus.csv:5" in run.stderr
    assert sorted(clip_tuples(vidi)) == [
        ("my film.mp4", 0, 2.5, ["none"], None),
        ("still.jpg", None, None, ["fog"], None),
    ]


def test_one_file_under_two_names_is_one_group(vidi, tmp_path):
    (tmp_path / "b.mp4").write_bytes(make_video(tmp_path / "a.mp4", 1, audio=False).read_bytes())
    vidi.load("a.mp4,,,fog,", "b.mp4,,,fog,")
    first, second = vidi.clips()
    assert first["group"] == second["group"]


def test_add_labels_extends_the_taxonomy(vidi):
    vidi.load(f"{A},1,5,Tsunami;=sum(1),", f"{B},1,5,tsunami,", options=["--add-labels"])
    assert [clip["labels"] for clip in vidi.clips()] == [["=sum(1)", "Tsunami"], ["Tsunami"]]
    assert b",'=sum(1)" in vidi.texts()["annotations/clips/und.csv"]
    assert vidi.texts()["annotations/taxonomy.toml"].startswith(b"#")


def test_add_takes_an_id_with_a_dash_and_joins_labels(vidi):
    first = vidi("add", A, "1:23", "1:30,5", "--label", "Fog", "--lang", "TR").stdout.strip()
    link = f"https://www.youtube.com/watch?v={A}&t=3"
    assert vidi("add", link, "83", "90.5", "--label", "flooded").stdout.strip() == first
    assert clip_tuples(vidi) == [(A, 83, 90.5, ["flooded", "fog"], "tr")]
    vidi.change("clips/tr.csv", ",83,", ",84,")
    assert vidi("add", "--label", "fog", "--", A, "83", "90.5").stdout.strip() != first
    assert len(vidi.clips()) == 2
    assert "ends before" in vidi("add", B, "5", "1", "--label", "fog", code=1).stderr


@given(st.integers(10_000, 86_399_999))
def test_every_spelling_of_a_time_gives_the_same_millisecond(ms):
    minutes, seconds = ms // 60_000, f"{ms // 1000 % 60:02}.{ms % 1000:03}"
    plain = f"{ms // 1000}.{ms % 1000:03}"
    spellings = [plain, plain + "9", plain.replace(".", ","), f"{plain} s", f"{minutes}:{seconds}"]
    spellings += [f"{minutes // 60:02}:{minutes % 60:02}:{seconds}", f"{minutes}m{seconds}s"]
    assert {parse_time(text) for text in [*spellings, format_time(ms / 1000)]} == {ms / 1000}


def test_a_spreadsheet_s_exponent_is_a_time():
    assert [parse_time(text) for text in ("8.35E+01", "1E+02", "5.00e-01")] == [83.5, 100, 0.5]
