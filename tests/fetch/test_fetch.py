"""`vidi fetch` against the stand-in: exact clips, few requests, and every way to fail."""

import csv
import errno
import itertools
import os
import re
import resource
import shutil
import signal
import threading
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

from tests.conftest import new_corpus
from tests.footage import ffmpeg, frame_numbers, make_video, sound_position
from tests.standin import Video, dash_streams, stream
from tests.standin.videos import CREATIVE_COMMONS, refused
from vidi_tools.media.dash import read_index
from vidi_tools.media.picture import normalise_frames
from vidi_tools.media.probe import probe
from vidi_tools.media.video import Video as Decoded
from vidi_tools.sources.local import content_hash

A, B, C = "-aaaaaaaaaa", "bbbbbbbbbbb", "ccccccccccc"
FETCH = ("fetch", "--pace", "0")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return make_video(tmp_path_factory.mktemp("footage") / "source.mp4", 40)


@pytest.fixture(scope="module")
def streams(source):
    return dash_streams(source, source.parent)


@pytest.fixture
def three_clips(vidi, youtube, streams):
    """A corpus with a clip of each of three videos."""
    youtube.videos = {video: Video(streams) for video in (A, B, C)}
    vidi.load(*(f"{video},1,4,fog,en" for video in (A, B, C)))
    return vidi


def assert_exact(clips):
    """Check that each file holds exactly the frames of its span of the 30 fps test video."""
    assert clips
    for clip in clips:
        frames = [n for n in range(1200) if clip["start"] <= n / 30 < clip["end"]]
        assert frame_numbers(clip["file"]) == frames


def source_rows(vidi):
    path = vidi.root / "annotations/sources.csv"
    rows = csv.DictReader(path.read_text().splitlines()) if path.exists() else []
    return {row["video"].removeprefix("https://youtu.be/"): row for row in rows}


def test_clips_are_exact_from_one_extraction_and_only_their_fragments(
    vidi, youtube, source, streams
):
    youtube.videos[A] = Video(streams, '=Sel, "şok"\n🌊', "Kanal", CREATIVE_COMMONS)
    vidi.load(f"{A},2.5,5,flooded,tr", f"{A},4.01,7.3,fog,tr", f"{A},30,33.35,fog,tr")
    assert "3 clips" in vidi(*FETCH).stdout
    clips = vidi.clips()
    assert_exact(clips)
    assert sound_position(clips[2]["file"], source) == pytest.approx(30, abs=0.025)
    assert len(youtube.requests("watch")) == 1

    needed = 0
    for each, spans in zip(streams, ([(2.5, 7.3), (30, 33.35)],) * 2, strict=True):
        data = each.path.read_bytes()
        index = read_index(lambda first, stop, data=data: data[first:stop])
        needed += sum(
            run.stop - run.first for run in {index.fragments_covering(*span) for span in spans}
        )
    assert sum(request.sent for request in youtube.requests("media")) <= 1.1 * needed
    assert all(
        re.fullmatch(r"bytes=\d+-\d+", r.headers["Range"]) for r in youtube.requests("media")
    )

    assert (clips[0]["title"], clips[0]["licence"]) == ('=Sel, "şok" 🌊', CREATIVE_COMMONS)
    assert source_rows(vidi)[A]["title"].startswith("'=")
    assert source_rows(vidi)[A]["duration"] == "40"


def test_a_long_run_of_fragments_is_asked_for_in_pieces(three_clips, youtube, monkeypatch):
    monkeypatch.setattr("vidi_tools.sources.streams.MAX_RANGE_BYTES", 9000)
    three_clips(*FETCH)
    assert max(request.sent for request in youtube.requests("media")) == 9000
    assert_exact(three_clips.clips())


@pytest.mark.parametrize("offer", ["progressive", "webm", "no index", "no ranges", "silent"])
def test_other_streams_give_the_same_frames(vidi, youtube, source, streams, tmp_path, offer):
    offered = streams[:1] if offer == "silent" else streams
    if offer == "progressive":
        offered = [stream(18, source)]
    elif offer == "webm":
        picture, sound = tmp_path / "picture.webm", tmp_path / "sound.webm"
        ffmpeg("-i", source, "-t", 8, "-an", "-deadline", "realtime", "-cpu-used", 8, picture)
        ffmpeg("-i", source, "-t", 8, "-vn", sound)
        offered = [stream(247, picture), stream(251, sound)]
    elif offer == "no index":
        flags = "frag_keyframe+empty_moov"
        ffmpeg("-i", source, "-an", "-c", "copy", "-movflags", flags, tmp_path / "picture.mp4")
        offered = [stream(136, tmp_path / "picture.mp4"), streams[1]]
    elif offer == "no ranges":
        youtube.interfere = lambda request: "ignore range"
    youtube.videos[A] = Video(offered)
    vidi.load(f"{A},2.5,5.1,fog,")
    vidi(*FETCH)
    assert_exact(vidi.clips())
    if offer != "silent":
        assert sound_position(vidi.clips()[0]["file"], source) == pytest.approx(2.5, abs=0.03)


