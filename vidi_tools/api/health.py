"""The checks behind `vidi doctor`: what this machine has, and how to get what it lacks."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from importlib import metadata
from pathlib import Path

from vidi_tools import extras

_MAX_YT_DLP_AGE_DAYS = 90  # YouTube changes often, and an old yt-dlp stops working.
_UPGRADE_YT_DLP = "pip install -U 'yt-dlp[default,deno]'"
_NEEDED_DISK_GB = 15  # for all of VIDI's clips and their caches
_BYTES_PER_GB = 1e9


@dataclass(frozen=True)
class Diagnosis:
    """The result of one check of this machine."""

    subject: str  # what was checked, such as "ffmpeg" or "disk"
    state: str  # what was found, such as a version, a path or "missing"
    fix: str = ""  # what the user should do; empty if all is well
    is_needed: bool = False  # whether the core commands depend on the subject


def doctor(folder: Path | str = ".") -> Iterator[Diagnosis]:
    """Yield a diagnosis of each library, program and extra, of the GPU, and of `folder`'s disk.

    The GPU is checked only if the `models` extra is installed.
    """
    yield _check_pyav()
    yield _check_program("ffmpeg", needed_for="some sites' streams")
    yield _check_program("git", needed_for="`diff` and merges")
    yield _check_yt_dlp_age()
    yield _check_javascript_runtime()
    for extra in extras.EXTRAS:
        yield _check_extra(extra)
    if extras.is_installed("models"):
        yield _check_gpu()
    yield _check_disk_space(folder)


def _check_pyav() -> Diagnosis:
    """Check that PyAV was built with the H.264 encoder, as its wheels are."""
    import av

    can_encode = "libx264" in av.codecs_available
    fix = "" if can_encode else "pip install --force-reinstall --only-binary av av"
    return Diagnosis("PyAV", av.__version__, fix, is_needed=True)


def _check_program(program: str, needed_for: str) -> Diagnosis:
    path = shutil.which(program)
    if path:
        return Diagnosis(program, path)
    return Diagnosis(program, "missing", fix=f"Install {program}, for {needed_for}.")


def _check_yt_dlp_age() -> Diagnosis:
    version = metadata.version("yt-dlp")
    year, month, day, *_ = version.split(".")  # Its version is its release date.
    released = date(int(year), int(month), int(day))
    age_days = (date.today() - released).days
    fix = _UPGRADE_YT_DLP if age_days > _MAX_YT_DLP_AGE_DAYS else ""
    return Diagnosis("yt-dlp", f"{version}, {age_days} days old", fix, is_needed=True)


def _check_javascript_runtime() -> Diagnosis:
    """Check that yt-dlp has a JavaScript runtime, which it needs for YouTube's challenges."""
    import yt_dlp

    with yt_dlp.YoutubeDL({"quiet": True}, auto_init=False) as session:
        found = [runtime.info for runtime in session._js_runtimes.values() if runtime]
    usable = [f"{info.name} {info.version}" for info in found if info and info.supported]
    if usable:
        return Diagnosis("JavaScript", ", ".join(usable), is_needed=True)
    state = "no runtime that yt-dlp can use"
    return Diagnosis("JavaScript", state, fix=_UPGRADE_YT_DLP, is_needed=True)


def _check_extra(extra: str) -> Diagnosis:
    if extras.is_installed(extra):
        return Diagnosis(extra, "installed")
    return Diagnosis(extra, "missing", fix=extras.how_to_install(extra))


def _check_gpu() -> Diagnosis:
    from vidi_tools.models.devices import pick_device

    device_type = pick_device().type
    if device_type != "cpu":
        return Diagnosis("GPU", device_type)
    fix = "If there is one, install a torch that is built for it. Else use `vidi bench probe`."
    return Diagnosis("GPU", "none that torch sees", fix)


def _check_disk_space(folder: Path | str) -> Diagnosis:
    free_gb = shutil.disk_usage(folder).free / _BYTES_PER_GB
    state = f"{free_gb:,.0f} GB free"
    if free_gb >= _NEEDED_DISK_GB:
        return Diagnosis("disk", state)
    return Diagnosis("disk", state, fix=f"Free some: all of VIDI may need {_NEEDED_DISK_GB} GB.")
