"""Every export imports again, and the corrections to exported tasks come back."""

import csv
import json
import zipfile
from xml.etree import ElementTree

import openpyxl
import pytest

from tests.conftest import new_corpus
from tests.footage import ffmpeg, make_video
from vidi_tools import api
from vidi_tools.export.stage import FORMATS

YOUTUBE = "-aaaaaaaaaA"
CLIP_FORMATS = [name for name, format in FORMATS.items() if format.unit == "clip"]


@pytest.fixture(scope="module")
def shared_corpus(tmp_path_factory):
    """Clips of a YouTube video and of two local ones, and an image. One clip is proposed."""
    folder = tmp_path_factory.mktemp("round-trip")
    vidi = new_corpus(folder / "corpus")
    for seed, name in enumerate([f"copies/{YOUTUBE}", "şehir", "b"]):
        (folder / name).parent.mkdir(exist_ok=True)
        make_video(folder / f"{name}.mp4", 6, size=(96, 64), fps=10, audio=False, seed=seed)
    ffmpeg("-f", "lavfi", "-i", "color=gray:size=64x64", "-frames", 1, folder / "photo.png")
    vidi("label", "new", "=çığ, snow")
    vidi.load(
        f"{YOUTUBE},1.234,4,fog;train accident,tr,train",
        'şehir.mp4,0,2,"=çığ, snow",,test',
        "şehir.mp4,2.5,4.5,fog,,test",
        "b.mp4,0,2,none,,val",
        "b.mp4,2,5,,,",
        "photo.png,,,flooded,,train",
        header="video,start,end,labels,lang,split",
    )
    vidi("fetch", "--from", folder)
    return vidi


def decisions(vidi):
    """Return the source, times, labels, status and part of each clip, by id."""
    parts = {clip["id"]: clip["split"] for clip in vidi.clips()}
    clips = api.Corpus.open(vidi.root).clips()
    return {clip.id: (*clip.span, clip.labels, clip.status, parts[clip.id]) for clip in clips}


@pytest.mark.parametrize("options", [[], ["--no-media"]])
@pytest.mark.parametrize("format", CLIP_FORMATS)
def test_every_export_imports_again(shared_corpus, out, tmp_path, format, options):
    shared_corpus("export", format, out, *options)
    other = new_corpus(tmp_path / "other", "--empty")
    other("import", out, "--add-labels")
    missing = (out / "missing.txt").read_text() if (out / "missing.txt").exists() else ""
    expected = {
        clip_id: clip
        for clip_id, clip in decisions(shared_corpus).items()
        if clip_id not in missing and ("accepted" in clip or FORMATS[format].is_for_labelling)
    }
    assert decisions(other) == expected and len(expected) >= 4


@pytest.mark.parametrize("format", ["videofolder", "webdataset", "vidi"])
def test_an_export_of_images_imports_again(vidi, out, tmp_path, format):
    vidi("label", "reject", *(clip["id"] for clip in vidi.clips() if clip["end"]))
    vidi("export", format, out)
    other = new_corpus(tmp_path / "other")
    other("import", out)
    assert [(c["id"], c["labels"]) for c in other.clips()] == [
        (c["id"], c["labels"]) for c in vidi.clips("--status", "accepted")
    ]


def test_a_shard_that_is_cut_short_is_refused(vidi, out):
    vidi("export", "webdataset", out, "--no-media")
    shard = out / "test/test-000000.tar"
    shard.write_bytes(shard.read_bytes()[:1024])
    assert "cut short" in vidi("import", out, code=1).stderr


def update(vidi, *paths, dry_run=False, code=0):
    return vidi("import", "--update", *paths, *(["--dry-run"] if dry_run else []), code=code)


def clip_at(vidi, start):
    return next(clip for clip in vidi.clips() if clip["start"] == start)


