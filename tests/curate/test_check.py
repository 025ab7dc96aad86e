"""`vidi check`: every mistake with its place and rule, and none on a clean corpus."""

import subprocess
from pathlib import Path

import pytest

from tests.conftest import new_corpus
from tests.footage import ffmpeg, make_video

EN = "annotations/clips/en.csv"
NEW_ROW_START = ",https://youtu.be/video000000"


@pytest.fixture
def clean(corpus):
    """A split corpus on which `check` finds nothing."""
    corpus("split")
    return corpus


def append_lines(vidi, name, *lines):
    """Add lines to a file, and return the number of the last."""
    path = vidi.root / name
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return len(path.read_text(encoding="utf-8").splitlines())


def locations(findings):
    return [(finding["file"], finding["line"], finding["rule"]) for finding in findings]


def test_a_clean_corpus_passes_strictly_with_no_database_and_nothing_written(clean):
    (clean.root / "vidi.db").unlink()
    before = sorted(clean.root.rglob("*")), clean.texts()
    assert clean.findings("--strict", code=0) == []
    assert (sorted(clean.root.rglob("*")), clean.texts()) == before


def test_the_published_annotations_have_warnings_and_no_error(vidi, shared):
    vidi("import", shared / "vidi-published", code=1)
    vidi("split")
    assert sum(finding["rule"] == "length" for finding in vidi.findings(code=0)) == 14


def test_every_bad_row_is_reported_at_once(clean):
    bad = {
        f"{NEW_ROW_START},100,105,floded,accepted,en,": "unknown-label",
        f"{NEW_ROW_START},110,115,,accepted,en,": "no-label",
        f"{NEW_ROW_START},120,125,none;fog,accepted,en,": "none-with-incident",
        f"a.b{NEW_ROW_START},130,135,fog,accepted,en,": "id",
        ",short,1,5,fog,accepted,en,": "video",
        ",#NAME?,1,5,fog,accepted,en,": "spreadsheet-damage",
        f"1.23E+15{NEW_ROW_START},140,145,fog,accepted,en,": "spreadsheet-damage",
        f"{NEW_ROW_START},155,150,fog,accepted,en,": "span",
        f"{NEW_ROW_START},-5,2,fog,accepted,en,": "span",
        f"{NEW_ROW_START},soon,2,fog,accepted,en,": "time",
        f"{NEW_ROW_START},160,165,fog,maybe,en,": "status",
        f"{NEW_ROW_START},0,5,fog,accepted,en,": "repeated-row",
        f"other{NEW_ROW_START.replace('00000', '00001')},0,5,fog,accepted,en,": "repeated-row",
    }
    expected = [(EN, append_lines(clean, EN, row), rule) for row, rule in bad.items()]
    found = clean.findings(code=1)
    assert locations(found) == expected and {finding["level"] for finding in found} == {"error"}
    assert "Did you mean 'flooded'?" in found[0]["message"]
    assert f"{EN}:{expected[0][1]}: error: unknown label" in clean("check", code=1).stdout


def test_a_bad_row_is_not_also_reported_as_missing(clean):
    clean("split", "--freeze")
    clean.change("clips/en.csv", "fog", "fgo")
    assert {f["rule"] for f in clean.findings(code=1) if f["level"] == "error"} == {"unknown-label"}


def test_a_reference_to_a_missing_clip_is_an_error(clean):
    line = append_lines(
        clean, "annotations/splits/default.csv", "https://youtu.be/nosuchvideo,test"
    )
    append_lines(clean, "annotations/duplicates.csv", "a,b", f"{clean.clips()[0]['id']},nosuchclip")
    assert locations(clean.findings(code=1)) == [
        ("annotations/duplicates.csv", 2, "dangling-reference"),
        ("annotations/splits/default.csv", line, "dangling-reference"),
    ]


def test_a_group_in_two_parts_is_an_error_unless_the_split_is_by_clip(clean):
    a, b = (clean.clips("--split", part)[0] for part in ("train", "test"))
    append_lines(clean, "annotations/duplicates.csv", "a,b", f"{a['id']},{b['id']}")
    [finding] = (each for each in clean.findings(code=1) if each["level"] == "error")
    assert finding["rule"] == "leak" and a["video"] in finding["message"]
    clean("split")
    clean("split", "--by", "clip", "--name", "paper")
    assert ("clip-leak", "warning") in [(f["rule"], f["level"]) for f in clean.findings(code=0)]
    append_lines(clean, "annotations/splits/default.csv", f"https://youtu.be/{a['video']},val")
    assert clean.findings(code=1)[0]["rule"] == "leak"


def delete_lines_with(path, word):
    path.write_text("".join(line for line in path.open() if word not in line))


