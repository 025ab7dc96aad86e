"""A loopback stand-in for YouTube, whose answers yt-dlp's real extractors parse."""

from tests.standin.server import PLUGINS, YouTube
from tests.standin.videos import Video, dash_streams, stream

__all__ = ["PLUGINS", "Video", "YouTube", "dash_streams", "stream"]
