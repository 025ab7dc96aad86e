"""`vidi list` and `vidi status` filter and count the clips."""

A = "aaaaaaaaaaa"
B = "bbbbbbbbbbb"


def test_list_and_status_filter_and_count(vidi):
    vidi.load(f"{A},1,5,fog;flooded,tr", f"{A},6,9,none,en", f"{B},1,5,,")
    assert [clip["start"] for clip in vidi.clips("--label", "Flooded", "--lang", "TR")] == [1]
    assert [clip["video"] for clip in vidi.clips("--status", "proposed", "--lang", "und")] == [B]
    assert len(vidi.clips("--video", f"youtu.be/{A}", "--split", "none")) == 2
    assert "Did you mean" in vidi("list", "--label", "fogg", code=2).stderr
    assert len(vidi("list").stdout.splitlines()) == 4
    assert "2 accepted" in vidi("status").stdout
    assert vidi.json("status", "--json")[0]["labels"] == {"flooded": 1, "fog": 1, "none": 1}


def test_a_filtered_list_has_the_groups_and_parts_of_the_whole_one(corpus, tmp_path):
    pieces = [f"local:{name},1,5,derecho,de" for name in ("video000003_000010_000020.mp4", "a.mp4")]
    hashed = [
        f"local:{'1' * 16}/{name},1,5,{label},fr"
        for name, label in (("a.mp4", "burned"), ("b.mp4", "blocked"))
    ]
    with (corpus.root / "annotations/clips/more.csv").open("w") as file:
        file.write("\n".join(["video,start,end,labels,lang", *pieces, *hashed]))
    first = {clip["video"]: clip["id"] for clip in corpus.clips()}
    for a, b in ("b.mp4", "video000009"), ("video000008", "video000009"):
        corpus("dedup", "--confirm", first[a], first[b])
    corpus("label", "link", "storm", first["video000008"], first["video000002"])
    corpus("split", "--freeze")
    corpus.load(f"{corpus.clips('--split', 'test', '--lang', 'en')[0]['video']},90,95,collapsed,en")
    whole = corpus.clips()
    for option, field, values in (
        ("--label", "labels", ["derecho", "burned", "blocked", "collapsed", "fog"]),
        ("--video", "video", ["a.mp4", "video000002"]),
        ("--split", "split", ["train", "test"]),
        ("--lang", "lang", ["fr", "tr"]),
    ):
        for value in values:
            assert (
                corpus.clips(option, value) == [c for c in whole if value in (c[field] or "")] != []
            )
