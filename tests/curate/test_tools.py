"""Importing the files of CVAT, ELAN, BORIS and Label Studio, and folders of less usual media."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.conftest import new_corpus
from tests.footage import ffmpeg, make_video
from vidi_tools.media.frames import sample_frames


def clip_tuples(vidi):
    return [(c["video"], c["start"], c["end"], ";".join(c["labels"])) for c in vidi.clips()]


@pytest.fixture
def import_text(vidi, tmp_path):
    """Import one file, and return the clips as tuples. `.stderr` then has the messages."""

    def run(text, *options, code=0, encoding="utf-8"):
        (tmp_path / "file").write_text(text, encoding=encoding)
        run.stderr = vidi("import", tmp_path / "file", *options, code=code).stderr
        return clip_tuples(vidi)

    return run


@pytest.mark.parametrize(
    ("name", "options", "count", "clip"),
    [
        ("cvat_video_jaad_0246.xml", ["--fps", 30], 2, ("video_0246.mp4", 0.066, 0.7, "ped")),
        ("elan_pear_story.eaf", [], 44, ("example.mp4", 5, 48.843, "Pear Story")),
        ("boris_aggregated_events_head.csv", [], 56, ("6008.mp4", 689, 989.023, "NotHoldingBaby")),
    ],
)
def test_real_files(tmp_path, shared, name, options, count, clip):
    vidi = new_corpus(tmp_path, "--empty")
    said = vidi("import", shared / "annotation-formats" / name, "--add-labels", *options).stdout
    assert said.startswith(f"{count} rows")
    found = [(*span, label) for *span, labels in clip_tuples(vidi) for label in labels.split(";")]
    assert clip in found and len(found) == count


def track(label, *frames, task=1):
    """Return a CVAT track with a box on each frame. A negative frame is `outside`."""
    boxes = "".join(f'<box frame="{abs(n)}" outside="{int(n < 0)}"/>' for n in frames)
    return f'<track label="{label}" task_id="{task}">{boxes}</track>\n'


def cvat(meta, *tracks):
    return (
        f"<annotations><version>1.1</version><meta>{meta}</meta>\n{''.join(tracks)}</annotations>"
    )


TASK = "<task><id>1</id><size>100</size><source>a.mp4</source></task>"


def test_a_cvat_track_gives_a_clip_each_time_that_it_is_visible(import_text):
    assert import_text(cvat(TASK, track("fog", 10, 11, -30, 50, 79)), "--fps", 10) == [
        ("a.mp4", 1, 3, "fog"),
        ("a.mp4", 5, 8, "fog"),
    ]


def test_a_cvat_project_numbers_its_frames_through_its_tasks(vidi, tmp_path):
    second = "<task><id>2</id><frame_filter>step=5</frame_filter><source>b.mp4</source></task>"
    meta = f"<project><tasks>{TASK}{second}</tasks></project>"
    with zipfile.ZipFile(tmp_path / "project.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        text = cvat(meta, track("fog", 0, -20), track("flooded", 110, 135, task=2))
        archive.writestr("annotations.xml", text)
    vidi("import", tmp_path / "project.zip", "--fps", 10)
    assert clip_tuples(vidi) == [("a.mp4", 0, 2, "fog"), ("b.mp4", 1, 4, "flooded")]


def test_cvat_s_frame_rate_comes_from_the_video_and_is_never_guessed(import_text, tmp_path):
    text = cvat(TASK, track("fog", 4, -24))
    assert import_text(text, code=1) == [] and "--fps" in import_text.stderr
    make_video(tmp_path / "a.mp4", 3, fps=8, audio=False)
    assert import_text(text) == [("a.mp4", 0.5, 3, "fog")]


def test_cvat_for_images(import_text):
    image = '<image id="0" name="x/a.jpg"><tag label="fog"/><box label="flooded"/></image>'
    assert import_text(cvat("", image)) == [("a.jpg", None, None, "flooded;fog")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE annotations [<!ENTITY a "b">]><annotations>&a;</annotations>', "DOCTYPE"),
        ("<annotations>" + "<a>" * 10_000, "nested"),
        ("<annotations>\n<track>", "file:2: this XML is broken"),
        ('<?xml version="1.0" encoding="x"?><annotations/>', "broken"),
        ("<annotations/>", "not CVAT's"),
        (cvat(TASK, '<track label="fog"><box frame="x"/></track>'), "file:2: this lacks"),
        (cvat("<job><id>1</id></job>", track("fog", 1)), "names no video"),
        ("<ANNOTATION_DOCUMENT/>", "names no video"),
    ],
    ids=range(8),
)
def test_bad_xml_is_refused_with_its_cause(import_text, text, cause):
    assert import_text(text, "--fps", 10, code=1) == [] and cause in import_text.stderr


def test_xml_has_a_limit_on_its_elements(import_text, monkeypatch):
    monkeypatch.setattr("vidi_tools.curate.formats.xml_files._MAX_ELEMENTS", 10)
    assert import_text(cvat(TASK, track("fog", *range(9))), code=1) == []
    assert "limit of 10 elements" in import_text.stderr


def annotation(start, end, value):
    return (
        f'<ANNOTATION><ALIGNABLE_ANNOTATION TIME_SLOT_REF1="{start}" TIME_SLOT_REF2="{end}">'
        f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION>"
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_elan_reads_the_top_tiers_at_the_video_s_times(import_text, encoding):
    text = f"""<ANNOTATION_DOCUMENT><HEADER TIME_UNITS="milliseconds">
    <MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/a.wav" MIME_TYPE="audio/x-wav"/>
    <MEDIA_DESCRIPTOR MEDIA_URL="file:///C:/my%20şey.mp4" TIME_ORIGIN="500"/></HEADER><TIME_ORDER>
    <TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="0"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="2001"/>
    <TIME_SLOT TIME_SLOT_ID="c" TIME_VALUE="9000"/><TIME_SLOT TIME_SLOT_ID="d"/></TIME_ORDER>
    <TIER TIER_ID="event">{annotation("a", "b", "fog")}{annotation("c", "d", "fog")}</TIER>
    <TIER TIER_ID="flooded">{annotation("b", "c", "")}</TIER>
    <TIER TIER_ID="note" PARENT_REF="event">{annotation("a", "b", "thick")}</TIER>
    </ANNOTATION_DOCUMENT>"""
    assert import_text(text, code=1, encoding=encoding) == [
        ("my şey.mp4", 0.5, 2.501, "fog"),
        ("my şey.mp4", 2.501, 9.5, "flooded"),
    ]
    assert "file:6: this annotation has no times" in import_text.stderr
    assert "not 'note'" in import_text.stderr


def test_boris_aggregated_events(import_text):
    text = """Observation id;Time offset (s);Behavior;Behavioral category;Behavior type;\
