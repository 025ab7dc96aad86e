"""`vidi export`: each format loads in its real reader, and no export harms a file."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from tests import scenes
from tests.conftest import new_corpus
from vidi_tools.export.manifest import file_checksum
from vidi_tools.export.stage import FORMATS

IDS = ["-aaaaaaaaaa", *(f"video{n:06}" for n in range(7))]


@pytest.fixture(scope="module")
def shared_corpus(tmp_path_factory):
    """Eight videos of two clips. One clip is proposed, and one video is not on disk."""
    folder = tmp_path_factory.mktemp("export")
    vidi = new_corpus(folder / "corpus")
    rows = [
        f"{video},{span}"
        for video in IDS
        for span in ("0,2,train accident;fog,tr", "2.5,4.5,=cmd|x,")
    ]
    vidi.load(*rows, f"{IDS[1]},1,2,,", options=["--add-labels"])
    chance = np.random.default_rng(0)
    for video in IDS[:-1]:
        scenes.write(folder / f"{video}.mp4", scenes.coloured("fog", chance, count=40))
    vidi("fetch", "--from", folder)
    vidi("split", "--ratios", "50/25/25")
    return vidi


def exportable_clips(vidi, media=True):
    """Return (id, part, *labels) for each clip that an export should hold."""
    clips = vidi.clips("--status", "accepted")
    return {(c["id"], c["split"], *c["labels"]) for c in clips if c["file"] or not media}


def file_contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize("how", ["by card", "as videofolder", "no media"])
def test_videofolder_loads_with_datasets(vidi, out, tmp_path, how):
    import datasets

    vidi("export", "videofolder", out, *["--no-media"] * (how == "no media"))
    where = {"path": "videofolder", "data_dir": str(out)} if "as" in how else {"path": str(out)}
    if how != "no media":
        texts = dict.fromkeys(
            ["id", "source", "youtube_id", "lang", "group"], datasets.Value("string")
        )
        times = dict.fromkeys(["start", "end"], datasets.Value("float64"))
        # Decoding would need torchcodec.
        video = {
            "video": datasets.Video(decode=False),
            "labels": datasets.List(datasets.Value("string")),
        }
        where["features"] = datasets.Features(texts | times | video)
    loaded = datasets.load_dataset(**where, cache_dir=str(tmp_path / "cache"), streaming=True)
    rows = [
        (part[:3] if part == "validation" else part, row)
        for part in loaded
        for row in loaded[part].with_format("arrow")
    ]
    rows = [(part, row.to_pylist()[0]) for part, row in rows]
    assert sorted((row["id"], part, *row["labels"]) for part, row in rows) == sorted(
        exportable_clips(vidi, how != "no media")
    )
    assert IDS[0] in {row["youtube_id"] for _, row in rows}
    assert how == "no media" or all(Path(row["video"]["path"]).is_file() for _, row in rows)


def test_the_card_and_croissant_say_what_is_there(vidi, out):
    import mlcroissant

    (vidi.root / "vidi.toml").write_text('[dataset]\nname = "Ours: <b>"\nlicense = "cc-by-4.0"\n')
    said = vidi("export", "videofolder", out).stderr
    assert (
        "each of 2 is not on disk" in said
        and len((out / "missing.txt").read_text().splitlines()) == 2
    )
    card = (out / "README.md").read_text().split("---\n", 2)[2]
    assert "14 clips of 7 sources" in card and "<b>" not in card and "Weber" in card
    required = "name description license url creator datePublished distribution conformsTo"
    assert all(map(json.loads((out / "croissant.json").read_text()).get, required.split()))
    records = list(mlcroissant.Dataset(out / "croissant.json").records("train"))
    assert {record["train/id"].decode() for record in records} == {
        c[0] for c in exportable_clips(vidi) if c[1] == "train"
    }


def test_webdataset_gives_each_clip_s_bytes(vidi, out, monkeypatch):
    import webdataset

    monkeypatch.setattr("vidi_tools.export.formats.webdataset._SHARD_CLIPS", 3)
    vidi("export", "webdataset", out)
    files, found = {clip["id"]: clip["file"] for clip in vidi.clips()}, set()
    for shard in out.glob("*/*.tar"):
        for sample in webdataset.WebDataset(str(shard), shardshuffle=False):
            assert sample["mp4"] == Path(files[sample["__key__"]]).read_bytes()
            found.add((sample["__key__"], shard.parent.name, *json.loads(sample["json"])["labels"]))
    assert found == exportable_clips(vidi) and (out / "train/train-000001.tar").exists()


@pytest.mark.parametrize("format", ["vidi", "kinetics"])
def test_lists_import_back_and_no_label_is_a_formula(vidi, out, tmp_path, format):
    vidi("export", format, out)
    other = new_corpus(tmp_path / "other")
    other("import", out, "--add-labels")
    assert exportable_clips(other, media=False) == exportable_clips(vidi, media=False)
    assert format == "kinetics" or {clip["lang"] for clip in other.clips()} == {"tr", None}
    rows = [row for path in out.rglob("*.csv") for row in csv.DictReader(path.open())]
    assert "'=cmd" in {row["label"] for row in rows} and IDS[0] in {
        row["youtube_id"] for row in rows
    }
    copied = next(out.glob(f"*/train accident/{IDS[0]}_000000_000002.mp4"))
    assert copied.read_bytes() == Path(vidi.clips()[0]["file"]).read_bytes()


def test_the_published_annotations_and_local_images_import_back(vidi, out, tmp_path, shared):
    first, second = new_corpus(tmp_path / "first"), new_corpus(tmp_path / "second")
    first("import", shared / "vidi-published", code=1)
    first("add", next(shared.glob("images/*/*/*.jpg")), "--label", "none")
    first("export", "vidi", out, "--no-media")
    second("import", out)
    assert second.clips() == first.clips() and len(list(out.glob("data/*.csv"))) == 44


def test_mmaction_and_fiftyone_keep_labels_and_parts(vidi, out, tmp_path):
    assert "multi_class=True" in vidi("export", "mmaction", out).stderr
    classes, ids = (
        (out / "classes.txt").read_text().splitlines(),
        {Path(c["file"] or "").stem: c["id"] for c in vidi.clips()},
    )
    lines = [
        (part, *line.split(" "))
        for part in ("train", "val", "test")
        for line in (out / f"{part}.txt").read_text().splitlines()
    ]
    assert {
        (ids[(out / path).resolve(True).stem], part, *(classes[int(n)] for n in numbers))
        for part, path, *numbers in lines
    } == exportable_clips(vidi)
    vidi("export", "fiftyone", out)
    found = {
        (
            ids[(path.parent / f"data/{key}.mp4").resolve(True).stem],
            path.parent.name,
            *(classes[each["label"]] for each in spans),
        )
        for path in out.glob("*/labels.json")
        for key, spans in json.loads(path.read_text())["labels"].items()
    }
    assert found == exportable_clips(vidi) and not (out / "videos").exists()


@pytest.mark.parametrize("format", [name for name in FORMATS if name != "stac"])
def test_the_same_corpus_gives_the_same_bytes_and_no_media_gives_none(vidi, out, tmp_path, format):
    vidi("export", format, out)
    vidi("export", format, tmp_path / "again", "--no-media")
    assert sum(map(len, file_contents(tmp_path / "again").values())) < 60_000 and not list(
        (tmp_path / "again").rglob("*.mp4")
    )
    vidi("export", format, tmp_path / "again")
    assert file_contents(tmp_path / "again") == file_contents(out)


def test_foreign_and_edited_files_are_never_touched(vidi, out, tmp_path):
    out.mkdir()
    (out / "README.md").write_text("mine")
    assert "README.md" in vidi("export", "videofolder", out, code=2).stderr
    assert file_contents(out) == {Path("README.md"): b"mine"}
    vidi("export", "mmaction", out)
    (out / "classes.txt").write_text("edited")
    vidi("export", "mmaction", out, code=2)
    (tmp_path / "precious").write_text("outside")
    owned = json.loads((out / ".vidi-export").read_text())
    owned["files"]["../precious"] = [file_checksum(tmp_path / "precious")]
    (out / ".vidi-export").write_text(json.dumps(owned))
    vidi("export", "kinetics", out)
    assert [
        path.read_text() for path in (out / "README.md", out / "classes.txt", tmp_path / "precious")
    ] == ["mine", "edited", "outside"]


@pytest.mark.parametrize(("format", "kind"), [("mmaction", "*.mp4"), ("webdataset", "*.tar")])
def test_media_that_a_user_replaced_are_kept(vidi, out, format, kind):
    vidi("export", format, out)
    (mine := next(out.rglob(kind))).unlink()
    mine.write_text("mine")
    vidi("export", format, out, code=2)
    gives_a_part = format == "webdataset"
    vidi("export", "kinetics", out, "--no-media", code=2 if gives_a_part else 0)
    assert mine.read_text() == "mine" and (gives_a_part or list(out.rglob(kind)) == [mine])


def test_the_dropped_copy_of_a_frozen_clip_is_not_handed_on(vidi, out):
    vidi("split", "--freeze")
    copy, tested = (vidi.clips("--split", part)[0] for part in ("train", "test"))
    vidi("dedup", "--confirm", copy["id"], tested["id"])
    vidi("split")
    vidi("export", "vidi", out, "--no-media")
    assert copy["id"] in (out / "missing.txt").read_text()
    assert copy["video"] not in (out / "data/fog.csv").read_text()


def test_a_leaking_split_is_not_exported(vidi, out):
    vidi(
        "dedup", "--confirm", *(vidi.clips("--split", part)[0]["id"] for part in ("train", "test"))
    )
    assert "leaks" in vidi("export", "kinetics", out, code=1).stderr and not out.exists()


def test_a_corpus_of_images_is_an_imagefolder(tmp_path, out):
    import datasets

    scenes.build(tmp_path, scenes.photographed, ["fog", "flooded"], 10)(
        "export", "videofolder", out
    )
    loaded = datasets.load_dataset(str(out), cache_dir=str(tmp_path / "cache"))
    assert sum(map(len, loaded.values())) == 20 and loaded["test"][0]["image"].size == (56, 40)


def test_the_link_that_a_killed_export_left_is_not_written_through(vidi, out):
    clip_file = Path(vidi.clips()[0]["file"])
    content = clip_file.read_bytes()
    out.mkdir()
    (out / ".vidi-export.part").hardlink_to(clip_file)
    vidi("export", "mmaction", out)
    assert clip_file.read_bytes() == content and not (out / ".vidi-export.part").exists()
