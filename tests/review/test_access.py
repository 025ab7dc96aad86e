"""`vidi review` as a command: whom it answers, and what it leaves behind at Ctrl-C."""

import json
import urllib.error
import urllib.request
from pathlib import Path

from tests.footage import frame_numbers
from tests.review.driving import (
    read_annotation_csv,
    review_command,
)


def test_ctrl_c_straight_after_a_trim_leaves_the_new_file_and_not_the_old(vidi):
    clip_id = vidi.clips()[0]["id"]
    with review_command(vidi) as post:
        view = post("clips", ids=[clip_id])[clip_id]
        post("decide", key="k", verdicts=[view | {"status": "accepted", "end": 2}])
    clips = vidi.clips()
    assert frame_numbers(clips[0]["file"]) == list(range(30, 60))
    assert set((vidi.root / "clips").rglob("*.mp4")) == {Path(clip["file"]) for clip in clips}
    assert read_annotation_csv(vidi, "clips/und.csv")[0]["reviewer"] == "Ayşe"


def test_only_the_token_s_holder_on_this_origin_gets_anything_and_only_media(vidi, serve):
    url, media = serve(), Path(vidi.clips()[0]["file"])
    origin = url.rsplit("/", 2)[0]

    def http_status(address, body=None, **headers):
        request = urllib.request.Request(
            address, body, {"Content-Type": "application/json"} | headers
        )
        try:
            return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).status
        except urllib.error.HTTPError as error:
            return error.code

    assert url.startswith("http://127.0.0.1:")
    assert http_status(f"{url}media/{media.name}", Range="bytes=0-9") == 206
    assert http_status(f"{origin}/") == http_status(f"{origin}/wrong/media/{media.name}") == 403
    assert (
        http_status(url, Host="evil.test")
        == http_status(f"{url}about", b"{}", Origin="http://evil.test")
        == 403
    )
    media.unlink()
    media.symlink_to(vidi.root / "vidi.local.toml")
    for path in f"media/{media.name}", "media/..%2Fvidi.db", "..%2Fserver.py":
        assert http_status(url + path) in (404, 422)
    assert http_status(f"{url}clips", json.dumps({"ids": ["x"] * 201}).encode()) == 422
