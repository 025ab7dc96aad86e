"""`vidi split`: no leak, even classes, and nothing moves once it is placed."""

from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import pytest

from tests.conftest import new_corpus, rows
from tests.footage import make_video


def parts_by_clip(vidi, *options):
    return {clip["id"]: clip["split"] for clip in vidi.clips(*options)}


def parts_by_video(vidi, *options):
    found = defaultdict(set)
    for clip in vidi.clips(*options):
        found[clip["video"]].add(clip["split"])
    return found


def pair_clips_of_parts(vidi, first, second, verdict=""):
    """Record a clip of each of two parts as duplicates, and return the two clips."""
    a, b = (vidi.clips("--split", part)[0] for part in (first, second))
    (vidi.root / "annotations/duplicates.csv").write_text(
        f"a,b,verdict\n{a['id']},{b['id']},{verdict}\n"
    )
    return a, b


def test_the_published_annotations_meet_every_target_with_the_documented_hash(vidi, shared):
    vidi("import", shared / "vidi-published", code=1)
    [result] = vidi.json("split", "--json")
    clips = vidi.clips()
    assert all(len(found) == 1 for found in parts_by_video(vidi).values())
    totals = Counter(label for clip in clips for label in clip["labels"])
    languages = Counter(clip["lang"] for clip in clips)
    misses = []
    for part in "train", "val", "test":
        members = [clip for clip in clips if clip["split"] == part]
        for lang, number in languages.items():
            share = sum(clip["lang"] == lang for clip in members) / len(members)
            assert abs(share - number / len(clips)) <= 0.01
        for label, total in totals.items():
            videos = [clip["video"] for clip in members if label in clip["labels"]]
            assert len(set(videos)) >= 2
            if part != "train":
                misses.append(abs(len(videos) - total / 10))
    assert sum(misses) / len(misses) <= 0.35 and max(misses) <= 3.5
    assert result["balance"]["mean_miss"] == pytest.approx(sum(misses) / len(misses), abs=1e-3)
    manual = (Path(__file__).parents[2] / "docs/splits.md").read_text()
    assert result["hash"] in manual and result["test_id"] in manual


def test_the_seed_decides_and_the_order_of_rows_does_not(corpus, tmp_path):
    corpus("split")
    shuffled = new_corpus(tmp_path / "shuffled")
    shuffled.load(*Random(1).sample(rows(120), len(rows(120))))
    path = shuffled.root / "annotations/clips/en.csv"
    header, *lines = path.read_text().splitlines()
    path.write_text("\n".join([header, *reversed(lines)]))
    shuffled("split")
    assert parts_by_clip(shuffled) == parts_by_clip(corpus)
    shuffled("split", "--reset", "--seed", 1)
    assert parts_by_clip(shuffled) != parts_by_clip(corpus)


def test_a_grown_corpus_moves_nothing_and_a_rerun_writes_nothing(corpus):
    corpus("split")
    before = parts_by_clip(corpus)
    corpus.load(*rows(60, first=120), "video000001,100,105,fog,en")
    assert corpus.json("split", "--json")[0]["placed"] == 60
    after = parts_by_clip(corpus)
    assert after.items() >= before.items()
    assert all(len(found) == 1 and None not in found for found in parts_by_video(corpus).values())
    assert Counter(after.values())["test"] == pytest.approx(len(after) / 10, abs=3)
    texts = corpus.texts()
    corpus("split")
    assert corpus.texts() == texts


def test_other_options_need_reset_or_another_name(corpus):
    corpus("split")
    before = parts_by_clip(corpus)
    assert "--reset" in corpus("split", "--ratios", "60/20/20", code=2).stderr
    corpus("split", "--ratios", "80/0/20", "--name", "no-val")
    assert set(parts_by_clip(corpus, "--name", "no-val").values()) == {"train", "test"}
    assert parts_by_clip(corpus) == before


@pytest.mark.parametrize(
    "options", ["--ratios 80/10", "--ratios 80/10/20", "--folds 1", "--folds 500", "--name ../x"]
)
def test_wrong_options_write_nothing(corpus, options):
    before = corpus.texts()
    corpus("split", *options.split(), code=2)
    assert corpus.texts() == before


