"""A dry run writes nothing, and an import fills only the cells that no earlier one has filled."""

from tests.footage import make_video
from vidi_tools import api
from vidi_tools.curate.formats.entry import Entry
from vidi_tools.curate.import_merger import ImportMerger
from vidi_tools.curate.import_storing import store_items
from vidi_tools.records.clips import Clip


def test_a_dry_run_gives_the_same_result_and_writes_nothing(corpus, tmp_path):
    video = tmp_path / "footage.mp4"
    make_video(video, 2)
    items = [
        Entry("a.csv", 2, str(video), "0", "1", labels="meteor", split="train"),
        Entry("a.csv", 3, "aaaaaaaaaaa", "0", "5", labels="fog", split="test"),
        Entry("a.csv", 4, "video000000", "0", "5", labels="meteor"),
    ]
    opened = api.Corpus.open(corpus.root)
    before = corpus.texts()
    dry = store_items(opened, items, add_labels=True, restore=False, dry_run=True)
    assert corpus.texts() == before
    assert not (corpus.root / "vidi.local.toml").exists()
    assert (len(dry.added), dry.new_classes) == (2, ["meteor"])
    assert dry == store_items(opened, items, add_labels=True, restore=False)


def test_an_import_fills_an_empty_cell_once_and_overwrites_none(vidi):
    corpus = api.Corpus.open(vidi.root)

    def merge(restore=False, **fields):
        with corpus.edit() as edit:
            merger = ImportMerger(edit, corpus.taxonomy, restore=restore)
            merger.merge(Clip.of("https://youtu.be/aaaaaaaaaaa", 1, 5, labels=("fog",), **fields))
            completed = merger.finish().completed
        (clip,) = corpus.clips()
        return completed, clip.event, clip.extra.get("a;b", "")

    cells = {"event": "storm", "extra": {"a;b": "mist"}}
    assert merge() == (0, "", "")
    assert merge(**cells) == (1, "storm", "mist")
    assert merge(event="other", extra={"a;b": "other"}) == (0, "storm", "mist")
    vidi.change("clips/und.csv", "storm,mist", ",")
    assert merge(**cells) == (0, "", "")
    assert merge(restore=True, **cells) == (1, "storm", "mist")
