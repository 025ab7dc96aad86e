"""The metadata of sources, which are the videos and images that clips are cut from."""

from typing import NamedTuple

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.records import cells
from vidi_tools.records.clips import Span
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.times import parse_time
from vidi_tools.records.videos import is_local, parse_video

END_TOLERANCE = 1.0  # A source may end this many seconds before its clip does.


class Credit(NamedTuple):
    """Who made a source, where it was published, and on what terms. "" means unknown."""

    author: str = ""
    link: str = ""
    licence: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Source(Row):
    """A row of annotations/sources.csv: the metadata of one video, and whether it is gone."""

    table = "sources"
    file_pattern = "annotations/sources.csv"
    required_columns = ("video",)
    incidental_columns = (
        "title",
        "channel",
        "licence",
        "duration",
        "since",
        "confirmed",
        "copied_from",
        "description",
    )
    rare = ("description", "confirmed", "author", "link")

    video: str
    title: str = ""
    channel: str = ""
    licence: str = ""
    duration: float | None = Field(default=None, ge=0, description="The length, in seconds.")
    gone: str = Field(
        default="", description="Why the video is unavailable, such as private or removed."
    )
    since: str = Field(default="", description="The day it was first found gone, as YYYY-MM-DD.")
    copied_from: str = Field(default="", description="The local copy that `fetch --from` used.")
    description: str = Field(
        default="", description="The first 500 characters of the video's description."
    )
    confirmed: str = Field(
        default="", description="The last day the service said that it is gone, as YYYY-MM-DD."
    )
    author: str = Field(default="", description="Who is to be credited, if not the channel.")
    link: str = Field(default="", description="Where it was published, if not at `video`.")

    @property
    def credit(self) -> Credit:
        """The author, link and licence. The channel and the video's own address fill any gap."""
        return Credit(
            author=self.author or self.channel,
            link=self.link or ("" if is_local(self.video) else self.video),
            licence=self.licence,
        )

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {
            "video": parse_video,
            "duration": parse_time,
            "since": cells.parse_day,
            "confirmed": cells.parse_day,
        }

    def is_short_for(self, clip: Span) -> bool:
        """Return whether the source is known to end too early for `clip` to be cut from it."""
        if self.duration is None or clip.start is None or clip.end is None:
            return False
        missing_seconds = round(clip.end - self.duration, 3)
        return clip.start >= self.duration or missing_seconds > END_TOLERANCE
