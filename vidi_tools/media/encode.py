"""Encode frames as H.264."""

from collections.abc import Iterable, Iterator

from av import VideoCodecContext, VideoFrame
from av.video.frame import PictureType

from vidi_tools.media.picture import clip_colorspace, clip_size
from vidi_tools.media.reader import Packet
from vidi_tools.media.video import Video

# Options of libx264, named as on ffmpeg's command line. A constant quantiser bounds the error of
# every frame, which a rate factor does not. `zerolatency` gives one packet for each frame, at once.
ENCODER_SETTINGS = {"preset": "ultrafast", "tune": "zerolatency", "qp": "18", "g": "120"}
_LIMITED_RANGE = 1


def open_encoder(encoder: VideoCodecContext, video: Video, set_id: int = 0) -> None:
    """Set up libx264 for a clip of `video`, with its parameter sets under `set_id`."""
    frame = video.first_frame
    encoder.width, encoder.height = clip_size(video)
    encoder.pix_fmt = "yuv420p"
    encoder.time_base, encoder.framerate = video.tick, video.rate
    encoder.colorspace = clip_colorspace(frame)
    encoder.color_primaries, encoder.color_trc = frame.color_primaries, frame.color_trc
    encoder.color_range = min(frame.color_range, _LIMITED_RANGE)
    encoder.thread_count = 1
    encoder.options = {
        **ENCODER_SETTINGS,
        "flags": "+global_header",
        "forced-idr": "1",
        "x264-params": f"annexb=0:sps-id={set_id}",
    }
    encoder.open()


def encode(encoder: VideoCodecContext, frames: Iterable[VideoFrame]) -> Iterator[Packet]:
    """One packet a frame, beginning with a keyframe, whatever the encoder has seen before."""
    for place, frame in enumerate(frames):
        frame.pict_type = PictureType.NONE if place else PictureType.I
        frame.time_base = encoder.time_base
        (packet,) = encoder.encode(frame)
        packet.pts = packet.dts = frame.pts
        packet.duration = frame.duration
        yield packet
