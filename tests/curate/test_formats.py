"""Other tools' annotation files, and the families that they belong to."""

import gzip
import json
import zipfile
from datetime import time, timedelta

import openpyxl
import pytest

from tests.conftest import new_corpus, rows
from tests.footage import ffmpeg, frame_numbers, make_video

A, B = "-aaaaaaaaaa", "bbbbbbbbbbb"


@pytest.fixture
def import_file(vidi, tmp_path):
    """Import one file, and return the clips as tuples. `.stderr` then has the messages."""

    def run(content, *options, code=0, name="file"):
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        (tmp_path / name).write_text(text, encoding="utf-8")
        run.stderr = vidi("import", tmp_path / name, *options, code=code).stderr
        return clip_tuples(vidi)

    return run


def clip_tuples(vidi):
    return [(c["video"], c["start"], c["end"], ";".join(c["labels"])) for c in vidi.clips()]


@pytest.mark.parametrize(
    ("name", "clips", "code"),
    [
        ("kinetics400_val_head.csv", 299, 0),
        ("audioset_eval_head.csv", 297, 0),
        ("audioset_eval_spreadsheet_damaged_head.csv", 75, 1),
        ("activitynet_v1-2_head.json", 66, 0),
        ("via3_temporal_project.json", 2, 0),
        ("labelstudio_timeline_annotation.json", 2, 0),
    ],
)
def test_real_samples_import_once_and_pass_check(tmp_path, shared, name, clips, code):
    vidi = new_corpus(tmp_path, "--empty")
    command = ("import", shared / "annotation-formats" / name, "--add-labels")
    vidi(*command, code=code)
    texts = vidi.texts()
    vidi(*command, code=code)
    vidi("check")
    assert len(vidi.clips()) == clips and vidi.texts() == texts


def test_kinetics_keeps_its_split_across_files_and_reports_the_leak(vidi, import_file):
    header = "label,youtube_id,time_start,time_end,split\n"
    import_file(f"{header}fog,{A},1,11,train\nfog,{B},1,11,train\n")
    assert "leaks" not in import_file.stderr
    import_file(f"{header}fog,{A},21,31,validate\n")
    assert "1 video in more than one part" in import_file.stderr
    import_file("youtube_id,time_start,time_end,split\nccccccccccc,1,11,test\n")
    vidi("split")
    assert [(c["split"], c["status"]) for c in vidi.clips()] == [
        *[(part, "accepted") for part in ("train", "val", "train")],
        (None, "proposed"),
    ]
    assert "clip-leak" in [finding["rule"] for finding in vidi.findings(code=0)]


def test_an_imported_split_does_not_alter_the_one_that_vidi_made(corpus):
    corpus("split")
    before = corpus.clips()
    corpus.load("video000000,0,5,fog,val", header="video,start,end,labels,split")
    assert corpus.clips() == before
    assert corpus.clips("--name", "imported")[0]["split"] == "val"


def test_audioset_is_read_clean_damaged_and_with_strong_labels(import_file):
    top = "# Segments csv\n# num_ytids=2, num_segs=2\n"
    top += "# YTID, start_seconds, end_seconds, positive_labels"
    clips = import_file(f'{top}\n{A}, 0.000, 10.000, "/m/01,/m/02"\n', "--add-labels")
    assert clips == [(A, 0, 10, "/m/01;/m/02")]
    damaged = f'{top},,\n#NAME?,1,5," ""/m/01""",,\n{A},0,10," ""/m/01","/m/02""",\n'
    assert import_file(damaged, code=1) == clips and "file:4: a spreadsheet" in import_file.stderr
    strong = (
        f"segment_id\tstart_time_seconds\tend_time_seconds\tlabel\n{B}_30000\t0.1\t2.2\t/m/01\n"
    )
    assert import_file(strong)[1] == (B, 30.1, 32.2, "/m/01")


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        (
            {
                "version": "1.3",
                "database": {B: {"annotations": [{"label": "Fog", "segment": [1.5, 8]}]}},
            },
            "fog",
        ),
        ({B: {"annotations": {"label": "fog", "segment": ["1.5", "8"]}, "subset": "train"}}, "fog"),
        ({f"v_{B}": {"duration": 9, "timestamps": [[1.5, 8]], "sentences": ["A foggy road."]}}, ""),
        ([{"youtube_id": B, "start": 1.5, "end": "0:08", "labels": ["fog"]}], "fog"),
        (json.dumps({"video": B, "segment": [1.5, 8], "label": "fog"}) + "\n", "fog"),
    ],
)
def test_each_json_format_gives_the_same_clip(import_file, content, labels):
    assert import_file(content) == [(B, 1.5, 8, labels)]


