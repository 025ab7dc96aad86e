"""A search result's length is read however the language of the search writes it."""

from tests.standin.videos import search_page

USABLE = ["4:48", "4.48", "1.00", "0.45", "59.59", "۴:۴۸", "৪:৪৮", "\u200f4:48"]
UNUSABLE = ["0.01", "1.02.03", "1:02:03", "۱:۰۲:۰۳"]


def test_only_videos_of_a_usable_length_are_asked_for(vidi, youtube):
    videos = {f"video{n:06}": length for n, length in enumerate(USABLE + UNUSABLE)}
    page = search_page(
        [
            {"videoRenderer": {"videoId": video, "lengthText": {"simpleText": length}}}
            for video, length in videos.items()
        ]
    )
    youtube.interfere = lambda request: page if request.kind == "search" else None
    vidi("fetch", "--pace", 0, "--lang", "fi", "--query", "sumu", "--plain")
    assert [videos[request.subject] for request in youtube.requests("watch")] == USABLE
