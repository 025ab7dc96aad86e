"""`vidi doctor` and `api.doctor` say what is missing, and how to get it."""

import re
from types import SimpleNamespace

from vidi_tools import api


def test_doctor_names_each_fix(vidi, monkeypatch):
    assert {each.subject: each.state for each in api.doctor()}["JavaScript"].startswith("deno")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("vidi_tools.extras.find_spec", lambda name: None)
    monkeypatch.setattr("importlib.metadata.version", lambda name: "2020.1.1")
    printed = vidi("doctor", code=1).stdout
    for fix in "Install ffmpeg", "pip install -U 'yt-dlp", "'.[satellite]'":
        assert fix in printed
    for command in "bench probe", "suggest", "review", "satellite show x":
        assert "pip install '.[" in vidi(*command.split(), code=2).stderr


def test_on_a_newer_python_doctor_says_which_extras_need_the_older(vidi, monkeypatch):
    monkeypatch.setattr("vidi_tools.extras.find_spec", lambda name: None)
    monkeypatch.setattr("vidi_tools.extras.sys", SimpleNamespace(version_info=(3, 15, 0)))
    advice = re.findall(r"needs Python 3\.14.*'\.\[(\w+)\]'", vidi("doctor").stdout)
    assert advice == ["models", "satellite", "ray"]