def test_a_bad_record_is_refused_alone_with_its_line(import_file):
    good = json.dumps({"video": B, "start": 1, "end": 5, "labels": "fog;flooded"})
    assert import_file(f"{good[:-5]}\n\n{good}\n{{}}\n", code=1) == [(B, 1, 5, "flooded;fog")]
    assert "file:1: " in import_file.stderr and "file:4: " in import_file.stderr
    database = {B: {"annotations": [{"segment": [6, 9]}]}, A: {"annotations": [{"label": "fog"}]}}
    assert len(import_file({"database": database}, code=1)) == 2
    assert f"file:13: '{A}' has no 'segment'" in import_file.stderr


def test_what_list_prints_and_a_corpus_folder_import_back(corpus, tmp_path):
    (tmp_path / "clips.jsonl").write_text(corpus("list", "--json").stdout)
    for number, path in enumerate([tmp_path / "clips.jsonl", corpus.root]):
        other = new_corpus(tmp_path / str(number))
        other("import", path)
        assert other.clips() == corpus.clips()


VIA_ATTRIBUTES = {
    "1": {"anchor_id": "FILE1_Z2_XY0", "type": 4, "options": {"0": "fog", "1": "tornado"}},
    "2": {"anchor_id": "FILE1_Z2_XY0", "type": 2, "options": {"a": "damaged", "b": "blocked"}},
    "3": {"anchor_id": "FILE1_Z2_XY0", "type": 1},
}


def test_via_names_a_file_that_is_filled_in_later(vidi, import_file, tmp_path):
    project = {
        "attribute": VIA_ATTRIBUTES,
        "file": {"7": {"fname": "my storm.mp4", "src": ""}},
        "view": {"2": {"fid_list": [7]}},
        "metadata": {
            "a": {
                "vid": "2",
                "z": [0.5, 2.5],
                "xy": [],
                "av": {"1": "1", "2": "a,b", "3": "so so"},
            },
            "box": {"vid": "2", "z": [1], "xy": [2, 0, 0, 5, 5], "av": {}},
        },
    }
    expected = [("my storm.mp4", 0.5, 2.5, "blocked;damaged;tornado")]
    assert import_file(project) == expected
    vidi("fetch", code=1)
    make_video(tmp_path / "my storm.mp4", 3)
    assert import_file(project) == expected
    vidi("fetch")
    assert frame_numbers(vidi.clips()[0]["file"]) == list(range(15, 75))


def test_both_via_csv_exports_are_read(import_file):
    header = "# Exported using VGG Image Annotator\n# CSV_HEADER = metadata_id,file_list,"
    import_file(
        f"{header}temporal_segment_start,temporal_segment_end,metadata\n"
        '"1_a","[""a.mp4""]",1,5,"{""Activity"":""fog""}"\n'
    )
    assert import_file(
        f"# ATTRIBUTE = {json.dumps(VIA_ATTRIBUTES)}\n"
        f"{header}flags,temporal_coordinates,spatial_coordinates,metadata\n"
        '"1_a","[""a.mp4""]",0,"[6,9]","[]","{""1"":""1""}"\n'
    ) == [("a.mp4", 1, 5, "fog"), ("a.mp4", 6, 9, "tornado")]