def test_other_sites_files_hls_and_images(vidi, youtube, source, tmp_path):
    ffmpeg("-i", source, "-t", 8, "-c", "copy", "-hls_list_size", 0, tmp_path / "list.m3u8")
    ffmpeg("-i", source, "-frames:v", 1, tmp_path / "still.png")
    youtube.files = {f"videos.test/{p.name}": p for p in [source, *tmp_path.glob("*.*")]}
    links = ["source.mp4,2.5,5", "list.m3u8,2.5,5", "still.png,,", "missing.png,,"]
    vidi.load(*(f"https://videos.test/{link},fog," for link in links))
    vidi(*FETCH)
    hls, missing, file, image = vidi.clips()
    assert_exact([hls, file])
    assert Path(image["file"]).read_bytes() == (tmp_path / "still.png").read_bytes()
    assert missing["failure"] == "not found"


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("Private video. Sign in if you've been granted access to this video", "private"),
        ("Video unavailable. This video has been removed by the uploader", "removed"),
        ("This video is no longer available because the account has been terminated.", "removed"),
        ("The uploader has not made this video available in your country", "region"),
        ("Sign in to confirm your age", "age"),
        ("Join this channel to get access to members-only content", "members"),
        ("Video unavailable", "unavailable"),
    ],
)
def test_a_dead_video_is_recorded_and_left_alone(vidi, youtube, streams, words, reason):
    youtube.videos[A] = Video(refusal=words)
    vidi.load(f"{A},1,4,fog,", f"{A},5,8,fog,")
    assert f"2 {reason}" in vidi(*FETCH).stdout
    assert [clip["failure"] for clip in vidi.clips()] == [reason, reason]
    assert source_rows(vidi)[A]["since"] == datetime.now(UTC).date().isoformat()

    youtube.videos[A], youtube.log[:] = Video(streams), []
    vidi(*FETCH)
    assert not youtube.log
    vidi(*FETCH, "--retry")
    assert_exact(vidi.clips())
    assert (source_rows(vidi)[A]["gone"], source_rows(vidi)[A]["since"]) == ("", "")


def test_a_colleague_skips_what_is_removed_but_tries_what_is_blocked_elsewhere(
    three_clips, youtube, streams, tmp_path
):
    youtube.videos[A] = Video(refusal="This video has been removed by the uploader")
    youtube.videos[B] = Video(
        refusal="The uploader has not made this video available in your country"
    )
    three_clips(*FETCH)
    colleague = new_corpus(tmp_path / "abroad")
    shutil.copytree(
        three_clips.root / "annotations", colleague.root / "annotations", dirs_exist_ok=True
    )
    youtube.videos[B], youtube.log[:] = Video(streams), []
    colleague(*FETCH)
    assert {request.subject for request in youtube.requests("watch")} == {B, C}
    assert [clip["failure"] for clip in colleague.clips()] == ["removed", None, None]


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("player", refused("Video unavailable. This content isn’t available, try again later.")),
        ("player", refused("Sign in to confirm you’re not a bot")),
        ("player", 429),
        ("media", 429),
    ],
)
def test_a_rate_limit_exits_75_and_marks_nothing(three_clips, youtube, kind, answer):
    youtube.interfere = lambda r: answer if r.kind == kind and r.subject != A else None
    assert "limiting" in three_clips(*FETCH, code=75).stderr
    assert not any(clip["failure"] for clip in three_clips.clips())
    assert not any(row["gone"] for row in source_rows(three_clips).values())
    youtube.interfere = lambda request: None
    three_clips(*FETCH)
    assert_exact(three_clips.clips())


def test_wait_sits_out_a_rate_limit(three_clips, youtube):
    limited = lambda r: r.kind == "player" and len(youtube.requests("watch")) < 4  # noqa: E731
    youtube.interfere = lambda request: 429 if limited(request) else None
    three_clips(*FETCH, "--wait")
    assert_exact(three_clips.clips())


def test_extractions_keep_the_pace(three_clips, youtube):
    three_clips("fetch", "--pace", "0.5")
    times = [request.at for request in youtube.requests("watch")]
    assert len(times) == 3
    assert times[2] - times[1] > 0.3


def test_expired_urls_are_renewed_and_broken_transfers_retried(vidi, youtube, streams):
    youtube.videos[A] = Video(streams)
    vidi.load(f"{A},1,4,fog,", f"{A},30,33,fog,")
    faults = {2: 503, 4: "drop"}

    def interfere(request):
        number = len(youtube.requests("media"))
        if request.kind == "media":
            return 403 if number > 11 and request.params["issued"] == "1" else faults.get(number)
        return None

    youtube.interfere = interfere
    vidi(*FETCH)
    assert_exact(vidi.clips())
    assert len(youtube.requests("watch")) == 2


