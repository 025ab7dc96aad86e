"""What a fetch says when a service fails, and how the next run finishes."""

import pytest

from tests.satellite.world import X, Y, fetch, scenes
from tests.standin.sentinel import Tile
from vidi_tools.satellite import cogs


@pytest.mark.parametrize(
    ("backend", "where", "answer", "code", "said"),
    [
        ("stac", "/search", 429, 75, "limiting us"),
        ("stac", "/search", (200, b"<html>"), 1, "STAC API"),
        ("stac", "03-07_04.00/red", 404, 1, "a band could not be read"),
        ("stac", "03-07_04.00/red", 429, 75, "limiting us"),
        ("sentinelhub", "/token", (401, {"error": "invalid_client"}), 2, "refused the credentials"),
        ("sentinelhub", "/process", 429, 75, "limiting us"),
        (
            "sentinelhub",
            "/process",
            (403, {"error": {"code": "ACCESS_INSUFFICIENT_PROCESSING_UNITS"}}),
            75,
            "quota is spent",
        ),
    ],
)
def test_each_failure_has_its_message_and_the_next_run_finishes(
    vidi, server, hub, product, monkeypatch, backend, where, answer, code, said
):
    monkeypatch.setattr("urllib3.Retry.sleep", lambda *_: None)
    monkeypatch.setattr(
        "vidi_tools.satellite.cogs._GDAL_OPTIONS", cogs._GDAL_OPTIONS | {"GDAL_HTTP_MAX_RETRY": 0}
    )
    # Each small tile lies across the border of two patches.
    days = ("2022-03-02T10:00:00Z", "2022-03-07T10:00:00Z")
    server.offer([Tile(day, X + 4860, Y + 600, side=480, baseline="04.00") for day in days])
    server.interfere = lambda path: answer if where in path else None
    message = fetch(vidi, server, product, "--backend", backend, code=code).stderr
    assert said in message and "SECRETWORD" not in message and len(message.splitlines()) == 1
    server.interfere = lambda path: None
    fetch(vidi, server, product, "--backend", backend)
    assert len(scenes(vidi)) == 4


def test_a_place_with_no_scenes_and_missing_credentials_are_each_explained(
    vidi, server, hub, product
):
    assert "no Sentinel-2 L2A scene" in fetch(vidi, server, product, code=1).stderr
    hub.sh_client_id = ""
    assert "SH_CLIENT_ID" in fetch(vidi, server, product, "--backend", "sentinelhub", code=2).stderr
