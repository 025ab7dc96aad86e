"""An import says each thing that must be mended, and says it once."""


def test_an_unknown_label_is_named_once(vidi):
    lines = [f"aaaaaaaaaaa,{start},{start + 5},fight," for start in range(0, 50, 10)]
    run = vidi.load(*lines, "bbbbbbbbbbb,0,5,theft,", "ccccccccccc,0,5,fog,", code=1)
    fight, theft = run.stderr.splitlines()
    assert ":2: unknown label 'fight'" in fight and fight.endswith("5 rows have it.")
    assert ":7: unknown label 'theft'" in theft and "rows have" not in theft
    assert "6 rows refused" in run.stdout