class Table:
    """An exported table, edited by the start of each clip, and saved as a spreadsheet would."""

    def __init__(self, vidi, out):
        vidi("export", "table", out)
        self.path = out.parent / "edited.csv"
        with (out / "clips.csv").open(encoding="utf-8-sig") as file:
            self.rows = list(csv.DictReader(file))

    def edit(self, old_start, **cells):
        next(row for row in self.rows if row["start"] == old_start).update(cells)
        return self

    def save(self, delimiter=",", encoding="utf-8", without=()):
        columns = sorted(self.rows[0].keys() - set(without))
        with self.path.open("w", encoding=encoding, newline="") as file:
            writer = csv.DictWriter(file, columns, delimiter=delimiter, extrasaction="ignore")
            writer.writeheader()
            writer.writerows(reversed(self.rows))
        return self.path


@pytest.mark.parametrize("saved_as", [(",", "utf-8"), (";", "cp1254"), ("\t", "utf-16")])
def test_a_table_s_edits_are_shown_as_diff_does_and_applied_once(vidi, out, saved_as):
    vidi.commit()
    table = Table(vidi, out).edit("2", labels="Tornado", status="Accepted").edit("2.5", end="4,25")
    path = table.save(*saved_as)
    before = vidi.texts()
    preview = update(vidi, path, dry_run=True).stdout
    assert vidi.texts() == before and "2 clips would change" in preview
    shown = update(vidi, path).stdout
    changes, _ = vidi("diff", "HEAD").stdout.split("Scores on the split default cannot be compared")
    assert shown == changes + "6 rows: 2 clips changed\n"
    assert shown == preview.replace("would change", "changed")
    assert clip_at(vidi, 2)["labels"] == ["tornado"] and clip_at(vidi, 2.5)["end"] == 4.25
    after = vidi.texts()
    assert "0 clips changed" in update(vidi, path).stdout and vidi.texts() == after


def test_an_old_row_never_undoes_a_newer_edit(vidi, out):
    table = Table(vidi, out).edit("2.5", labels="tornado").edit("2", status="rejected")
    vidi("label", "set", "wildfire", clip_at(vidi, 2.5)["id"], clip_at(vidi, None)["id"])
    vidi("label", "rename", "train accident", "derailment")
    said = update(vidi, table.save(), code=1).stderr
    assert said.count("error") == 1 and "changed in the corpus too" in said
    assert clip_at(vidi, 2.5)["labels"] == clip_at(vidi, None)["labels"] == ["wildfire"]
    assert clip_at(vidi, 2)["status"] == "rejected"
    assert "`version` is gone" in update(vidi, table.save(without=["version"]), code=1).stderr


@pytest.mark.parametrize(
    ("start", "cells", "cause"),
    [
        ("2.5", {"labels": "tornado"}, "frozen"),
        ("2", {"id": "c123", "labels": "fog"}, "no clip has this id"),
        ("2", {"id": ""}, "no id"),
        ("2", {"labels": "fgo"}, "unknown label"),
        ("2", {"labels": "zzzzzz"}, "vidi label new"),
        ("2", {"status": "accepted"}, "needs a label"),
        ("2", {"end": "0"}, "ends before it starts"),
        ("2", {"start": "0", "end": "2"}, "another clip has that span"),
        ("2", {"video": YOUTUBE, "labels": "fog"}, "sorted whole"),
        ("1.234", {"start": "1234", "end": "4000"}, "a spreadsheet turned"),
        ("", {"start": "1", "end": "2"}, "an image has none"),
    ],
)
def test_a_bad_row_is_refused_by_line(vidi, out, start, cells, cause):
    if cause == "frozen":
        vidi("split", "--freeze")
    path = Table(vidi, out).edit(start, **cells).save()
    before = vidi.texts()
    [error] = api.update_clips(api.Corpus.open(vidi.root), [path]).refused
    assert cause in error.message and error.line > 1 and vidi.texts() == before


def test_a_table_of_ids_and_labels_is_enough_unless_its_rows_disagree(vidi, tmp_path):
    first, second = clip_at(vidi, 2)["id"], clip_at(vidi, 2.5)["id"]
    (path := tmp_path / "fix.csv").write_text(f"id,label\n{first},fog\n{second},none\n{second},fog")
    assert update(vidi, path, code=1).stderr.count("in another way") == 2
    assert clip_at(vidi, 2)["labels"] == clip_at(vidi, 2.5)["labels"] == ["fog"]


