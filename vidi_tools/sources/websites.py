"""The provider for links to sites other than YouTube: videos that yt-dlp reads, and images."""

from collections.abc import Sequence
from pathlib import Path

from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.records.clips import Clip
from vidi_tools.records.videos import is_local, youtube_id
from vidi_tools.sources.extraction import extract_video
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.metadata import SourceFields
from vidi_tools.sources.network import MIB, Client
from vidi_tools.sources.provider import ImageFile, OpenSource, Provider
from vidi_tools.sources.streams import RemoteStream

_MAX_IMAGE_BYTES = 64 * MIB


class Websites(Provider):
    """Opens videos and images by their URL. It remembers nothing, so every opening is fresh."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def handles(self, video: str) -> bool:
        return not is_local(video) and youtube_id(video) is None

    def open(self, clips: Sequence[Clip], folder: Path, *, refresh: bool = False) -> OpenSource:
        from vidi_tools.sources.tracks import open_online_video

        clip = clips[0]
        if clip.start is None:
            return self._download_image(clip.video, folder / clip_file_name(clip))
        extraction = extract_video(self._client, clip.video)
        return open_online_video(self._client, extraction, clips, folder)

    def download_preview(self, video: str, path: Path) -> SourceFields:
        """Save a video's smallest stream to `path`, and return the video's metadata."""
        extraction = extract_video(self._client, video)
        RemoteStream(self._client, extraction.preview_stream).save_whole(path)
        return extraction.metadata

    def _download_image(self, url: str, path: Path) -> ImageFile:
        from vidi_tools.media.probe import probe

        path.write_bytes(self._client.download_bytes(url, _MAX_IMAGE_BYTES))
        if not probe(path).is_image:
            raise SourceError("damaged", "the link is to a video. Give the clip a start and an end")
        return ImageFile(path)