@pytest.mark.parametrize(
    "change", ["relabel", "retime", "reject", "delete", "delete twice", "move", "add", "thaw"]
)
def test_any_change_to_a_frozen_set_is_an_error(clean, change):
    clean("split", "--freeze")
    assert clean.findings("--strict", code=0) == []
    clip = next(c for c in clean.clips("--split", "test", "--lang", "en") if c["start"] == 10)
    row = f"{clip['video']},10,15,{';'.join(clip['labels'])},accepted"
    edits = {
        "relabel": ("clips/en.csv", row, f"{clip['video']},10,15,derecho,accepted"),
        "retime": ("clips/en.csv", row, row.replace(",15,", ",16,")),
        "reject": ("clips/en.csv", row, row.replace("accepted", "rejected")),
        "move": ("splits/default.csv", f"{clip['video']},test", f"{clip['video']},train"),
        "add": (
            "splits/default.csv",
            ",train\nhttps://youtu.be/video00011",
            ",test\nhttps://youtu.be/video00011",
        ),
    }
    if change in edits:
        clean.change(*edits[change])
    elif change == "thaw":
        (clean.root / "annotations/frozen/default.csv").unlink()
    else:
        for name in [EN, "annotations/frozen/default.csv"][: 1 + ("twice" in change)]:
            delete_lines_with(clean.root / name, clip["id"])
    assert {f["rule"] for f in clean.findings(code=1) if f["level"] == "error"} == {"frozen"}


def test_a_frozen_split_may_grow_and_its_classes_be_renamed(clean):
    clean("split", "--freeze")
    held_out = clean.clips("--split", "test")[0]["video"]
    clean.load("newvideo001,1,5,fog,en", f"{held_out},100,105,fog,en")
    clean("split")
    clean("label", "rename", "fog", "mist bank")
    assert clean.findings("--strict", code=0) == []


@pytest.mark.parametrize(
    ("name", "old", "new", "rule"),
    [
        ("taxonomy.toml", '[classes."fog"]', '[classes."fog"', "taxonomy"),
        ("taxonomy.toml", '[classes."fog"]', '[classes.Tornado]\n[classes."fog"]', "taxonomy"),
        (
            "taxonomy.toml",
            '[classes."fog"]',
            '[classes.x]\nplaces=["moon"]\n[classes."fog"]',
            "taxonomy",
        ),
        ("queries/tr.toml", '"fog" =', '"fogg" =', "lexicon"),
        ("queries/tr.toml", 'origin = "', 'origin = "hand-', "lexicon"),
        ("splits/default.toml", "seed = 0", 'seed = "x"', "splitsettings"),
    ],
)
def test_a_broken_taxonomy_lexicon_or_setting_has_its_line(clean, name, old, new, rule):
    clean.change(name, old, new)
    text = (clean.root / "annotations" / name).read_text(encoding="utf-8")
    line = text[: text.index(new)].count("\n") + 1
    [(file, found, broken)] = locations(clean.findings(code=1))
    assert (file, broken) == (f"annotations/{name}", rule)
    assert found == line or "Tornado" in new


def test_warnings_can_be_configured_and_accepted(clean):
    clean.load(
        "video000000,100,101,fog,en",
        "video000000,2,7,fog,en",
        "newvideo001,1,5,derecho,en",
        *(f"video000001,{n}00,{n}05,drought,en" for n in range(1, 26)),
    )
    clean.change("queries/tr.toml", '"tayfun"', '"Hortum Anı"')
    (clean.root / "annotations/clips/more.xlsx").touch()
    append_lines(clean, "annotations/sources.csv", "video,duration", "video000000,99")
    rules = [
        "few-videos",
        "length",
        "overlap",
        "past-end",
        "shared-term",
        "stray-file",
        "thin-class",
        "unsplit",
    ]
    assert sorted(finding["rule"] for finding in clean.findings(code=0)) == rules
    clean("check", "--strict", code=1)
    settings = '[check]\nshortest = 1\n[check.rules]\noverlap = "error"\nunsplit = "off"\n'
    (clean.root / "vidi.toml").write_text(settings)
    levels = {finding["rule"]: finding["level"] for finding in clean.findings(code=1)}
    assert levels["overlap"] == "error" and not levels.keys() & {"length", "unsplit"}
    clean("check", "--accept")
    clean.load("video000000,200,300,fog,en", "aaaaaaaaaaa,1,5,fog,en")
    assert {f["rule"] for f in clean.findings("--strict", code=1)} == {"length", "past-end"}


