"""The timeline under the video, the search for a label, and the page on a phone."""

import pytest
from playwright.sync_api import expect

from tests.conftest import new_corpus
from tests.footage import frame_numbers, make_video
from tests.review.conftest import running_server
from tests.review.driving import press, wait_for
from tests.review.test_frame_scores import store_frames

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
# The first second keeps every fourth frame, and the others keep all.
UNEVEN = ["-vf", r"select=gte(n\,20)+not(mod(n\,4))", "-fps_mode", "vfr"]


@pytest.fixture(scope="module")
def vidi(tmp_path_factory):
    """A proposal and an accepted clip, at a variable frame rate, with a cut after two seconds."""
    folder = tmp_path_factory.mktemp("timeline")
    vidi = new_corpus(folder / "corpus")
    source = make_video(
        folder / "source.mp4", 4, size=(160, 96), fps=20, audio=False, cuts=[2], options=UNEVEN
    )
    rows = [f"{source},0,4,fog,proposed", f"{source},0,3,fog,accepted"]
    vidi.load(*rows, header="video,start,end,labels,status")
    vidi("fetch")
    store_frames(vidi)
    return vidi


@pytest.fixture(scope="module")
def url(vidi):
    with running_server(vidi) as url:
        yield url


@pytest.fixture
def visit(browser_context):
    """Open a page, and wait until its video plays. It must raise no error."""
    pages, faults = [], []

    def open_page(url, **device):
        pages.append(page := browser_context.browser.new_page(**device))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(url)
        page.wait_for_function("() => document.querySelector('video')?.currentTime > 0")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def drag_path(page, handle, share):
    """Return the points from the middle of a handle to a share of the strip's width further on."""
    box = page.locator(f".{handle} .handle").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    distance = share * page.locator(".strip").bounding_box()["width"]
    return [{"x": x + distance * step / 3, "y": y} for step in range(4)]


def drag_with_mouse(page, handle, share):
    first, *_, last = drag_path(page, handle, share)
    page.mouse.move(**first)
    page.mouse.down()
    page.mouse.move(**last)
    page.mouse.up()


def test_a_dragged_end_lands_on_a_cut_and_never_passes_the_other(url, visit):
    page = visit(url)
    expect(page.locator(".cut")).to_have_count(1, timeout=60_000)
    drag_with_mouse(page, "after", -0.492)
    expect(page.locator(".facts")).to_contain_text("0 to 2 s")
    drag_with_mouse(page, "before", 0.9)
    expect(page.locator(".facts")).to_contain_text("1.95 to 2 s")
    drag_with_mouse(page, "before", -0.5)
    drag_with_mouse(page, "after", 0.6)
    expect(page.locator(".facts")).to_contain_text("0 to 4 s")


def test_the_chart_follows_the_label_that_a_search_picks_by_the_start_of_a_word(url, visit):
    page = visit(url)
    expect(page.locator(".scores")).to_have_text("100%100%0%0%The model\u2019s score for fog")
    page.keyboard.type("rain")
    expect(page.locator(".choice b").first).to_have_text("heavy rainfall")
    page.keyboard.press("1")
    expect(page.locator(".scores")).to_have_text(
        "0%0%100%100%The model\u2019s score for heavy rainfall"
    )


def test_on_a_phone_the_video_is_in_view_and_a_finger_trims_and_sets_the_speed(url, visit):
    page = visit(url, **PHONE)
    assert page.locator("video").bounding_box()["height"] > 120
    for selector in (
        "video",
        ".strip",
        "aside input",
        ".choice[aria-pressed=true]",
        "[data-key=Enter]",
    ):
        expect(page.locator(selector)).to_be_in_viewport(ratio=1)
    strip = page.locator(".strip").bounding_box()
    assert 0 <= page.locator(".head").bounding_box()["x"] - strip["x"] <= strip["width"]
    page.tap("text=faster")
    expect(page.locator("video")).to_have_js_property("playbackRate", 1.5)
    touchscreen = page.context.new_cdp_session(page)
    for step, point in enumerate(drag_path(page, "before", 0.75)):
        kind = "touchMove" if step else "touchStart"
        touchscreen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touchscreen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator(".facts")).to_contain_text("3 to 4 s")


def test_a_second_pass_gets_no_score_and_no_ends_to_drag(vidi, visit):
    with running_server(vidi, second=True) as url:
        page = visit(url)
        expect(page.locator(".strip img")).to_be_visible()
        expect(page.locator(".scores, .handle")).to_have_count(0)
        address = page.locator("video").get_attribute("src").replace("media/", "scores/")
        assert page.evaluate("async address => (await fetch(address)).status", address) == 404


def test_steps_and_trims_follow_a_variable_frame_rate(vidi, visit, tmp_path):
    vidi = vidi.copy(tmp_path / "corpus")
    [proposal] = vidi.clips("--status", "proposed")
    vidi("label", "retime", proposal["id"], 0.05, 4)  # Its first frame is now that at 0.2 s.
    vidi("fetch")
    with running_server(vidi) as url:
        page = visit(url)
        page.locator("video").evaluate("video => { video.pause(); video.currentTime = 0.01; }")
        press(page, *".[.....]", then="0.4 to 1.15 s")
        press(page, "Enter", then="That was the last one")
        [trimmed] = wait_for(
            lambda: [clip for clip in vidi.clips() if clip["start"] == 0.4 and clip["file"]]
        )
    assert frame_numbers(trimmed["file"]) == [8, 12, 16, 20, 21, 22]
