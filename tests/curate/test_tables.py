"""The general table reader: what it reads with no option, what it asks, and what it refuses."""

import csv
import json
import shlex

import openpyxl
import pytest
from hypothesis import given, settings, strategies as st

from tests.conftest import new_corpus
from tests.footage import frame_numbers, make_video
from vidi_tools import api
from vidi_tools.curate.formats.entry import Entry, ReadOptions
from vidi_tools.curate.formats.tabular import read_text_table
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import parse_time

A, B = "aB3xYz9-k1Q", "Zq7Lm_p2Xv8"
FOG = [(A, 10, 15, "fog")]


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        if not isinstance(content, str | bytes):
            content = json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("tables") / "video.mp4", 3, audio=False)


def stored(vidi):
    return api.Corpus.open(vidi.root).clips()


def spans(vidi):
    return sorted(
        (c.video.rpartition("/")[2].removeprefix("local:"), c.start, c.end, ";".join(c.labels))
        for c in stored(vidi)
    )


def suggested_arguments(question):
    [command] = [line for line in question.splitlines() if line.startswith("    vidi import")]
    return shlex.split(command)[1:]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (f"youtubeId,t_start,t_end,label\n{A},10,15,fog", ""),
        (f"# Video\tStart (ms)\tStop [ms]\tClass\n{A}\t10000\t15,000\tfog", ""),
        (f"video,start_frame,end_frame,fps,tags\n{A},250,375,25,fog", ""),
        (f"video,startFrame,endFrame,label\n{A},100,150,fog", "--fps 10"),
        (f"video,start_frame,stop_frame,start_time,stop_time,label\n{A},1,2,0:10,0:15,fog", ""),
        (f"video,start_ms,end_ms,label,note\n{A},1.0E+04,15 000 ms,fog,a stray \x1b code", ""),
        (f"video,start_us,end_us,label\n{A},10000000,15000000,fog", ""),
        (f"video,Start (min),End (min),label\n{A},0:10,0.25,fog", ""),
        (f"video,onset,offset,event_label\n{A},10,15,fog", ""),
        (f"video,start,duration,labels\n{A},10,5,fog", ""),
        (f"Video list\n# video start end label\n{A}  10   15 fog ", ""),
        (f"{A},10", "--columns video=1,start=2 --length 5 --label fog"),
        (f"a,b,c,d\nfog,{A},10,15", "--columns video=2,start=3,end=4,labels=1"),
        (f"Film,In,Out,Kind\n{A},10,15,fog", "--columns video=film,start=In,end=Out,labels=Kind"),
        ([{"url": A, "annotations": [{"start": 10, "end": 15, "label": "fog"}]}], ""),
        ({"clips": [{"ytid": A, "span": {"from": 10, "to": 15}, "labels": {"fog": 1}}]}, ""),
    ],
)
def test_names_or_options_settle_the_reading(vidi, write, content, options):
    vidi("import", write(content), *options.split())
    assert spans(vidi) == FOG


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"video_id,start,end,fps,label\n{A},300,450,30,fog", FOG),
        (f"video,start,end,label\n{A},10000,15000,fog", FOG),
        (f"video,start_frame,end_frame,label\n{A},300,450,fog", FOG),
        (f"video,début,fin,label\n{A},10,15,fog", FOG),
        (f"video,when,label\n{A},0:10-0:15,fog", FOG),
        (f"video,start,end,kind\n{A},10,15,fog", FOG),
        (f"video,start,end,event\n{A},10,15,fog", FOG),
        (f"clip;from;until;what\n{A};10;15,0;fog", FOG),
        (f"video,start,end,label,text\n{A},10,15,7,fog", FOG),
        (
            f"video,start,end,start_time,end_time,label\n{A},300,450,10.0,15.1,fog",
            [(A, 10, 15.1, "fog")],
        ),
        (f"video_id,url,start time,end time,label\nvideo0,https://youtu.be/{A},10,15,fog", FOG),
        (f"video,start,duration_ms,label\n{A},10000,5000,fog", FOG),
        (f"video,start_frame,num_frames,fps,label\n{A},100,50,10,fog", FOG),
        (f"video,t-init,t-end,label\n{A},10,15,fog", FOG),
        (f"video,start,end,label,label 2\n{A},10,15,fog,flooded", [(A, 10, 15, "flooded;fog")]),
        ("video,start,end,label\na.mp4,300,450,fog", [("a.mp4", 10, 15, "fog")]),
        (f"video,first_frame,last_frame,label\n{A},300,450,fog", FOG),
        ([{"vid": A, "windows": [[10, 15]], "label": "fog"}], FOG),
        (f'{A},30,"rain, heavy",train', [(A, 30, 40, "rain, heavy")]),
        (
            "cam_1  1.5 4 on fire\ncam_1 5 9 fog",
            [("cam_1", 1.5, 4, "on fire"), ("cam_1", 5, 9, "fog")],
        ),
        (
            "a.mp4 fog 30 150 300 450\nb.mp4 fog 60 180 -1 -1",
            [("a.mp4", 1, 5, "fog"), ("a.mp4", 10, 15, "fog"), ("b.mp4", 2, 6, "fog")],
        ),
    ],
)
def test_a_question_changes_nothing_and_its_command_works(vidi, write, content, expected):
    before = vidi.texts()
    question = vidi("import", write(content, "my table"), "--add-labels", code=1).stderr
    assert "would read the first rows as" in question and vidi.texts() == before
    vidi(*suggested_arguments(question))
    assert spans(vidi) == expected