RANGES = {"ranges": [{"start": 1, "end": 48}, {"start": 97, "end": 144}], "timelinelabels": ["fog"]}
ANNOTATION = {"result": [{"type": "timelinelabels", "value": RANGES}]}
UPLOAD = {"video": "/data/upload/3/0a1b2c3d-my%20fog.mp4"}


@pytest.mark.parametrize(
    ("content", "options", "rate"),
    [
        ([{"id": 1, "data": UPLOAD, "annotations": [ANNOTATION]}], ["--fps", 12], 12),
        ([{"id": 1, "data": UPLOAD | {"fps": 16}, "annotations": [ANNOTATION]}], [], 16),
        ([{"id": 1, "annotation_id": 2, "videoLabels": [RANGES], **UPLOAD}], ["--fps", 8], 8),
        *(
            (
                {
                    "annotation": ANNOTATION,
                    "task": {"data": UPLOAD | {"rate": 6}},
                    "project": {"label_config": f'<View><Video value="$video" {rate}/></View>'},
                },
                [],
                number,
            )
            for rate, number in [("", 24), ('frameRate="12.0"', 12), ('framerate="$rate"', 6)]
        ),
    ],
)
def test_label_studio_counts_frames_from_one(import_file, content, options, rate):
    assert import_file(content, *options) == [
        ("my fog.mp4", 0, 48 / rate, "fog"),
        ("my fog.mp4", 96 / rate, 144 / rate, "fog"),
    ]


def test_label_studio_with_no_rate_is_not_guessed(import_file):
    assert (
        import_file(
            [{"id": n, "data": UPLOAD, "annotations": [ANNOTATION]} for n in (1, 2)], code=1
        )
        == []
    )
    assert "--fps" in import_file.stderr and len(import_file.stderr.splitlines()) == 1


def test_incidents_positives_checked_negatives_and_no_incident(vidi, import_file):
    images = {
        f"{n}.jpg": {"url": f"https://photos.test/{n}", "incidents": incidents, "places": {}}
        for n, incidents in enumerate([{"flooded": 1, "fog": 0}, {"fog": 0}, {}, {"fog": 2}])
    }
    assert [clip[1:] for clip in import_file(images, code=1)] == [
        (None, None, labels) for labels in ("flooded", "", "none")
    ]
    assert vidi.clips()[1]["status"] == "proposed" and "'3.jpg'" in import_file.stderr