def test_a_leak_does_not_block_tasks_and_a_status_chooses_them(vidi, out):
    vidi("dedup", "--confirm", clip_at(vidi, 1.234)["id"], clip_at(vidi, 2.5)["id"])
    assert vidi("export", "table", out, "--status", "proposed").stdout.startswith("1 clip ")
    vidi("export", "kinetics", out, "--status", "proposed", code=2)


def test_label_studio_s_annotations_come_back(vidi, out):
    vidi("export", "labelstudio", out)
    tasks = [task for path in out.glob("*tasks.json") for task in json.loads(path.read_text())]
    choices = {
        choice.get("value") for choice in ElementTree.parse(out / "config.xml").iter("Choice")
    }
    assert len(tasks) == 6 and {"=çığ, snow", "tornado", "none", "rejected"} <= choices
    assert "0 clips changed" in update(vidi, out / "tasks.json").stdout
    for task in tasks:
        link = task["data"].get("video") or task["data"]["image"]
        assert (out / link.partition("?d=")[2]).is_file()
        task["annotations"] = task.pop("predictions")
        values = {each["from_name"]: each["value"] for each in task["annotations"][0]["result"]}
        if task["data"]["clip_start"] == "1.234":
            values["labels"]["choices"] = ["tornado"]
            values["span"]["ranges"][0]["start"] = 26
        if "image" in task["data"]:
            values["status"]["choices"] = ["rejected"]
    (path := out / "done.json").write_text(json.dumps(tasks))
    assert "--update" in vidi("import", path, code=1).stderr
    assert "2 clips changed" in update(vidi, path).stdout
    assert (clip_at(vidi, 2.234)["end"], clip_at(vidi, 2.234)["labels"]) == (4, ["tornado"])
    assert clip_at(vidi, None)["status"] == "rejected"
    assert "0 clips changed" in update(vidi, path).stdout


def test_cvat_s_annotations_come_back(vidi, out):
    vidi("export", "cvat", out)
    assert "6 rows: 0 clips changed" in update(vidi, *out.glob("tasks/*.xml")).stdout
    task = ElementTree.parse(out / f"tasks/{clip_at(vidi, 2.5)['id']}.xml").getroot()
    marker, label = task.findall("track")
    declared = json.loads((out / "labels.json").read_text())[0]["attributes"]
    assert {each.get("name") for each in marker[0]} == {each["name"] for each in declared}
    label.set("label", "tornado")
    marker[0].set("frame", "3")
    ElementTree.SubElement(marker, "box", frame="15", outside="1")
    with zipfile.ZipFile(path := out / "task.zip", "w") as archive:
        archive.writestr("annotations.xml", ElementTree.tostring(task))
    assert "--update" in vidi("import", path, code=1).stderr
    update(vidi, path)
    assert (clip_at(vidi, 2.8)["end"], clip_at(vidi, 2.8)["labels"]) == (4, ["tornado"])
    assert "0 clips changed" in update(vidi, path).stdout


def test_a_table_saved_as_a_workbook_comes_back(vidi, out):
    rows = Table(vidi, out).edit("2.5", start=2.75).rows
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for cells in [rows[0].keys(), *(row.values() for row in rows)]:
        sheet.append(list(cells))
    book.save(out / "edited.xlsx")
    assert "6 rows: 1 clip changed" in update(vidi, out / "edited.xlsx").stdout
    assert clip_at(vidi, 2.75)["end"] == 4.5


def test_a_point_that_groups_thousands_is_no_retiming(vidi, out):
    vidi.load(f"{YOUTUBE},1200,1210,fog,")
    path = Table(vidi, out).edit("1200", start="1.200", end="1.210").save()
    assert "turned the time 1200 into 1.2" in update(vidi, path, code=1).stderr


def test_an_export_of_sequences_is_not_taken_for_a_folder_of_images(vidi, out):
    out.mkdir()
    for name in (".vidi-export", "sequences.jsonl", "scene.tif"):
        (out / name).write_text("{}")
    assert "satellite sequences" in vidi("import", out, code=1).stderr