def test_a_workbook_with_no_header_is_read_by_position(vidi, tmp_path):
    book = openpyxl.Workbook()
    book.active.append([A, 10, 15, "fog"])
    book.save(tmp_path / "book.xlsx")
    vidi(*suggested_arguments(vidi("import", tmp_path / "book.xlsx", code=1).stderr))
    assert spans(vidi) == FOG


def test_a_time_column_is_not_passed_over_for_a_file_at_hand(vidi, write, video):
    write(video.read_bytes(), "street.mp4")
    table = write("video,timestamp,labels\nstreet.mp4,1,fog")
    assert "'timestamp'" in vidi("import", table.parent, code=1).stderr and not stored(vidi)
    vidi("import", table, "--columns", "keep=timestamp")
    assert spans(vidi) == [("street.mp4", 0, 3, "fog")]


def test_a_file_s_length_and_its_place_in_a_source_are_no_question(vidi, write, video):
    write(video.read_bytes(), "street.mp4")
    header = "file,seconds,width,height,source,source_start,source_end,label_origin"
    vidi.load(f"street.mp4,3.0,320,640,{A},17,20,model", header=header)
    assert spans(vidi) == [("street.mp4", 0, 3, "")]


@pytest.mark.parametrize(
    ("options", "code", "says"),
    [
        ("--columns begin=2", 2, "these roles: video"),
        ("--columns start=9", 1, "position from 1 to 4, or one of: video, start"),
        ("--encoding klingon", 2, "no encoding"),
        ("--label fgo", 1, "unknown label"),
        ("--length nan", 2, "above 0"),
    ],
)
def test_a_wrong_option_is_named(vidi, write, options, code, says):
    table = write(f"video,start,end,labels\n{A},10,15,fog")
    assert says in vidi("import", table, *options.split(), code=code).stderr
    assert not stored(vidi)


def test_a_dry_run_shows_the_clips_and_stores_nothing(vidi, write):
    before = vidi.texts()
    table = write(f"video,start,end,labels\n{A},10,15,hail")
    assert f"{A} 10-15 hail" in vidi("import", table, "--dry-run", "--add-labels").stdout
    assert vidi.texts() == before


def test_bare_names_are_local_and_fetch_fills_them(vidi, write, video, tmp_path):
    write(video.read_bytes(), "street_view.mp4")
    vidi.load("harbour_cam,1,2,fog,", "street_view,1,2,fog,", "P01_11,1,2,fog,", f"{A},1,2,fog,")
    youtube, absent, harbour, at_hand = [
        next(clip.video for clip in stored(vidi) if name in clip.video)
        for name in (A, "P01_11", "harbour_cam", "street_view")
    ]
    assert (youtube, absent) == (f"https://youtu.be/{A}", "local:P01_11")
    assert harbour == "local:harbour_cam" and at_hand.endswith("/street_view.mp4")

    other = new_corpus(tmp_path / "other")
    other.load("harbour_cam,1,2,fog,", "twice.mp4,1,2,fog,")
    for name, padding in ("a/harbour_cam.MP4", b""), ("a/twice.mp4", b""), ("b/twice.mp4", b" "):
        (tmp_path / "drive" / name).parent.mkdir(parents=True, exist_ok=True)
        write(video.read_bytes() + padding, f"drive/{name}")
    other("fetch", "--from", tmp_path / "drive", code=1)
    fetched, ambiguous = other.clips()
    assert frame_numbers(fetched["file"]) == list(range(30, 60)) and not ambiguous["file"]


