"""Generated footage whose frames carry their own number, and whose sound never repeats."""

import subprocess
import tempfile
from bisect import bisect_right
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import av
import numpy as np

SAMPLE_RATE = 44100
# The number is a grid of black and white cells in the top left corner, sized as a share of the
# picture so that it survives scaling. Gray code changes one cell a frame.
ROWS, COLUMNS = 2, 8
CELLS_DOWN, CELLS_ACROSS = 16, 32


def ffmpeg(*arguments):
    """Run the ffmpeg program quietly and return what it wrote to stdout."""
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def make_video(
    path, seconds, *, size=(320, 180), fps=30, gop=60, audio=True, cuts=(), seed=0, options=()
):
    """Write H.264 with B-frames and AAC, with a keyframe every `gop` frames and nowhere else.

    The scene changes at each time in `cuts`. `fps` may be a string such as "30000/1001", and
    `options` are more ffmpeg output options, which override the defaults.
    """
    path, rate, (width, height) = Path(path), Fraction(fps), size
    with tempfile.TemporaryDirectory() as scratch:
        command = ["ffmpeg", "-v", "error", "-y", "-f", "rawvideo", "-pix_fmt", "yuv420p"]
        command += ["-s", f"{width}x{height}", "-r", str(rate), "-i", "-"]
        if audio:
            sound = Path(scratch, "sound")
            _noise(seconds, seed).tofile(sound)
            command += ["-f", "f32le", "-ar", str(SAMPLE_RATE), "-i", str(sound)]
            command += ["-c:a", "aac", "-aac_coder", "fast", "-b:a", "48k"]
        command += ["-c:v", "libx264", "-preset", "superfast", "-threads", "1", "-bf", "3"]
        command += ["-b_strategy", "0", "-refs", "2", "-g", str(gop), "-sc_threshold", "0"]
        command += [*map(str, options), str(path.absolute())]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
            for planes in _pictures(round(seconds * rate), rate, size, sorted(cuts), seed):
                encoder.stdin.write(b"".join(plane.tobytes() for plane in planes))
    assert encoder.returncode == 0, "ffmpeg could not write the footage"
    return path