def test_what_fails_for_now_exits_1_and_leaks_no_secret(three_clips, youtube, tmp_path):
    cookies = tmp_path / "cookies.txt"
    jar = (
        "# Netscape HTTP Cookie File\n.youtube.com\tTRUE\t/\tTRUE\t0\tX\tSECRETCOOKIE\nSECRETBAD\n"
    )
    cookies.write_text(jar)
    youtube.interfere = lambda r: {A: 403, B: 500}.get(r.subject) if r.kind == "media" else None
    run = three_clips.start(*FETCH, "--cookies", cookies, "--proxy", "http://me:SECRET@127.0.0.1:9")
    said = "".join(run.communicate())
    assert run.returncode == 1
    assert [clip["failure"] for clip in three_clips.clips()] == ["forbidden", "network", None]
    assert "SECRETCOOKIE" in youtube.requests("watch")[0].headers["Cookie"]
    assert all("127.0.0.1:9" in request.headers["X-Proxy"] for request in youtube.log)
    stored = b"".join(path.read_bytes() for path in three_clips.root.rglob("*") if path.is_file())
    assert "SECRET" not in said and b"SECRET" not in stored and b"203.0.113" not in stored
    assert cookies.read_text() == jar

    youtube.interfere = lambda request: None
    three_clips(*FETCH)
    assert_exact(three_clips.clips())


def test_a_source_that_ends_early_is_short_until_the_clip_is_retimed(vidi, youtube, streams):
    youtube.videos[A] = Video(streams)
    vidi.load(f"{A},37,41,fog,", f"{A},38,41.5,fog,", f"{A},90,95,fog,")
    assert "2 short" in vidi(*FETCH).stdout
    clips = vidi.clips()
    assert [clip["failure"] for clip in clips] == [None, "short", "short"]
    assert_exact(clips[:1])
    vidi(*FETCH)
    assert len(youtube.requests("watch")) == 1
    vidi.change("clips/und.csv", "38,41.5", "38,39.5")
    vidi.change("clips/und.csv", "37,41", "36,38")
    vidi(*FETCH)
    assert_exact(vidi.clips()[:2])


def test_lost_and_truncated_clips_are_fetched_again_and_no_others(three_clips, youtube):
    three_clips(*FETCH)
    lost, truncated, _ = (Path(clip["file"]) for clip in three_clips.clips())
    lost.unlink()
    truncated.write_bytes(truncated.read_bytes()[:-100])
    (three_clips.root / "vidi.db").unlink()
    assert [bool(clip["file"]) for clip in three_clips.clips()] == [False, False, True]
    youtube.log.clear()
    three_clips(*FETCH)
    assert {request.subject for request in youtube.requests("watch")} == {A, B}
    assert_exact(three_clips.clips())


