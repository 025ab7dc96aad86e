"""The page neither loses a verdict nor invents one, whatever the tabs, keys and server do."""

from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.review.conftest import running_server
from tests.review.driving import (
    press,
    read_annotation_csv,
    statuses_and_labels,
    wait_until_open,
)
from vidi_tools import api

# Presses Enter, and again the moment that the next clip is on the page.
PRESS_ENTER_TWICE = """() => {
  const press = () => document.body.dispatchEvent(
    new KeyboardEvent("keydown", {key: "Enter", bubbles: true}));
  new MutationObserver((_, observer) => { observer.disconnect(); press(); })
    .observe(document.querySelector("main"), {childList: true});
  press();
  press();
}"""


def statuses(vidi):
    return [clip["status"] for clip in vidi.clips()][:4]


def hold(page, pattern):
    """Keep the requests that match from the server, and return the list that gathers them."""
    held = []
    page.route(pattern, lambda route: held.append(route))
    return held


def test_another_tab_s_verdict_is_replaced_only_on_purpose(vidi, serve, visit):
    url = serve()
    first, second = visit(url), visit(url)
    press(first, "-", then="2 of 4")
    press(second, "Enter", then="changed elsewhere")
    expect(second.locator(".facts")).to_contain_text("rejected by Ayşe")
    press(second, "Enter", then="judged elsewhere")
    assert statuses(vidi)[0] == "rejected"
    press(second, "!", "Enter", then="2 of 4")
    press(first, "Control+z", then="Nothing was undone")
    assert statuses(vidi)[0] == "accepted"

    vidi.change("clips/und.csv", "5,7,fog", "5,7,tornado")  # as a pull would
    press(second, "Enter", then="changed elsewhere")
    expect(second.locator(".choice[aria-pressed=true] b")).to_have_text(["tornado"])
    press(second, "Enter", then="3 of 4")
    vidi.change("clips/und.csv", "9,11,fog", "9,11,tornado")
    press(second, "Enter", then="changed elsewhere")
    assert statuses_and_labels(vidi)[1] == ("accepted", "tornado")
    press(second, "Control+z", then="2 of 4")
    assert statuses(vidi) == ["accepted", "proposed", "proposed", "proposed"]


def test_undoing_a_second_thought_in_a_second_pass_brings_back_the_first(vidi, serve, visit):
    page = visit(serve(second=True, reviewer="Li"), "1 of 2")
    page.keyboard.type("fog")
    press(page, "Enter", "Enter", "ArrowLeft", "-", "Control+z", then="accepted by Li")
    [review] = read_annotation_csv(vidi, "reviews.csv")
    assert (review["status"], review["labels"]) == ("accepted", "fog")


def test_only_a_deliberate_key_judges_and_only_a_clip_that_was_shown(vidi, serve, visit):
    page = visit(serve())
    wait_until_open(page)
    page.evaluate(PRESS_ENTER_TWICE)
    press(page, then="2 of 4")
    wait_until_open(page)
    page.locator("footer button", has_text="reject").dblclick()
    press(page, then="3 of 4")
    page.focus("#theme")
    press(page, "Enter", then="3 of 4")
    assert page.evaluate("document.documentElement.style.colorScheme") == "dark"
    press(page, "x", "Backspace", "Delete", "Enter", then="3 of 4")
    hold(page, "**/media/*")
    page.reload()
    expect(page.locator("#place")).to_have_text("1 of 2")
    page.keyboard.press("Enter")
    press(page, then="before the clip could be seen")
    assert statuses(vidi) == ["accepted", "rejected", "proposed", "proposed"]


def test_the_next_clip_does_not_wait_for_a_save_and_a_refusal_comes_back(vidi, serve, visit):
    page = visit(serve())
    held = hold(page, "**/decide")
    for key in "Enter", "-":
        wait_until_open(page)
        page.keyboard.press(key)
        expect(page.locator("#place")).to_have_text("2 of 4")
    vidi.change("clips/und.csv", "1,3,fog", "1,3,tornado")
    [request] = held
    request.continue_()
    press(page, then="changed elsewhere")
    expect(page.locator("#place")).to_have_text("1 of 4")
    assert len(held) == 1 and statuses(vidi) == ["proposed"] * 4


def test_a_lost_answer_and_a_restarted_server_are_reported_truly(vidi, visit):
    def save_and_lose_the_answer(route):
        route.fetch()
        route.abort()

    with running_server(vidi) as url:
        page = visit(url)
        page.route("**/decide", save_and_lose_the_answer, times=1)
        press(page, "Enter", then="2 of 4")  # The page asks again, and is told that it is saved.
        expect(page.locator("#outage")).to_be_hidden()
        press(page, "Control+z", then="1 of 4")
        assert statuses(vidi)[0] == "proposed"
        page.route("**/decide", lambda route: route.abort())
        page.route("**/decide", save_and_lose_the_answer, times=1)
        wait_until_open(page)
        page.keyboard.press("-")
        expect(page.locator("#outage")).to_contain_text("may not be saved")
    page.unroute_all()
    with running_server(vidi, port=urlsplit(url).port) as new_url:
        expect(page.locator("#outage")).to_contain_text("started again, with a new address")
        visit(new_url, "1 of 3").close()


def test_widening_changes_only_the_times(vidi, serve, visit):
    vidi.change("clips/und.csv", "1,3,fog", "1,3,")
    vidi.change("clips/und.csv", "21,23,fog,accepted", "21,23,fog,rejected")
    page = visit(serve(only=api.Filter(statuses=["proposed", "rejected"])), "1 of 5")
    press(page, "{", then="0 to 3 s")
    press(page, *["ArrowRight"] * 4, "}", then="21 to 24 s")
    page.wait_for_function("() => document.querySelector('video')?.duration > 2.9")
    press(page, "}", then="goes no further")
    first, *_, last = api.Corpus.open(vidi.root).clips()
    assert (first.start, first.labels, first.status, first.reviewer) == (0, (), "proposed", "")
    assert (last.end, last.status, last.reviewer) == (24, "rejected", "")


def test_the_grid_keeps_choices_and_leaves_judged_clips_alone(vidi, serve, visit, sit_down):
    li = sit_down("Li")
    li.judge(li.look(0))
    vidi.change("clips/und.csv", "9,11,fog", "9,11,")
    page = visit(serve(), "1 of 3")
    page.click("text=All clips")
    page.check("#grid")
    page.locator(".tile").nth(1).click()
    press(page, "ArrowRight", "ArrowLeft", then="accepted by Li")
    press(page, "Enter", then="That was the last one")
    rows = read_annotation_csv(vidi, "clips/und.csv")
    assert [row["reviewer"] for row in rows] == ["Li", "", "Ayşe", "Ayşe", "Ayşe", "Ayşe"]
    assert rows[2]["labels"] == "flooded"


def test_only_items_that_were_neither_shown_nor_preloaded_follow_a_new_order(serve, visit):
    page = visit(serve())
    page.route(
        "**/queue", lambda route: route.fulfill(json={"items": [["x"], ["e"], ["b"], ["d"]]})
    )
    order = page.evaluate_handle("""async () => {
      const {ItemOrder} = await import("./item-order.js");
      const order = new ItemOrder({name: "all"}, [..."abcde"].map(id => [id]));
      order.fixIds(0, 2);
      for (let count = 0; count < 5; count++) order.noteDecision();
      return order;
    }""")
    page.wait_for_function("order => order.items.join('') === 'abedc'", arg=order)
