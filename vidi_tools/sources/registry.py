"""Choose the provider for a source. This is the only module that lists the kinds of source."""

from collections.abc import Mapping
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.settings import local_folders
from vidi_tools.sources.copies import Copies
from vidi_tools.sources.local import LocalFiles
from vidi_tools.sources.metadata import SourceFields
from vidi_tools.sources.network import Client
from vidi_tools.sources.provider import Provider
from vidi_tools.sources.websites import Websites
from vidi_tools.sources.youtube import YouTube


class ProviderRegistry:
    """The providers of one run. If a folder of copies is given, it stands in for all the others.

    `local_files` has the paths of local sources that need not be looked for.
    """

    def __init__(
        self,
        corpus: Corpus,
        client: Client,
        copies_folder: Path | None = None,
        *,
        local_files: Mapping[str, Path] | None = None,
    ) -> None:
        self.youtube = YouTube(client)
        self._websites = Websites(client)
        self.copies = Copies(copies_folder, corpus.sources()) if copies_folder else None
        self._providers: list[Provider]
        if self.copies:
            self._providers = [self.copies]
        else:
            local = LocalFiles(local_folders(corpus.root), local_files, client.withdrawals)
            self._providers = [self.youtube, local, self._websites]

    def provider_for(self, video: str) -> Provider:
        """Return the first provider that handles a source."""
        return next(provider for provider in self._providers if provider.handles(video))

    def download_preview(self, video: str, path: Path) -> SourceFields:
        """Save the smallest stream of an online video to `path`, and return its metadata."""
        provider = self.youtube if self.youtube.handles(video) else self._websites
        return provider.download_preview(video, path)