def test_a_download_beside_the_table_leaves_an_id_an_id(vidi, write, video):
    write(video.read_bytes(), f"{A}.mp4")
    vidi.load(f"{A},1,2,fog,")
    assert stored(vidi)[0].video == f"https://youtu.be/{A}"


def test_a_row_of_sums_is_no_video(vidi):
    assert ":3: 'Total'" in vidi.load("cam_1,1,5,fog,", "Total,1,5,,", code=1).stderr


def test_two_absent_files_of_one_name_are_not_one_source(vidi):
    said = vidi.load("a/1.mp4,1,5,fog,", "b/1.mp4,1,5,flooded,", code=1).stderr
    assert ":3: 'b/1.mp4' and 'a/1.mp4'" in said and spans(vidi) == [("1.mp4", 1, 5, "fog")]


def test_events_and_groups_join_and_other_columns_are_kept(vidi):
    vidi.load(
        f"{A},1,5,fog,Москва 2020,,7,=1+1",
        f"{B},1,5,fog,Москва 2020,x,8,https://host.test/a?token=SECRET",
        "c.mp4,1,5,fog,,x,9,",
        "d.mp4,1,5,fog,Казань 2020,,10,",
        header="video,start,end,labels,event,group,ID,caption",
    )
    groups = [clip["group"] for clip in vidi.clips()]
    assert len(set(groups[:3])) == 1 and groups[3] != groups[0]
    (vidi.root / "vidi.db").unlink()
    [clip] = [clip for clip in stored(vidi) if A in clip.video]
    assert clip.extra == {"original ID": "7", "caption": "'=1+1"}
    assert b"SECRET" not in b"".join(vidi.texts().values())


def test_a_huge_value_leaves_the_corpus_readable(vidi, write):
    vidi("import", write([{"video": A, "segment": [10, 15], "label": "fog", "pose": [0] * 10**5}]))
    (vidi.root / "vidi.db").unlink()
    assert spans(vidi) == FOG


def test_a_comma_divides_only_classes(vidi):
    cells = ['"flooded, damaged"', '"rain, heavy"', "hail", '"hail,fog"']
    vidi.load(*(f"{A},{n},9,{cell}," for n, cell in enumerate(cells)), options=["--add-labels"])
    assert [span[3] for span in spans(vidi)] == [
        "damaged;flooded",
        "rain, heavy",
        "hail",
        "fog;hail",
    ]


@pytest.mark.parametrize(
    ("other_row", "cell", "seconds"),
    [("1;1.206,5", "1.200", 1200), ("1;2.5", "1.200", 1.2), ("1;2,5", "1.200", None)],
)
def test_the_other_cells_say_what_a_mark_means(vidi, write, other_row, cell, seconds):
    table = write(f"video;start;end;labels\n{B};{other_row};fog\n{A};0;{cell};fog")
    said = vidi("import", table, code=0 if seconds else 1).stderr
    assert (A, 0, seconds, "fog") in spans(vidi) or ":3: the time '1.200' is ambiguous" in said


def test_a_code_page_is_named_and_a_stray_byte_refused(vidi, write):
    header = "video,start,end,labels,note\n"
    stray = f"{header}{A},1,5,fog,sığınak\n{B},1,5,fog,d".encode() + b"\xe9luge"
    assert "table.csv:3: the byte 0xE9" in vidi("import", write(stray), code=1).stderr
    turkish = f"{header}{A},1,5,fog,şiddetli yağış ve yoğun sis".encode("cp1254")
    assert "read as cp1254" in vidi("import", write(turkish)).stderr
    vidi("import", write(f"{header}{B},1,5,fog,łąka".encode("cp1250")), "--encoding", "cp1250")
    assert {clip.extra["note"][:4] for clip in stored(vidi)} == {"şidd", "łąka"}


