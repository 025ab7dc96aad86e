"""Encode frames as H.264 with libx264."""

from collections.abc import Iterable, Iterator

from av import VideoCodecContext, VideoFrame
from av.video.frame import PictureType

from vidi_tools.media.picture import CLIP_PIXEL_FORMAT, ClipFormat
from vidi_tools.media.reader import Packet
from vidi_tools.media.video import Video

# Options of libx264, named as on ffmpeg's command line. A constant quantiser bounds the error of
# every frame, which a rate factor does not. `zerolatency` gives one packet for each frame, at once.
ENCODER_SETTINGS = {"preset": "ultrafast", "tune": "zerolatency", "qp": "18", "g": "120"}


def open_encoder(
    encoder: VideoCodecContext, video: Video, clip_format: ClipFormat, parameter_set_id: int = 0
) -> None:
    """Configure and open libx264 for a clip of `video`. Its SPS and PPS get `parameter_set_id`."""
    encoder.width, encoder.height = clip_format.size
    encoder.pix_fmt = CLIP_PIXEL_FORMAT
    encoder.time_base = video.time_base
    encoder.framerate = video.frame_rate
    encoder.colorspace = clip_format.colorspace
    encoder.color_primaries = clip_format.color_primaries
    encoder.color_trc = clip_format.color_trc
    encoder.color_range = clip_format.color_range
    encoder.thread_count = 1
    encoder.options = {
        **ENCODER_SETTINGS,
        # The parameter sets go into the avcC record and units get length prefixes, as in MP4.
        "flags": "+global_header",
        "forced-idr": "1",
        "x264-params": f"annexb=0:sps-id={parameter_set_id}",
    }
    encoder.open()


def encode_frames(encoder: VideoCodecContext, frames: Iterable[VideoFrame]) -> Iterator[Packet]:
    """Yield one packet for each frame. The first is an IDR frame, even from a used encoder."""
    for number, frame in enumerate(frames):
        frame.pict_type = PictureType.I if number == 0 else PictureType.NONE
        frame.time_base = encoder.time_base
        (packet,) = encoder.encode(frame)
        packet.pts = packet.dts = frame.pts
        packet.duration = frame.duration
        yield packet
