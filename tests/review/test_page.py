"""The review page in Chromium: its keys, its queues and a second pass."""

from playwright.sync_api import expect

from tests.bench.replacing import replace_footage
from tests.footage import frame_numbers
from tests.review.driving import (
    TITLE,
    press,
    read_annotation_csv,
    statuses_and_labels,
)


def test_keys_accept_reject_label_and_undo(vidi, serve, visit):
    page, before = visit(serve()), vidi.texts()
    expect(page.locator("h2")).to_have_text(TITLE)
    expect(page.locator(".choice").nth(1)).to_contain_text("pushes the sea")
    page.wait_for_function("() => document.querySelector('video').currentTime > 0")
    press(page, "Enter", "-", "1", "3", then="3 of 4")
    expect(page.locator(".choice[aria-pressed=true] b")).to_have_text(["flooded"])
    page.keyboard.type("avalan")
    press(page, "Enter", "Enter", then="4 of 4")
    assert statuses_and_labels(vidi)[:4] == [
        ("accepted", "fog"),
        ("rejected", "fog"),
        ("accepted", "flooded", "snowslide avalanche"),
        ("proposed", "fog"),
    ]
    assert [row["reviewer"] for row in read_annotation_csv(vidi, "clips/und.csv")] == [
        "Ayşe"
    ] * 3 + [""] * 3
    press(page, *["Control+z"] * 3, then="1 of 4")
    assert vidi.texts() == before


def test_a_trim_is_exact_to_the_frame_and_a_wider_span_is_fetched(vidi, serve, visit):
    page = visit(serve())
    page.wait_for_function("() => document.querySelector('video').currentTime > 0")
    page.evaluate(
        "() => { const v = document.querySelector('video'); v.pause(); v.currentTime = 0.01; }"
    )
    press(page, *"....[", *"." * 20, "]", then="1.133 to 1.833 s")
    press(page, "Enter", then="2 of 4")
    press(page, "}", then="5 to 8 s")
    page.wait_for_function("() => document.querySelector('video')?.duration > 2.9")
    press(page, "ArrowLeft", then="1 of 4")
    page.wait_for_function("() => document.querySelector('video')?.duration < 0.8")
    trimmed, widened, *_ = vidi.clips()
    assert frame_numbers(trimmed["file"]) == list(range(34, 55))
    assert (
        frame_numbers(widened["file"]) == list(range(150, 240)) and widened["status"] == "proposed"
    )


def test_a_replaced_file_is_shown_without_what_was_derived_from_the_old_one(vidi, serve, visit):
    def shown_widths():
        page.wait_for_function("() => document.querySelector('video')?.videoWidth > 0")
        strip = page.locator("img[src^=strip]")
        expect(strip).not_to_have_js_property("naturalWidth", 0)
        video_width = page.locator("video").evaluate("video => video.videoWidth")
        return video_width, strip.evaluate("picture => picture.naturalWidth")

    page = visit(serve())
    _, old_strip_width = shown_widths()
    expect(page.locator(".choice", has_text="storm surge")).to_have_count(1)
    proposed, *_, doubted = vidi.clips()
    replace_footage(proposed["file"], "wildfire")
    replace_footage(doubted["file"], "wildfire", same_size=False)
    page.reload()
    video_width, strip_width = shown_widths()
    assert video_width == 56 and strip_width != old_strip_width
    expect(page.locator(".choice", has_text="storm surge")).to_have_count(0)
    page.click("text=Audits")
    expect(page.locator("#place")).to_have_text("1 of 1")


def test_the_grid_the_audits_and_the_pairs(vidi, serve, visit):
    page = visit(serve())
    page.check("#grid")
    page.locator(".tile").nth(2).click()
    press(page, "Enter", then="That was the last one")
    assert [status for status, _ in statuses_and_labels(vidi)[:4]] == [
        "accepted",
        "accepted",
        "proposed",
        "accepted",
    ]
    page.uncheck("#grid")
    page.click("text=Audits")
    expect(page.locator("#place")).to_have_text("1 of 5")  # with the three just accepted
    page.click("text=Duplicates")
    page.wait_for_function(
        """() => { const [a, b] = document.querySelectorAll('video');
        return b?.currentTime > 0.3 && Math.abs(a.currentTime - b.currentTime - 0.5) < 0.12; }"""
    )
    press(page, "-", then="That was the last one")
    expect(page.locator("#toast")).to_contain_text("stay in one group")
    assert [
        (row["verdict"], row["reviewer"]) for row in read_annotation_csv(vidi, "duplicates.csv")
    ] == [("denied", "Ayşe")]
    page.click("text=Disputes")
    expect(page.locator("h1")).to_have_text("No disputes")


def test_a_second_pass_is_blind_keeps_both_verdicts_and_reports_agreement(vidi, serve, visit):
    page, before = visit(serve(second=True, reviewer="Li"), "1 of 2"), statuses_and_labels(vidi)
    assert "فيضان" not in page.content() and page.locator(".choice[aria-pressed=true]").count() == 0
    expect(page.locator(".choice")).to_have_count(0)
    press(page, "Enter", then="needs a label")
    for label, then in ("fog", "2 of 2"), ("flooded", "That was the last one"):
        page.keyboard.type(label)
        press(page, "Enter", "Enter", then=then)
    assert statuses_and_labels(vidi) == before
    assert sorted(
        (r["reviewer"], r["first_labels"], r["labels"])
        for r in read_annotation_csv(vidi, "reviews.csv")
    ) == [
        ("Li", "fog", "flooded"),
        ("Li", "fog", "fog"),
    ]
    assert (
        vidi("review", "--agreement").stdout == "1 of 2 second verdicts agree (50%, kappa 0.00).\n"
    )
    page = visit(serve())
    page.click("text=Disputes")
    expect(page.locator("aside")).to_contain_text("Li, blind: accepted flooded")
    press(page, "Enter", then="That was the last one")
    assert sorted(r["settled_by"] for r in read_annotation_csv(vidi, "reviews.csv")) == ["", "Ayşe"]
    page.click("text=Disputes")
    expect(page.locator("h1")).to_have_text("No disputes")
    vidi("check")