@pytest.mark.parametrize("name", ["clips/und.csv", "taxonomy.toml"])
def test_a_corpus_file_is_never_decoded_by_a_guess(vidi, name):
    vidi.load(f"{A},1,5,fog,")
    path = vidi.root / "annotations" / name
    content = "# sığınak\n".encode() + b"# d\xe9luge\n" + path.read_bytes()
    path.write_bytes(content)
    assert f"{name}:2" in vidi("check", code=1).output
    assert "as UTF-8" in vidi("add", B, 1, 5, "--label", "fog", code=1).stderr
    vidi("check", "--fix", code=1)
    assert path.read_bytes() == content


def test_one_part_is_no_default_split_until_a_second_comes(vidi):
    header = "video,start,end,labels,split"
    for _ in range(2):
        assert "'imported'" in vidi.load(f"{A},1,5,fog,test", header=header).stderr
    assert vidi.clips()[0]["split"] is None
    assert "'default'" in vidi.load(f"{B},1,5,fog,train", header=header).stderr
    assert {clip["video"]: clip["split"] for clip in vidi.clips()} == {A: "test", B: "train"}
    assert not [name for name in vidi.texts() if "splits/imported" in name]


def test_thousands_of_bad_rows_stop_the_reading(vidi, monkeypatch):
    monkeypatch.setattr("vidi_tools.curate.formats.reading._MAX_BAD_ROWS_IN_A_ROW", 50)
    [line] = vidi.load(f"{A},1,5,fog,", *[f"{A},5,1,fog,"] * 150, code=1).stderr.splitlines()
    assert "imported nothing from it" in line and not stored(vidi)


def test_notes_and_file_lists_do_not_hide_a_folder_s_media(vidi, write, video, tmp_path):
    (tmp_path / "set/fog").mkdir(parents=True)
    write(video.read_bytes(), "set/fog/a.mp4")
    write("The video is from 2020\nvideo\nsee the link to it", "set/README.txt")
    write("fog/a.mp4 1", "set/train.txt")
    write("<notes/>", "set/notes.xml")
    assert "train.txt was not read" in vidi("import", tmp_path / "set").stderr
    assert spans(vidi) == [("a.mp4", 0, 3, "fog")]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(0, 10**6), min_size=1, max_size=4),
    st.sampled_from(",;\t| "),
    st.sampled_from([("t_start", "t_end"), ("Start(ms)", "End(ms)"), ("startFrame", "stopFrame")]),
    st.permutations(range(4)),
)
def test_any_layout_gives_the_same_spans(frames, separator, names, order):
    scale = {"t_start": 0.04, "Start(ms)": 40, "startFrame": 1}[names[0]]
    rows = [["video", *names, "label"]]
    rows += [[A, f"{n * scale:.2f}", f"{(n + 50) * scale:.2f}", "fog"] for n in frames]
    text = "\n".join(separator.join(row[index] for index in order) for row in rows)
    entries = list(read_text_table(text, "table", ReadOptions(Taxonomy(), fps=25)))
    assert all(isinstance(entry, Entry) for entry in entries)
    times = [(parse_time(entry.start), parse_time(entry.end)) for entry in entries]
    assert times == [(n / 25, (n + 50) / 25) for n in frames]


# The options that read each real table. Those that name whole files are in the next test.
REAL_TABLES = {
    "kinetics400_val_head.csv": "",
    "hvu_val_head.csv": "",
    "msasl_test_head.json": "--columns start=start_time,end=end_time,labels=text",
    "taichi_metadata_head.csv": "--times frames",
    "vggsound_head.csv": "--columns video=1,start=2,labels=3,split=4 --length 10",
    "audiocaps_val_head.csv": "--length 10",
    "epic_kitchens_100_validation_head.csv": "--columns labels=verb",
    "BaseballPitch_test.txt": "--columns video=1,start=2,end=3 --label BaseballPitch",
}
CRIME_OPTIONS = "--columns video=1,labels=2,start=3+5,end=4+6 --times frames --fps 30"


