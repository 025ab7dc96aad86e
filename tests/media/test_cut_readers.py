"""Each common reader sees the same frames in a clip, in order and by seeking."""

import base64
import random

import av
import numpy as np
import pytest

from tests.footage import ffmpeg, frame_number, frame_numbers, make_video
from vidi_tools.media.cut import Track, cut_clip

WIDTH, HEIGHT = 160, 96
# Options for the source, and the frames to cut from it. Keyframes are 30 frames apart.
CASES = {
    "head, copy and tail": ([], range(15, 97)),
    "head and copy": ([], range(15, 90)),
    "copy and tail": ([], range(30, 67)),
    "one frame at each end": ([], range(29, 62)),
    "one copied frame": ([], range(25, 31)),
    "nothing to copy": ([], range(35, 55)),
    "baseline": (["-profile:v", "baseline", "-bf", 0], range(15, 70)),
    "deep reordering": (["-preset", "slow", "-bf", 8, "-refs", 6], range(15, 97)),
}


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    options, numbers = CASES[request.param]
    folder = tmp_path_factory.mktemp("readers")
    source = make_video(folder / "source.mp4", 4, size=(WIDTH, HEIGHT), gop=30, options=options)
    clip = folder / "clip.mp4"
    cut_clip(Track(source), None, (numbers.start - 0.5) / 30, (numbers.stop - 0.5) / 30, clip)
    return clip, list(numbers)


def shuffled_positions(numbers):
    return random.Random(0).sample(range(len(numbers)), len(numbers))


def test_ffmpeg_reads_every_frame_in_order_and_by_seeking(case):
    clip, numbers = case

    def read(*options):
        data = ffmpeg(*options, "-xerror", "-i", clip, "-pix_fmt", "gray", "-f", "rawvideo", "-")
        return list(map(frame_number, np.frombuffer(data, "u1").reshape(-1, HEIGHT, WIDTH)))

    assert read() == read("-ignore_editlist", 1, "-an", "-vsync", "passthrough") == numbers
    for place in len(numbers) // 2, len(numbers) - 1:
        assert read("-ss", place / 30 - 0.001) == numbers[place:]


def test_pyav_reads_every_frame_in_order_and_by_seeking(case):
    clip, numbers = case
    assert frame_numbers(clip) == numbers
    with av.open(str(clip)) as container:
        stream = container.streams.video[0]
        assert (stream.frames, stream.average_rate) == (len(numbers), 30)
        for place in shuffled_positions(numbers):
            time = round(place / 30 / stream.time_base)
            container.seek(time, stream=stream)
            frame = next(frame for frame in container.decode(stream) if frame.pts >= time)
            assert frame_number(frame.to_ndarray(format="gray")) == numbers[place]


def test_opencv_reads_every_frame_in_order_and_by_seeking(case):
    import cv2

    clip, numbers = case
    capture = cv2.VideoCapture(str(clip))
    assert capture.get(cv2.CAP_PROP_FRAME_COUNT) == len(numbers)
    assert [frame_number(capture.read()[1]) for _ in numbers] == numbers
    assert not capture.read()[0]
    for place in shuffled_positions(numbers):
        capture.set(cv2.CAP_PROP_POS_FRAMES, place)
        assert frame_number(capture.read()[1]) == numbers[place]


def test_decord_reads_every_frame_in_order_and_by_seeking(case):
    decord = pytest.importorskip("decord")
    clip, numbers = case
    reader = decord.VideoReader(str(clip), num_threads=1)
    assert len(reader) == len(numbers)
    assert [frame_number(reader.next().asnumpy()) for _ in numbers] == numbers
    for place in shuffled_positions(numbers):
        assert frame_number(reader[place].asnumpy()) == numbers[place]


# Shows each frame in turn, and returns the clip's length and the red channel of each picture.
SHOW_FRAMES = """async ([data, places, width, height]) => {
  const video = document.body.appendChild(document.createElement("video"));
  const once = event => new Promise((resolve, reject) => {
    video.addEventListener(event, resolve, {once: true});
    video.onerror = () => reject(new Error(video.error.message));
    setTimeout(() => reject(new Error(`no ${event} at ${video.currentTime} s`)), 30000);
  });
  // Chromium now and then drops this callback. The picture itself is what is judged.
  const painted = () => new Promise(resolve => {
    video.requestVideoFrameCallback(resolve);
    setTimeout(resolve, 1000);
  });
  video.muted = true;
  video.src = "data:video/mp4;base64," + data;
  await Promise.all([once("loadeddata"), painted()]);
  const canvas = new OffscreenCanvas(width, height).getContext("2d", {willReadFrequently: true});
  const pictures = [];
  for (const place of places) {
    video.currentTime = (place + 0.5) / 30;
    await Promise.all([once("seeked"), painted()]);
    canvas.drawImage(video, 0, 0);
    const red = canvas.getImageData(0, 0, width, height).data.filter((_, at) => at % 4 == 0);
    pictures.push(btoa(String.fromCharCode(...red)));
  }
  video.currentTime = 0;
  await once("seeked");
  video.playbackRate = 8;
  await Promise.all([once("ended"), video.play()]);
  video.remove();
  return [video.duration, pictures];
}"""


@pytest.fixture
def page(browser):
    with browser.new_page() as opened:
        yield opened


def test_chromium_shows_the_frames_on_both_sides_of_each_join(case, page):
    clip, numbers = case
    # Both sides of every join, forwards and then backwards.
    last = len(numbers) - 1
    joins = [place for place, number in enumerate(numbers) if number % 30 in (29, 0, 1)]
    places = sorted({0, *joins, *range(last - 3, last + 1)})
    places = places[1:] + places[-2::-1]
    data = base64.b64encode(clip.read_bytes()).decode()
    duration, pictures = page.evaluate(SHOW_FRAMES, [data, places, WIDTH, HEIGHT])
    assert duration == pytest.approx(len(numbers) / 30, abs=0.002)
    pictures = [np.frombuffer(base64.b64decode(red), "u1").reshape(HEIGHT, -1) for red in pictures]
    assert list(map(frame_number, pictures)) == [numbers[place] for place in places]
