"""Which clips the queues and the agreement take in."""

from vidi_tools.records.audits import Audit

FLOODED = {"flooded": 0.9, "fog": 0.01}
REVIEWS_HEADER = "id,reviewer,status,labels,first_reviewer,first_status,first_labels"


def write_table(vidi, name, *lines):
    (vidi.root / "annotations" / name).write_text("\n".join(lines) + "\n")


def test_the_listing_gives_the_reviewer(vidi, pictures):
    pictures.add("a")
    pictures.add("b")
    pictures.accept("a", "fog")
    assert [clip["reviewer"] for clip in vidi.clips()] == ["Ada", None]


def test_a_clip_without_labels_has_the_class_of_its_best_suggestion(pictures):
    pictures.add("labelled", FLOODED, labels=["fog"])
    pictures.add("suggested", FLOODED)
    pictures.add("unscored")
    pictures.add("replaced", FLOODED).write_text("REPLACED")
    assert pictures.queue(label="flooded") == ["suggested"]
    assert pictures.queue(label="fog") == ["labelled"]
    assert pictures.queues_of("Ada", labels="Flooded").queue("all")["items"] == [["suggested"]]


def test_a_pair_is_shown_if_either_clip_has_the_class(vidi, pictures):
    for name, label in {"a": "fog", "b": "flooded", "c": "flooded"}.items():
        pictures.add(name, labels=[label], status="accepted")
    write_table(vidi, "duplicates.csv", "a,b,score", "a,b,0.8", "b,c,0.9")
    assert pictures.queue("pairs", "fog") == ["a b"]
    assert pictures.queue("pairs", "flooded") == ["a b", "b c"]
    assert pictures.queue("pairs", "tornado") == []


def test_a_clip_accepted_on_the_page_is_audited_until_its_labels_are_confirmed(vidi, pictures):
    for name in "ab":
        pictures.add(name, FLOODED)
        pictures.accept(name, "fog")
    assert pictures.queue("audits") == ["a", "b"]
    with pictures.corpus.edit() as edit:
        edit.put(Audit(id="a", labels=("fog",), reviewer="Ada"))
    write_table(vidi, "reviews.csv", REVIEWS_HEADER, "b,Li,accepted,fog,Ada,accepted,fog")
    assert pictures.queue("audits") == []
    pictures.accept("a", "tornado")
    assert pictures.queue("audits") == ["a"]


def test_a_second_pass_knows_a_reviewer_in_any_letter_case(vidi, pictures):
    for name, reviewer in {"own": "Ada", "done": "Li", "open": "Li"}.items():
        pictures.add(name, labels=["fog"], status="accepted", reviewer=reviewer)
    write_table(vidi, "reviews.csv", REVIEWS_HEADER, "done,ADA,accepted,fog,Li,accepted,fog")
    assert pictures.queues_of("ada", second=True).queue("second")["items"] == [["open"]]


def test_agreement_follows_the_filters_and_counts_a_person_once(vidi, pictures):
    for name, lang in {"a": "tr", "b": "tr", "c": "en"}.items():
        pictures.add(name, labels=["fog"], status="accepted", lang=lang)
    write_table(
        vidi,
        "reviews.csv",
        REVIEWS_HEADER,
        "a,Li,accepted,fog,Ada,accepted,fog",
        "a,li,accepted,fog,Ada,accepted,fog",
        "b,ada,accepted,fog,Ada,accepted,fog",
        "b,Li,accepted,fog,Ada,accepted,fog",
        "c,Li,accepted,flooded,Ada,accepted,fog",
    )

    def agreement(*filters):
        return vidi("review", "--agreement", *filters).stdout

    assert agreement().startswith("2 of 3 ")
    assert agreement("--lang", "tr").startswith("2 of 2 ")
    assert agreement("--label", "flooded").startswith("0 of 1 ")
    assert agreement("--label", "flooded", "--lang", "tr").startswith("There is no second")
    vidi("review", "--agreement", "--label", "flodded", code=2)