def test_a_frozen_split_gives_new_videos_to_training_and_keeps_its_held_out_clips(corpus):
    corpus("split", "--freeze")
    before = parts_by_clip(corpus)
    held_out = corpus.clips("--split", "test")[0]["video"]
    corpus.load(*rows(20, first=120), f"{held_out},100,105,fog,en")
    corpus("split")
    new = {clip["video"]: clip["split"] for clip in corpus.clips() if clip["id"] not in before}
    assert new.pop(held_out) is None and set(new.values()) == {"train"}
    assert parts_by_clip(corpus).items() >= before.items()
    assert "frozen" in corpus("split", "--reset", code=2).stderr


def test_a_new_pair_moves_the_held_out_side_to_training_unless_it_is_denied(corpus):
    corpus("split")
    before = parts_by_clip(corpus)
    pair_clips_of_parts(corpus, "train", "test", "denied")
    corpus("split")
    assert parts_by_clip(corpus) == before
    _, held_out = pair_clips_of_parts(corpus, "train", "test")
    assert f"{held_out['video']} moved from test to train" in corpus("split").stderr
    assert parts_by_video(corpus)[held_out["video"]] == {"train"}


def test_in_a_frozen_split_a_new_pair_drops_the_training_side(corpus):
    corpus("split", "--freeze")
    trained, held_out = pair_clips_of_parts(corpus, "train", "test")
    assert f"{trained['video']} left train" in corpus("split").stderr
    corpus("split")
    found = parts_by_video(corpus)
    assert (found[trained["video"]], found[held_out["video"]]) == ({None}, {"test"})


def test_folds_are_even_and_do_not_leak(corpus):
    corpus("split", "--folds", 5)
    sizes = Counter(parts_by_clip(corpus).values())
    assert len(sizes) == 5 and max(sizes.values()) - min(sizes.values()) <= 6
    assert all(len(found) == 1 for found in parts_by_video(corpus).values())


def test_by_clip_prints_its_leak(corpus):
    printed = corpus("split", "--by", "clip").stdout
    held_out = [clip for clip in corpus.clips() if clip["split"] != "train"]
    found = parts_by_video(corpus)
    leak = 100 * sum("train" in found[clip["video"]] for clip in held_out) / len(held_out)
    assert leak > 50 and f"{leak:.1f}% of the held-out clips" in printed


def test_only_accepted_clips_are_placed_and_what_cannot_be_met_is_named(corpus):
    corpus.load("video999999,1,5,derecho,en", "video999998,1,5,,en")
    said = corpus("split").stderr
    assert "test has fewer than 2 videos of: derecho" in said
    found = parts_by_video(corpus)
    assert (found["video999999"], found["video999998"]) == ({"train"}, {None})


def test_only_fetched_places_what_is_on_disk(vidi, tmp_path):
    vidi.load(*rows(4), f"{make_video(tmp_path / 'here.mp4', 3, audio=False)},,,fog,de")
    assert "vidi fetch" in vidi("split", "--only-fetched", code=1).stderr
    vidi("fetch", "--lang", "de", "--no-search")
    assert "clips on disk" in vidi("split", "--only-fetched").stdout
    assert [clip["video"] for clip in vidi.clips() if clip["split"]] == ["here.mp4"]


def test_a_clip_that_is_listed_by_its_id_follows_its_event_into_training(vidi):
    vidi.load("video000001,1,5,fog,en")
    [clip] = vidi.clips()
    (vidi.root / "annotations/sequences.csv").write_text(
        "id,event,date,crs,x,y,labels\n"
        "a-0,a,2022-03-01,EPSG:32632,0,0,flooded\n"
        "b-0,b,2022-03-01,EPSG:32632,51200,0,flooded\n"
    )
    vidi("label", "link", "a", clip["id"])
    placements = vidi.root / "annotations/splits/default.csv"
    placements.parent.mkdir(exist_ok=True)
    placements.write_text(f"unit,part\n{clip['id']},test\na-0,train\nb-0,test\n")
    assert "moved to train, where its event is" in vidi("split").stderr
    assert parts_by_clip(vidi) == {clip["id"]: "train"}