def test_accept_never_hides_an_error(clean):
    append_lines(clean, EN, f"{NEW_ROW_START},100,105,,accepted,en,")
    clean("check", "--accept", code=1)
    assert [finding["rule"] for finding in clean.findings(code=1)] == ["no-label"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32", "utf-8-sig"])
def test_fix_restores_a_file_that_a_spreadsheet_saved(clean, encoding):
    path, clips = clean.root / EN, clean.clips()
    tidy = path.read_text()
    header, *lines = tidy.replace(";", "|").replace(",", ";").splitlines()
    lines = [
        line.replace("wildfire", "WİLDFİRE").replace(";10;15;", ";0:10;15,0;") for line in lines
    ]
    # A sort has taken the header along.
    typed = ["Our clips;;;", *lines[:3], header, *lines[:2:-1], ";;;"]
    path.write_text("\r\n".join(typed), encoding=encoding, newline="")
    assert clean.clips() == clips and clean.findings("--strict", code=0) == []
    append_lines(
        clean,
        "annotations/clips/tr.csv",
        (clean.root / "annotations/clips/tr.csv").read_text().split("\n")[1],
    )
    assert f"fixed {EN}" in clean("check", "--fix").stderr
    assert path.read_text() == "# Our clips\n" + tidy and clean.clips() == clips
    assert "fixed" not in clean("check", "--fix").stderr


def test_fix_leaves_a_file_with_a_real_mistake_alone(clean):
    append_lines(
        clean,
        EN,
        f"{NEW_ROW_START},100,105,FOG,accepted,en,",
        f"{NEW_ROW_START},110,115,floded,accepted,en,",
    )
    before = clean.texts()
    clean("check", "--fix", code=1)
    assert clean.texts() == before


def test_github_gets_escaped_annotations_with_paths_from_the_repository(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    vidi = new_corpus(tmp_path / "data, new")
    append_lines(vidi, EN, "video,start,end,labels", "aaaaaaaaaaa,1,5,100% <b>@all")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
    [line] = vidi("check", "--format", "github", code=1).stdout.splitlines()
    assert line.startswith(
        f"::error file=data%2C new/{EN},line=2,title=unknown-label::unknown label '100%25 <b>@all'"
    )
    summary = (tmp_path / "summary").read_text()
    assert "unknown-label" in summary and "<b>" not in summary and "@all" not in summary


def test_media_finds_each_kind_of_bad_file(vidi, tmp_path):
    source = make_video(tmp_path / "source.mp4", 32, size=(160, 104), cuts=[5.5])
    vidi.load(*(f"{source},{start},{start + 3},fog," for start in range(0, 32, 4)))
    vidi("fetch")
    files = [Path(clip["file"]) for clip in vidi.clips()]
    for path, picture in zip(files[2:], ["black:160x104", "smptebars=160x104"], strict=False):
        ffmpeg("-f", "lavfi", "-i", picture.replace("black", "color=black"), "-t", 3, path)
    make_video(files[4], 2.2, size=(160, 104))
    ffmpeg("-i", files[0], "-vf", "scale=1000:800,fps=5", "-preset", "ultrafast", files[5])
    files[6].write_bytes(files[6].read_bytes()[:-500])
    data = files[7].read_bytes()
    files[7].write_bytes(data[:8000] + bytes(6000) + data[14000:])
    found = [f for f in vidi.findings("--media", code=1) if f["rule"].startswith("media")]
    defects = enumerate(["cut", "black", "frozen", "length", "size", "damaged", "damaged"], 3)
    changes = [(line, "changed") for line in range(4, 10)]
    assert sorted((finding["line"], finding["rule"][6:]) for finding in found) == sorted(
        [*defects, *changes]
    )
    assert not [f for f in vidi.findings(code=0) if f["rule"].startswith("media")]


def test_a_mistyped_status_column_does_not_accept_rejected_clips(clean):
    clean.change("clips/en.csv", "status", "stauts")
    assert locations(clean.findings("--fix", code=1)) == [(EN, 1, "columns")]


def test_a_label_changed_in_the_frozen_file_too_is_caught_and_a_merge_is_shown(clean):
    clean("split", "--freeze")
    clean.commit()
    clean("label", "merge", "flooded", "tornado")
    assert clean.findings(code=0) == [] and "Test set (" in clean("diff", "HEAD").stdout
    clip = next(c for c in clean.clips("--split", "test", "--lang", "en") if c["labels"] == ["fog"])
    row = f"{clip['video']},{clip['start']:g},{clip['end']:g},"
    for name in "clips/en.csv", "frozen/default.csv":
        clean.change(name, f"{row}fog", f"{row}wildfire")
    assert [finding["rule"] for finding in clean.findings(code=1)] == ["frozen"]
