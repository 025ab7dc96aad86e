import shutil

import pytest

from tests.conftest import new_corpus
from tests.footage import make_video
from tests.standin import Video, YouTube, dash_streams

GONE, KEPT, OTHER = "-gonegone00", "keptkept000", "otherother0"
TITLE, CHANNEL = "Secret title of mine", "Quiet Uploader"
FETCH = ("fetch", "--pace", "0")
REASON = ("--reason", "the uploader asked")


@pytest.fixture(scope="session")
def films(tmp_path_factory):
    """Three different videos of 6 s."""
    folder = tmp_path_factory.mktemp("films")
    return [
        make_video(folder / f"film{seed}.mp4", 6, size=(160, 96), seed=seed) for seed in range(3)
    ]


@pytest.fixture(scope="session")
def streams(films, tmp_path_factory):
    return [dash_streams(film, tmp_path_factory.mktemp("streams")) for film in films]


def offer(streams):
    return {
        GONE: Video(streams[0], title=TITLE, channel=CHANNEL),
        KEPT: Video(streams[1]),
        OTHER: Video(streams[2], title=f"{TITLE}, again", channel=CHANNEL),
    }


@pytest.fixture(scope="session")
def fetched(streams, tmp_path_factory):
    vidi = new_corpus(tmp_path_factory.mktemp("fetched") / "corpus")
    vidi.load(f"{GONE},1,4,fog,en", f"{KEPT},1,4,fog,en")
    with YouTube() as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment().items():
            patch.setenv(name, value)
        server.videos = offer(streams)
        vidi(*FETCH)
    return vidi


@pytest.fixture
def online(fetched, youtube, streams, tmp_path):
    """A fetched corpus with a clip of each of two videos. A third is of the first's channel."""
    youtube.videos = offer(streams)
    return fetched.copy(tmp_path / "corpus")


def copy_of(film, path):
    path.parent.mkdir(exist_ok=True)
    return shutil.copy(film, path)


def files_in(folder):
    return sorted(p for p in folder.rglob("*") if p.is_file() and ".git" not in p.parts)


def files_with(folder, *needles):
    """The files that have any of some texts or bytes, in their content or their name."""
    needles = [each if isinstance(each, bytes) else each.encode() for each in needles]
    return [
        path
        for path in files_in(folder)
        if any(each in path.name.encode() + path.read_bytes() for each in needles)
    ]


def media(vidi):
    return {path.stem for path in files_in(vidi.root / "clips")}


def errors(vidi, code=0):
    return [each["rule"] for each in vidi.findings(code=code) if each["level"] == "error"]
