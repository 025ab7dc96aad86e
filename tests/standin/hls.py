"""HLS streams for the stand-in, in the layouts that YouTube and other sites use."""

from itertools import batched

import av

from tests.footage import ffmpeg

HOST = "manifest.test"
LAYOUTS = {  # ffmpeg's options for each
    "ts": (),
    "mid-gop": ("-hls_flags", "split_by_time", "-hls_time", 0.7),
    "rounded": ("-hls_flags", "round_durations"),
    "byte ranges": ("-hls_flags", "single_file"),
    "fmp4": ("-hls_segment_type", "fmp4"),
}
_AAC_FRAME_SAMPLES = 1024


def segment(source, folder, *options):
    """Write a file's streams into a new folder as segments, and return their playlist."""
    folder.mkdir()
    common = ("-c", "copy", "-hls_time", 1, "-hls_playlist_type", "vod")
    ffmpeg("-i", source, *common, *options, folder / "index.m3u8")
    return folder / "index.m3u8"


def pack_audio(source, folder):
    """The same for raw AAC, with each segment's time in an ID3 tag, as YouTube's itag 234."""
    folder.mkdir()
    ffmpeg("-i", source, "-vn", "-c", "copy", folder / "all.aac")
    with av.open(str(folder / "all.aac")) as media:
        frame_seconds = _AAC_FRAME_SAMPLES / media.streams.audio[0].cctx.sample_rate
        frames = [bytes(packet) for packet in media.demux() if packet.size]
    lines, time = ["#EXTM3U", "#EXT-X-TARGETDURATION:3"], 10
    for number, batch in enumerate(batched(frames, 90, strict=False)):
        owner = b"com.apple.streaming.transportStreamTimestamp\0"
        body = owner + round(time * 90_000).to_bytes(8)
        frame = b"PRIV" + len(body).to_bytes(4) + b"\0\0" + body
        tag = b"ID3\4\0\0" + len(frame).to_bytes(4) + frame
        (folder / f"{number}.aac").write_bytes(tag + b"".join(batch))
        lines += [f"#EXTINF:{len(batch) * frame_seconds:.3f},", f"{number}.aac"]
        time += len(batch) * frame_seconds
    (folder / "index.m3u8").write_text("\n".join([*lines, "#EXT-X-ENDLIST"]))
    return folder / "index.m3u8"


def serve(server, playlist, path):
    """Offer a playlist and the files beside it under a path, and return the playlist's URL."""
    server.files |= {f"{HOST}/{path}/{file.name}": file for file in playlist.parent.iterdir()}
    return f"https://{HOST}/{path}/{playlist.name}"


def serve_master(server, pictures, sound=None):
    """Offer a master playlist of URLs, given by size such as `320x180`, and return its URL."""
    lines = ["#EXTM3U"]
    if sound:
        lines.append(f'#EXT-X-MEDIA:URI="{sound}",TYPE=AUDIO,GROUP-ID="234",NAME="Default"')
    for size, url in pictures.items():
        attributes = f'BANDWIDTH=1000,CODECS="avc1.4d401f,mp4a.40.2",RESOLUTION={size}'
        lines += [f"#EXT-X-STREAM-INF:{attributes}" + (',AUDIO="234"' if sound else ""), url]
    server.files[f"{HOST}/master.m3u8"] = "\n".join(lines).encode()
    return f"https://{HOST}/master.m3u8"


def bytes_sent(server):
    return sum(request.sent for request in server.log if request.subject.startswith(HOST))