def expected_reading(shared, name):
    with (shared / "annotation-formats/EXPECTED.csv").open(encoding="utf-8") as file:
        return next(row for row in csv.DictReader(file) if row["file"] == name)


def assert_has_clip(vidi, expected, whole=(0, 3)):
    times = [float(expected[key]) for key in ("start", "end")] if expected["end"] else whole
    labels = ";".join(sorted(expected["labels"].split(";")))
    assert (expected["video"].rpartition("/")[2], *times, labels) in spans(vidi)


@pytest.mark.parametrize("name", REAL_TABLES)
def test_one_command_reads_each_real_table(tmp_path, shared, name):
    vidi = new_corpus(tmp_path, "--empty")
    command = ("import", shared / "annotation-formats" / name, "--add-labels")
    if REAL_TABLES[name]:
        assert "would read" in vidi(*command, code=1).stderr
    vidi(*command, *REAL_TABLES[name].split())
    expected = expected_reading(shared, name)
    assert len(stored(vidi)) == int(expected["clips"])
    assert_has_clip(vidi, expected)


@pytest.mark.parametrize(
    ("name", "options", "clips", "absent"),
    [
        ("ucf_crime_temporal_head.txt", CRIME_OPTIONS, 63, 142),
        ("ucf101_trainlist01_head.txt", "--columns video=1,labels=folder", 1, 199),
        ("hvu_mmaction2_video_test_anno.json", "", 1, 0),
    ],
)
def test_a_real_row_with_no_times_needs_its_file(
    tmp_path, shared, write, video, name, options, clips, absent
):
    vidi = new_corpus(tmp_path / "corpus", "--empty")
    expected = expected_reading(shared, name)
    table = write((shared / "annotation-formats" / name).read_bytes(), name)
    if not expected["end"]:
        (tmp_path / expected["video"]).parent.mkdir(exist_ok=True)
        write(video.read_bytes(), expected["video"])
    said = vidi("import", table, "--add-labels", *options.split(), code=int(absent > 0)).stderr
    assert said.count("only it can tell where a row with no times ends") == absent
    assert len(stored(vidi)) == clips == int(expected["clips"]) - absent
    assert_has_clip(vidi, expected)


def test_times_that_count_from_an_excerpt_are_a_question(vidi, shared):
    table = shared / "annotation-formats/dota_metadata_val_head.json"
    assert "cannot add one column to another" in vidi("import", table, code=1).stderr


@pytest.mark.parametrize("names", [("P01_11", "P01_11.MP4"), ("P01_11.MP4", "P01_11")])
def test_a_video_with_and_without_its_extension_is_one_source(vidi, names):
    for name in names:
        vidi.load(f"{name},1,5,fog,", f"{name},{10 + len(name)},40,fog,")
    clips = vidi.clips()
    assert len(clips) == 3 and {clip["video"] for clip in clips} == {names[0]}


def test_both_spellings_of_a_video_in_one_table_are_one_group(vidi):
    vidi.load("P01_11,1,5,fog,", "P01_11.MP4,10,15,fog,", "P01_12,1,5,fog,")
    assert len({clip["group"] for clip in vidi.clips()}) == 2


def test_a_column_of_flags_named_label_is_not_taken_for_the_classes(vidi, tmp_path):
    rows = [
        "classname,youtube_id,start,end,label",
        "fog,dQw4w9WgXcQ,1.5,4,1",
        "fog,dQw4w9WgXcQ,6,9,-1",
    ]
    (table := tmp_path / "flags.csv").write_text("\n".join(rows))
    asked = vidi("import", table, "--add-labels", code=1).stderr
    assert "labels=classname" in asked and not vidi.clips()


def test_spaces_within_a_cell_do_not_hide_a_header(vidi, tmp_path):
    (table := tmp_path / "packed.csv").write_text(
        "id,scene,actions\n46GP8,Hall,c1 11.9 21.2;c2 0 2\n"
    )
    assert "no header" not in vidi("import", table, code=1).stderr


def test_a_file_whose_rows_are_all_refused_adds_no_class(vidi):
    before = vidi.texts()
    vidi.load("dQw4w9WgXcQ,9,5,locusts,", options=["--add-labels"], code=1)
    assert vidi.texts() == before