def make_recording(path, times, end, *, size=(160, 96), first_number=0, clock=0, options=()):
    """Write numbered frames at `times`, the last shown until `end`, all in 30ths of a second.

    The file's timestamps start at `clock`. `options` are the encoder's, by name.
    """
    tick, (width, height) = Fraction(1, 30), size
    durations = {clock + time: later - time for time, later in pairwise([*times, end])}
    with av.open(str(path), "w") as output:
        if Path(path).suffix == ".webm":
            codec, settings = "libvpx", {"deadline": "realtime", "crf": "10"}
        else:
            codec = "libx264"
            settings = {"preset": "superfast", "b_strategy": "0", "sc_threshold": "0"}
        settings |= {"g": "10", "threads": "1", **dict(options)}
        stream = output.add_stream(codec, 30, settings, width=width, height=height, time_base=tick)
        packets = []
        for number, pts in enumerate(durations, first_number):
            planes = np.full((height * 3 // 2, width), 128, "u1")
            _stamp(planes[:height], [], number)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            frame.pts, frame.time_base = pts, tick
            packets += stream.encode(frame)
        for packet in packets + stream.encode(None):
            packet.duration = durations[packet.pts]
            output.mux(packet)
    return path


def make_dash(source, folder):
    """Copy each stream into one file laid out as YouTube's: ftyp, moov, one sidx, fragments."""
    source, folder = Path(source).absolute(), Path(folder).absolute()
    folder.mkdir(parents=True, exist_ok=True)
    video, audio = folder / f"{source.stem}.video.mp4", folder / f"{source.stem}.audio.m4a"
    flags = "dash+delay_moov+global_sidx+skip_trailer"
    outputs = ["-map", "0:v", "-c", "copy", "-movflags", f"{flags}+frag_keyframe", video]
    with av.open(str(source)) as container:
        has_audio = bool(container.streams.audio)
    if has_audio:
        outputs += ["-map", "0:a", "-c", "copy", "-movflags", flags]
        outputs += ["-frag_duration", 10_000_000, "-f", "mp4", audio]
    ffmpeg("-i", source, *outputs)
    return video, audio if has_audio else None


def frame_numbers(path):
    """The number on each frame of a file, in display order."""
    with av.open(str(path)) as container:
        frames = container.decode(video=0)
        return [frame_number(frame.to_ndarray(format="gray")) for frame in frames]


def frame_number(picture):
    """The number on one grey or colour picture."""
    height, width = picture.shape[:2]
    number = bit = 0
    for row, column in np.ndindex(ROWS, COLUMNS):
        y, x = int((row + 0.5) * height / CELLS_DOWN), int((column + 0.5) * width / CELLS_ACROSS)
        bit ^= int(picture[y, x].mean() > 127)
        number = number << 1 | bit
    return number


def sound_position(clip, source, rate=8000):
    """Where in the source's sound the clip's sound begins, in seconds."""
    part, whole = (
        np.frombuffer(ffmpeg("-i", path, "-vn", "-ac", 1, "-ar", rate, "-f", "f32le", "-"), "f4")
        for path in (clip, source)
    )
    size = 1 << (len(part) + len(whole)).bit_length()
    match = np.fft.irfft(np.fft.rfft(whole, size) * np.fft.rfft(part, size).conj())
    lag = int(match.argmax())
    return (lag if lag < len(whole) else lag - size) / rate


def _noise(seconds, seed):
    """Soft noise: any stretch of it matches the whole at one place only."""
    count = round(seconds * SAMPLE_RATE)
    knots = np.random.default_rng(seed).uniform(-0.3, 0.3, count // 16 + 2)
    return np.interp(np.arange(count) / 16, np.arange(len(knots)), knots).astype("<f4")


def _pictures(count, rate, size, cuts, seed):
    """The Y, U and V planes of each frame: a texture that drifts sideways, under the number."""
    width, height = size
    shown = None
    for number in range(count):
        scene = bisect_right(cuts, float(number / rate))
        if scene != shown:
            shown, random = scene, np.random.default_rng([seed, scene])
            # Alternate dark and bright scenes, so that no two neighbours are alike by chance.
            textures = [_texture(random, width, height, 95 + 60 * (scene % 2), 18)]
            textures += [
                _texture(random, width // 2, height // 2, random.uniform(95, 160), 7) for _ in "uv"
            ]
        drift = int(number / rate * width / 12) % width
        luma = textures[0][:, drift : drift + width].copy()
        chroma = [plane[:, drift // 2 : (drift + width) // 2].copy() for plane in textures[1:]]
        _stamp(luma, chroma, number)
        yield luma, *chroma


def _texture(random, width, height, level, contrast):
    """A sum of waves that repeats after `width`, drawn twice as wide so that it can scroll."""
    x, y = np.arange(width) / width, np.arange(height)[:, None] / height
    plane = np.full((height, width), level, "f4")
    for most in (2, 3, 5, 8, 14):
        across, down = random.integers(1, most + 1), random.uniform(-most, most)
        plane += contrast * np.sin(2 * np.pi * (across * x + down * y + random.random()))
    return np.tile(plane.clip(16, 235).astype("u1"), 2)


def _stamp(luma, chroma, number):
    height, width = luma.shape
    code = number ^ number >> 1
    for place, (row, column) in enumerate(np.ndindex(ROWS, COLUMNS)):
        top, bottom = (edge * height // CELLS_DOWN for edge in (row, row + 1))
        left, right = (edge * width // CELLS_ACROSS for edge in (column, column + 1))
        luma[top:bottom, left:right] = 235 if code >> (ROWS * COLUMNS - 1 - place) & 1 else 16
    for plane in chroma:
        plane[: bottom // 2, : right // 2] = 128