@pytest.mark.parametrize(("sign", "code"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_a_killed_run_leaves_nothing_partial(three_clips, youtube, sign, code):
    reached, released = threading.Event(), threading.Event()

    def stall(request):
        if request.subject == C and request.kind == "media":
            reached.set()
            released.wait(30)

    youtube.interfere = stall
    run = three_clips.start(*FETCH)
    assert reached.wait(30)
    run.send_signal(sign)
    run.communicate(timeout=15)
    released.set()
    assert run.returncode == code
    assert three_clips.clips()[2]["file"] is None
    three_clips(*FETCH)
    assert_exact(three_clips.clips())
    assert len(list((three_clips.root / "clips").iterdir())) == 3


def test_a_full_disk_is_an_error_and_marks_nothing(vidi, youtube, streams):
    youtube.videos[A] = Video(streams)
    vidi.load(f"{A},1,39,fog,")
    vidi.clips()
    limit = streams[0].path.stat().st_size // 2
    run = vidi.start(
        *FETCH, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    _, said = run.communicate()
    assert run.returncode == 1
    assert OSError(errno.EFBIG, "File too large").strerror in said and "Traceback" not in said
    assert [(clip["file"], clip["failure"]) for clip in vidi.clips()] == [(None, None)]
    vidi(*FETCH)
    assert_exact(vidi.clips())


def test_two_runs_at_once_fetch_each_video_once(three_clips, youtube):
    runs = [three_clips.start(*FETCH) for _ in range(2)]
    assert [(run.communicate(), run.returncode)[1] for run in runs] == [0, 0]
    assert len(youtube.requests("watch")) == 3
    assert_exact(three_clips.clips())


def test_a_dead_network_ends_the_run(vidi, youtube, monkeypatch):
    monkeypatch.setattr("vidi_tools.sources.streaks._MAX_LIKE_FAILURES", 2)
    youtube.interfere = lambda request: 503
    vidi.load(*(f"video{n:06},1,4,fog," for n in range(30)))
    assert "check the connection" in vidi(*FETCH, code=1).stderr
    assert len({request.subject for request in youtube.requests("watch")}) < 10
    assert not source_rows(vidi)


def test_filters_choose_the_clips_and_rejected_ones_stay_away(three_clips, youtube):
    three_clips.load(
        f"{A},5,8,flooded,tr,",
        f"{A},9,12,fog,tr,proposed",
        f"{A},13,16,fog,tr,rejected",
        header="video,start,end,labels,lang,status",
    )
    three_clips(*FETCH, "--lang", "TR", "--label", "Fog", "--no-search")
    assert [clip["start"] for clip in three_clips.clips() if clip["file"]] == [9]
    assert not youtube.requests("search")


def test_local_files_are_found_by_name_and_content(vidi, source, tmp_path):
    folder = tmp_path / "100% $HOME's"
    folder.mkdir()
    copy = Path(shutil.copy(source, folder / "-a b;.mp4"))
    vidi("add", copy, "0:02,5", "5", "--label", "none")
    assert str(tmp_path).encode() not in b"".join(vidi.texts().values())
    original = copy.read_bytes()
    for content, reason in [(original + b"x", "changed"), (None, "missing")]:
        copy.write_bytes(content) if content else copy.unlink()
        vidi("fetch", code=1)
        assert vidi.clips()[0]["failure"] == reason
    copy.write_bytes(original)
    vidi("fetch")
    assert_exact(vidi.clips())
    assert vidi.clips()[0]["video"] == "-a b;.mp4"


def test_real_footage_and_images_import_and_fetch(vidi, shared):
    files = sorted((shared / "footage").glob("*/*"), key=lambda path: path.stat().st_size)[:12]
    images = itertools.islice(sorted((shared / "images").rglob("*.jpg")), 5)
    vidi.load(*(f"{path},,,none," for path in [*files, *images]))
    vidi("fetch")
    assert [bool(clip["file"]) for clip in vidi.clips()] == [True] * 17


def test_sound_that_ends_before_a_clip_starts_gives_a_silent_clip(vidi, youtube, streams, tmp_path):
    brief = dash_streams(make_video(tmp_path / "brief.mp4", 3), tmp_path)
    youtube.videos[B] = Video([streams[0], brief[1]])
    vidi.load(f"{B},1,4,fog,en", f"{B},20,23,fog,en")
    vidi(*FETCH)
    assert_exact(vidi.clips())


def test_an_index_that_is_wrong_in_the_middle_still_gives_exact_clips(
    vidi, youtube, streams, tmp_path
):
    data = bytearray(streams[0].path.read_bytes())
    third = data.index(b"sidx") + 40 + 2 * 12  # the duration of the third fragment
    for at, change in (third, 3000), (third + 5 * 12, -3000):
        data[at : at + 4] = (int.from_bytes(data[at : at + 4]) + change).to_bytes(4)
    assert read_index(lambda first, stop: bytes(data[first:stop])).times[3] > 6
    (tmp_path / "wrong.mp4").write_bytes(data)
    youtube.videos[B] = Video([stream(136, tmp_path / "wrong.mp4"), streams[1]])
    vidi.load(f"{B},9,11,fog,en")
    vidi(*FETCH)
    assert_exact(vidi.clips())


def test_every_real_file_gives_exactly_its_frames_at_40_db(vidi, shared):
    paths = sorted(path for path in (shared / "footage").glob("*/**/*") if path.is_file())
    for path in paths[:: 1 if os.environ.get("VIDI_ALL_FOOTAGE") else 9]:
        start = round(probe(path).duration / 3, 2)
        vidi("add", path, start, start + min(start, 1.5), "--label", "fog")
    vidi("fetch")
    by_name = {path.name: [p for p in paths if p.name == path.name] for path in paths}
    for clip in vidi.clips():
        [path, *_] = [p for p in by_name[clip["video"]] if content_hash(p) in clip["group"]]
        with Decoded(path) as whole, av.open(clip["file"]) as cut:
            span = [
                Fraction(str(clip[key])) / whole.time_base + whole.first_pts
                for key in ("start", "end")
            ]
            frames = itertools.takewhile(
                lambda frame, end=span[1]: frame.pts < end, whole.decode(whole.from_start())
            )
            wanted = normalise_frames(frame for frame in frames if frame.pts >= span[0])
            for expected, got in zip(wanted, cut.decode(video=0), strict=True):
                error = np.mean((expected.to_ndarray().astype("f4") - got.to_ndarray()) ** 2)
                assert error < 255**2 / 10**4, path
