"""`doctor`: what this machine has, and what to do about what it lacks."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from importlib import metadata
from pathlib import Path

from vidi_tools import extras

_OLD_AFTER = 90  # days; YouTube changes often
_ROOM = 15e9  # bytes, for VIDI's clips and their caches


@dataclass(frozen=True)
class Diagnosis:
    """One thing that was looked at. `fix` is empty if it is fine."""

    subject: str
    state: str
    fix: str = ""
    is_needed: bool = False  # by the core commands


def doctor(folder: Path | str = ".") -> Iterator[Diagnosis]:
    """Look at the programs, the libraries, the GPU and the disk under `folder`."""
    import av
    import yt_dlp

    can_encode = "libx264" in av.codecs_available
    yield Diagnosis(
        "PyAV",
        av.__version__,
        "" if can_encode else "pip install --force-reinstall --only-binary av av",
        True,
    )
    for program, use in ("ffmpeg", "some sites' streams"), ("git", "`diff` and merges"):
        path = shutil.which(program)
        yield Diagnosis(
            program, path or "missing", "" if path else f"Install {program}, for {use}."
        )
    upgrade = "pip install -U 'yt-dlp[default,deno]'"
    version = metadata.version("yt-dlp")
    age = (date.today() - date(*map(int, version.split(".")[:3]))).days
    yield Diagnosis("yt-dlp", f"{version}, {age} days old", upgrade * (age > _OLD_AFTER), True)
    with yt_dlp.YoutubeDL({"quiet": True}, auto_init=False) as session:
        found = [r.info for r in session._js_runtimes.values() if r and r.info and r.info.supported]
    state = ", ".join(f"{each.name} {each.version}" for each in found)
    yield Diagnosis(
        "JavaScript", state or "no runtime that yt-dlp can use", upgrade * (not found), True
    )
    for extra in extras.EXTRAS:
        has_it = extras.is_installed(extra)
        yield Diagnosis(
            extra, "installed" if has_it else "missing", extras.how_to_install(extra) * (not has_it)
        )
    if extras.is_installed("models"):
        from vidi_tools.models.hub import pick_device

        device = pick_device().type
        fix = "If there is one, install a torch that is built for it. Else use `vidi bench probe`."
        yield Diagnosis(
            "GPU", "none that torch sees" if device == "cpu" else device, fix * (device == "cpu")
        )
    free = shutil.disk_usage(folder).free
    yield Diagnosis(
        "disk",
        f"{free / 1e9:,.0f} GB free",
        "Free some: all of VIDI may need 15 GB." * (free < _ROOM),
    )
