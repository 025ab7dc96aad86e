"""The record of withdrawals, and the one place that decides whether a source is withdrawn."""

from collections.abc import Callable, Iterable, Sequence
from typing import cast

from pydantic import Field
from pydantic.dataclasses import dataclass

from vidi_tools.errors import InvalidError
from vidi_tools.records import cells
from vidi_tools.records.clips import Clip
from vidi_tools.records.row import Parsers, Row
from vidi_tools.records.source_keys import anonymous_name, any_file_called, channel_key, source_key
from vidi_tools.records.sources import Credit, Source
from vidi_tools.records.splits import FrozenClip, Placement
from vidi_tools.records.taxonomy import Taxonomy
from vidi_tools.records.videos import (
    YOUTUBE_PREFIX,
    is_local,
    names_of_file,
    parse_span_name,
    parse_video,
    short_name,
)

WITHDRAWALS_FOLDER = "annotations/withdrawn"
WITHDRAWN = "withdrawn"  # the reason for which such a source is not fetched, and the rule
# The column that may name a source, in each table whose rows go with their source.
SOURCE_COLUMNS: dict[type[Row], str] = {Clip: "video", Source: "video", Placement: "unit"}
# The tables that `Withdrawals.screen` may change.
SCREENED: tuple[type[Row], ...] = (*SOURCE_COLUMNS, FrozenClip)


@dataclass(frozen=True, slots=True, kw_only=True)
class Withdrawal(Row):
    """A row of a file in annotations/withdrawn/: a withdrawn channel, source, or clip of one.

    Each withdrawal has a file of its own, so two of them never conflict in git.
    """

    table = "withdrawals"
    file_pattern = f"{WITHDRAWALS_FOLDER}/*.csv"
    required_columns = ("video",)
    incidental_columns = ("day", "reason", "kept_with")

    video: str = Field(default="", description="A YouTube link, or else local:HASH/withdrawn.")
    channel: str = Field(default="", description="A hash of a channel's name.")
    id: str = Field(default="", description="The id that a clip of the video had.")
    media_key: str = Field(default="", description="The name that this clip's file had.")
    kept_with: str = Field(default="", description="A clip of its group that stayed.")
    day: str = Field(default="", description="The day of the withdrawal, as YYYY-MM-DD.")
    reason: str = ""

    @classmethod
    def parsers(cls, taxonomy: Taxonomy) -> Parsers:
        return {
            "video": lambda text: text and parse_video(text),
            **dict.fromkeys(["channel", "id", "media_key", "kept_with"], cells.parse_id),
            "day": cells.parse_day,
        }

    @property
    def key(self) -> str:
        return f"{self.file} {self.video} {self.channel} {self.id} {self.media_key}"


class Withdrawals:
    """What some rows of the record withdraw. It is false if there are none.

    Attributes:
        rows: Those rows.
        source_keys: The key of each withdrawn source.
    """

    def __init__(self, rows: Sequence[Withdrawal] = (), sources: Iterable[Source] = ()) -> None:
        """`sources` are rows of sources.csv, which tell whose a video is and where it is from."""
        self.rows = rows
        self._channels = {row.channel for row in rows if row.channel}
        self._videos = {row.video for row in rows if row.video}
        self.source_keys = set(map(source_key, self._videos))
        self._answers: dict[str, bool] = {}
        condemned = [source.video for source in sources if self.condemns(source)]
        self._videos.update(condemned)
        self.source_keys.update(map(source_key, condemned))
        self._answers.clear()

    def __bool__(self) -> bool:
        return bool(self.rows)

    def covers(self, video: str) -> bool:
        """Return whether a source is withdrawn, under this or any other name."""
        if video.startswith(YOUTUBE_PREFIX) or not self.rows:
            return video in self._videos
        if video not in self._answers:
            self._answers[video] = not self.source_keys.isdisjoint(_keys_of(video))
        return self._answers[video]

    def covers_credited(self, video: str, credit: Credit | None) -> bool:
        """Return whether a source is withdrawn, or else its author or the link that it is from."""
        if not self.rows or credit is None:
            return self.covers(video)
        return (
            self.covers(video)
            or self.covers_link(credit.link)
            or self.covers_channel(credit.author)
        )

    def covers_link(self, text: str) -> bool:
        """Return whether a text is a link to a withdrawn source, in any spelling."""
        try:
            return bool(text) and self.covers(parse_video(text))
        except InvalidError:
            return False

    def covers_channel(self, name: str) -> bool:
        """Return whether the channel of this name is withdrawn."""
        return bool(self._channels and name) and channel_key(name) in self._channels

    def condemns(self, source: Source) -> bool:
        """Return whether a row of sources.csv shows that its video falls under a withdrawal."""
        return any(test(getattr(source, column)) for column, test in self.source_tests().items())

    def source_tests(self) -> dict[str, Callable[[str], bool]]:
        """Return, for each column of sources.csv that can show a withdrawal, the test of a cell."""
        return {
            "gone": lambda reason: reason == WITHDRAWN,
            "link": self.covers_link,
            "channel": self.covers_channel,
            "author": self.covers_channel,
        }

    def refuse(self, video: str) -> None:
        """Raise `InvalidError` if a source is withdrawn."""
        if self.covers(video):
            message = (
                f"{short_name(video)} has been withdrawn, and stays out of this corpus. "
                f"The reason is in {WITHDRAWALS_FOLDER}/."
            )
            raise InvalidError(WITHDRAWN, message)

    def screen[R: Row](self, model: type[R], rows: list[R]) -> list[R]:
        """Return a table's rows as readers must see them, even if a merge has brought some back.

        The rows of withdrawn sources are left out, except frozen clips, which are marked.
        """
        if not self.rows:
            return rows
        if model is FrozenClip:
            return cast(list[R], list(map(self._marked, cast(list[FrozenClip], rows))))
        if column := SOURCE_COLUMNS.get(model):
            return [row for row in rows if not self.covers(getattr(row, column))]
        return rows

    def _marked(self, frozen: FrozenClip) -> FrozenClip:
        if frozen.withdrawn or not self.covers(frozen.video):
            return frozen
        blanks = dict.fromkeys(frozen.extra, "")
        name = anonymous_name(frozen.video)
        return frozen.replace(video=name, withdrawn=frozen.media_key, extra=blanks)


NO_WITHDRAWALS = Withdrawals()


def _keys_of(video: str) -> list[str]:
    """Return the source keys whose withdrawal takes in a source that is not on YouTube."""
    if not is_local(video):
        return [source_key(video)] if "://" in video else []  # A split's unit may be a clip id.
    names = [video, *map(any_file_called, names_of_file(video))]
    if span := parse_span_name(short_name(video)):  # A script cut this file from a YouTube video.
        names.append(span.video)
    return list(map(source_key, names))