def test_a_workbook_gives_times_as_they_were_typed(vidi, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("Clips")
    for row in [
        ["Our clips"],
        [],
        ["Video", "Start", "End", "Label"],
        [B, 4.2, "0:09", "WİLDFİRE"],
    ]:
        sheet.append(row)
    typed = [
        ("h:mm", time(1, 23), time(1, 30)),
        ("mm:ss.0", time(0, 2, 3, 500_000), time(0, 2, 9)),
        ("[h]:mm:ss", timedelta(hours=25, minutes=30), timedelta(hours=25, minutes=40)),
    ]
    for shown, start, end in typed:
        sheet.append([B, start, end, "fog"])
        for cell in sheet[sheet.max_row][1:3]:
            cell.number_format = shown
    book.save(tmp_path / "clips.xlsx")
    vidi("import", tmp_path / "clips.xlsx")
    assert [clip[1:3] for clip in clip_tuples(vidi)] == [
        (4.2, 9),
        (83, 90),
        (123.5, 129),
        (1530, 1540),
    ]


def test_folder_names_give_class_and_part(vidi, tmp_path):
    for folder in "train/Train_Accident", "test/fog/night", "train/sunny":
        (tmp_path / "set" / folder).mkdir(parents=True)
    make_video(tmp_path / "set/train/Train_Accident/a.mp4", 2)
    for name, colour in ("test/fog/night/b.PNG", "gray"), ("train/sunny/c.jpg", "blue"):
        ffmpeg("-f", "lavfi", "-i", f"color={colour}", "-frames", 1, tmp_path / "set" / name)
    (tmp_path / "set/train/a.info.json").write_text('{"title": "x"}')
    (tmp_path / "set/train/._c.jpg").write_text("a resource fork")
    vidi("import", tmp_path / "set", "--add-labels")
    assert sorted((c["video"], c["end"], *c["labels"], c["split"]) for c in vidi.clips()) == [
        ("a.mp4", 2, "train accident", "train"),
        ("b.PNG", None, "fog", "test"),
        ("c.jpg", None, "sunny", "train"),
    ]


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"%PDF-1.7\n" + bytes(300), "PDF"),
        (gzip.compress(b"video,start"), "GZ"),
        (b"<!DOCTYPE html><html>Sign in</html>", "web page"),
        (b'{"images": [], "categories": []}', "JSON with the keys 'images, categories'"),
        (b"[" * 100_000, "nested too deeply"),
        (b'{"database": {"a": ', "broken JSON"),
        (b"[1, 2]", "text that starts"),
        (b"PK\x03\x04 xl/workbook", "workbook that cannot be read"),
        (b"", "empty file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_something_else_is_refused_in_one_line(vidi, tmp_path, data, kind):
    (tmp_path / "file.csv").write_bytes(data)
    [line] = vidi("import", tmp_path / "file.csv", code=1).output.splitlines()
    assert kind in line


def test_files_past_the_limit_are_refused(vidi, tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.write(b"video,start,end\n" * 300)
        file.truncate(257 * 2**20)
    assert "the limit is 256 MiB" in vidi("import", tmp_path / "huge.csv", code=1).stderr
    for filler in b"\n" * 5_000_001, b"," * 50_000_001:
        (tmp_path / "huge.csv").write_bytes(b"video,start,end\n" + filler)
        assert "past the limit of 5,000,000" in vidi("import", tmp_path / "huge.csv", code=1).stderr
    (tmp_path / "huge.json").write_bytes(b"[" + b"{}," * 10**7 + b"{}]")
    assert "limit of 10,000,000 objects" in vidi("import", tmp_path / "huge.json", code=1).stderr
    monkeypatch.setattr("vidi_tools.curate.formats.workbook._MAX_UNPACKED_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "huge.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", bytes(2**21))
    assert "limit of 1 MiB" in vidi("import", tmp_path / "huge.xlsx", code=1).stderr


def test_an_imported_leak_is_not_added_to_and_a_clip_in_two_parts_is_named(vidi, import_file):
    header = "label,video,from,to,split\n"
    clips = import_file(
        f"{header}fog,{A},1,5,train\nfog,{A},6,9,test\ntornado,{A},1,5,val\n", code=1
    )
    assert clips == [(A, 1, 5, "fog"), (A, 6, 9, "fog")]
    import_file(f"{header}fog,{A},1,5,test\n")
    assert "another part already has 1 clip" in import_file.stderr
    vidi.load(*rows(20))
    assert vidi.json("split", "--json")[0]["balance"]["leaking_groups"] == 1


def test_what_an_import_leaves_out_is_said(import_file):
    import_file(f"video,start,end,note\n{B},1,5,a grey day\n")
    assert "has no labels column. Kept, but not read: note" in import_file.stderr
    import_file([{"id": n, "data": UPLOAD, "annotations": []} for n in (1, 2)])
    assert "task with no span or choice (2 times)" in import_file.stderr


def test_the_folders_that_tell_files_apart_are_the_classes_and_pieces_are_one_video(vidi, tmp_path):
    for seed, name in enumerate([f"fire/{B}_000001_000003", f"no fire/{B}_000010_000012"]):
        (path := tmp_path / f"wildfire/videos/{name}.mp4").parent.mkdir(parents=True)
        make_video(path, 2, size=(64, 64), seed=seed)
    vidi("import", tmp_path / "wildfire", "--add-labels")
    assert sorted(clip["labels"] for clip in vidi.clips()) == [["fire"], ["no fire"]]
    assert len({clip["group"] for clip in vidi.clips()}) == 1