Start (s);Stop (s);Media file name
one;10;fog;;STATE;11,000;14,500;C:\\monday\\a.mp4
one;10;fog;;POINT;12;12;C:\\monday\\a.mp4
two;0;flooded;;STATE;1,250;4;C:\\tuesday\\a.mp4
playlist;0;fog;;STATE;1;4;b.mp4
playlist;0;fog;;STATE;601;604;c.mp4
"""
    assert import_text(text, code=1) == [
        ("monday_a.mp4", 1, 4.5, "fog"),
        ("tuesday_a.mp4", 1.25, 4, "flooded"),
    ]
    assert import_text.stderr.count("several videos") == 2 and "point event" in import_text.stderr


def test_boris_tabular_events_are_paired(import_text):
    text = """Observation id,one
Time offset (s),1.0

Time,Media file path,Subject,Behavior,Behavioral category,Status
2,/v/a.mp4,x,fog,,START
3,/v/a.mp4,y,fog,,START
5,/v/a.mp4,x,fog,,STOP
8,/v/a.mp4,y,fog,,STOP
9,/v/a.mp4,y,flooded,,START
"""
    assert import_text(text.replace(",", "\t"), code=1) == [
        ("a.mp4", 1, 4, "fog"),
        ("a.mp4", 2, 7, "fog"),
    ]
    assert "file:9: this event lacks a start or a stop" in import_text.stderr


@pytest.mark.parametrize(
    ("link", "name"),
    [
        ("s3://bucket/{}/clip.mp4", "{}_clip.mp4"),
        ("/data/local-files/?d={}/day/clip.mp4", "{}_day_clip.mp4"),
        ("/data/upload/3/{}-clip.mp4", "{}_clip.mp4"),
    ],
)
def test_label_studio_videos_of_one_name_stay_apart(import_text, link, name):
    labels = {"0000000a": "wildfire", "0000000b": "landslide"}
    tasks = []
    for folder, label in labels.items():
        value = {"ranges": [{"start": 1, "end": 100}], "timelinelabels": [label]}
        annotations = [{"result": [{"value": value}]}]
        tasks.append({"data": {"video": link.format(folder)}, "annotations": annotations})
    assert import_text(json.dumps(tasks), "--fps", 25) == [
        (name.format(folder), 0, 4, label) for folder, label in labels.items()
    ]
    assert "2 files are named clip.mp4" in import_text.stderr


def test_a_folder_gives_all_that_decodes_and_names_the_rest(vidi, tmp_path):
    (folder := tmp_path / "set/fog").mkdir(parents=True)
    red = ("-f", "lavfi", "-i", "color=red:size=720x576:rate=25")
    for name in ("a.VOB", "b.mxf", "c.dv"):
        ffmpeg(*red, "-t", 0.4, "-pix_fmt", "yuv420p", folder / name)
    ffmpeg(*red, "-frames", 1, "-f", "mjpeg", folder / "d.jfif")
    ffmpeg(*red, "-frames", 1, "-s", "64x64", folder / "e.avif")
    for name in ("1.cr2", "2.cr2", "3.CR2", "4.cr2", "notes.pdf"):
        (folder / name).write_bytes(b"\0")
    said = vidi("import", tmp_path / "set").stderr
    assert "skipped 4 files" in said and "fog/1.cr2" in said and "fog/notes.pdf" in said
    vidi("fetch")
    clips = vidi.clips()
    assert sorted((clip["video"][0], clip["end"]) for clip in clips) == [
        *((name, 0.4) for name in "abc"),
        *((name, None) for name in "de"),
    ]
    for clip in clips:
        [picture] = sample_frames(Path(clip["file"]), lambda _: 1, 16).pictures
        assert picture[8, 8, 0] > 200 > 50 > picture[8, 8, 1]
