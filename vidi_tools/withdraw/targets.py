"""Work out what a user means to withdraw. A text that matches nothing exactly is an error."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from vidi_tools.corpus import Corpus
from vidi_tools.corpus.local.settings import local_folders
from vidi_tools.errors import InvalidError, UsageError
from vidi_tools.records.cells import one_line
from vidi_tools.records.clips import Clip
from vidi_tools.records.source_keys import any_file_called
from vidi_tools.records.sources import Source
from vidi_tools.records.splits import FrozenClip
from vidi_tools.records.videos import (
    is_local,
    local_hash,
    local_video,
    names_of_file,
    parse_video,
    short_name,
)
from vidi_tools.records.withdrawals import Withdrawal, Withdrawals
from vidi_tools.sources.failures import SourceError
from vidi_tools.sources.local import LocalFiles, content_hash
from vidi_tools.sources.playlists import Channel


@dataclass(frozen=True)
class Target:
    """The sources and the channels to withdraw, by their names."""

    videos: set[str] = field(default_factory=set)
    channels: set[str] = field(default_factory=set)


class TargetFinder:
    """Finds targets among a corpus's sources. With `force`, one need not be in the corpus."""

    def __init__(self, corpus: Corpus, *, force: bool) -> None:
        self._corpus = corpus
        self._force = force
        self._withdrawals = corpus.withdrawals
        self._local_files = LocalFiles(local_folders(corpus.root))
        tables = (Clip, Source, FrozenClip)
        corpus.update_index(*tables)
        self._videos = {
            video for model in tables for video in corpus.index.distinct(model.table, "video")
        }
        self._channels = {
            name
            for column in ("channel", "author")
            for name in corpus.index.distinct(Source.table, column)
        } - {""}

    def video(self, text: str) -> Target:
        """Return the source that an id, a link, a path or a file's name stands for.

        If there is none, the text may be the exact name of a channel.
        """
        named = _named_source(text)
        videos = self._known_sources(text, named)
        if not videos and (text in self._channels or self._withdrawals.covers_channel(text)):
            return Target(channels={text})
        if not videos and not (self._force and named):
            raise UsageError(self._why_unknown(text, can_force=named is not None))
        return Target(videos=self._with_aliases(videos or {str(named)}))

    def channel(self, text: str) -> Target:
        """Return the channel of this name, or else that of the video which the text stands for."""
        name = one_line(text)
        if name in self._channels or self._withdrawals.covers_channel(name):
            return Target(channels={name})
        named = _named_source(text)
        videos = self._known_sources(text, named)
        sources = self._corpus.sources(sorted(videos)).values()
        if channels := {source.channel or source.author for source in sources} - {""}:
            return Target(videos=self._with_aliases(videos), channels=channels)
        if videos:
            raise UsageError(
                f"the corpus does not have the channel of {text[:80]!r}. "
                "Give the channel's link or its name."
            )
        if not name or not self._force:
            raise UsageError(
                f"no video of the corpus is from a channel called {name[:80]!r}, so nothing was "
                "withdrawn.\nCopy the name from annotations/sources.csv, or add --force to keep "
                "it out in advance."
            )
        return Target(channels={name})

    def listed_channel(self, channel: Channel) -> Target:
        """Return a channel that was looked up, with those of its videos that the corpus has."""
        videos = self._videos.intersection(channel.videos)
        sources = self._corpus.sources(sorted(videos)).values()
        # The channel may have had another name when they were fetched.
        names = {one_line(channel.name), *(source.channel for source in sources)} - {""}
        is_known = names & self._channels or any(map(self._withdrawals.covers_channel, names))
        if not (videos or is_known or (self._force and names)):
            raise UsageError(
                f"no video of the corpus is from the channel {channel.name!r}, so nothing was "
                "withdrawn.\nCheck the link, or add --force to keep it out in advance."
            )
        return Target(videos, names)

    def _known_sources(self, text: str, named: str | None) -> set[str]:
        """Return the names of the source that a text stands for, if the corpus has or had it."""
        if named:
            sole = Withdrawals([Withdrawal(video=named)])
            same = set(filter(sole.covers, self._videos))
            same |= {row.video for row in self._corpus.rows(Source) if sole.covers_link(row.link)}
            if same or self._withdrawals.covers(named):
                return same | {named}
        name = short_name(named) if named and local_hash(named) else text
        namesakes = self._namesakes(name)
        if name != text:  # A path stands for its content, and not for another file of that name.
            unhashed = {video for video in namesakes if not local_hash(video)}
            is_it = {
                video
                for video in unhashed
                if self._hash_of(video) in (None, local_hash(str(named)))
            }
            return {*is_it, str(named)} if is_it else set()
        if len(set(filter(None, map(local_hash, namesakes)))) > 1:
            choices = ", ".join(sorted(namesakes))
            raise UsageError(f"several files are called {text!r}. Give one of: {choices}.")
        if not namesakes and self._withdrawals.covers(local_video(None, text)):
            return {local_video(None, text)}
        return namesakes

    def _namesakes(self, name: str) -> set[str]:
        local_sources = filter(is_local, self._videos)
        return {video for video in local_sources if name in names_of_file(video)}

    def _with_aliases(self, videos: set[str]) -> set[str]:
        """Return the sources, and the other names under which a table could bring them back."""
        hashes = set(filter(None, map(local_hash, videos)))
        same_files = {video for video in self._videos if local_hash(video) in hashes}
        named = videos | same_files
        return named.union(*map(self._aliases, filter(is_local, named)))

    def _aliases(self, video: str) -> Iterable[str]:
        own_hash = self._hash_of(video)
        if own_hash:
            yield local_video(own_hash, short_name(video))
        for name in names_of_file(video):
            hashes = {self._hash_of(other) for other in self._namesakes(name)}
            if hashes <= {None, own_hash}:  # No other file goes by this name.
                yield local_video(None, name) if own_hash else any_file_called(name)

    def _hash_of(self, video: str) -> str | None:
        """Return the content hash of a local source, or None if its file is not at hand."""
        try:
            return local_hash(video) or content_hash(self._local_files.find(video))
        except SourceError:
            return None

    def _why_unknown(self, text: str, *, can_force: bool) -> str:
        problem = (
            f"the corpus has no video {text.partition('?')[0][:80]!r}, so nothing was withdrawn."
        )
        if clips := self._corpus.rows(Clip, [Path(text).stem]):
            return f"{problem}\nThat is a clip. Its video is {short_name(clips[0].video)}."
        advance = ", or add --force to keep it out in advance" if can_force else ""
        return f"{problem}\nGive it as `vidi list` shows it{advance}."


def _named_source(text: str) -> str | None:
    """Return the source that a path, an id or a link names, whether or not the corpus has it."""
    path = Path(text)
    if path.is_file():
        return local_video(content_hash(path), path.name)
    try:
        return parse_video(text)
    except InvalidError:
        return None
