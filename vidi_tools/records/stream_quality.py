"""How good an online video's stream is, and whether a better one is being withheld."""

from typing import NamedTuple


class StreamQuality(NamedTuple):
    """What a stream gives a clip."""

    side: int  # the picture's shorter side, in pixels
    has_sound: bool

    def improves_on(self, other: StreamQuality) -> bool:
        """Return whether this is better than `other` in some way, and worse in none."""
        return self != other and self.side >= other.side and self.has_sound >= other.has_sound


class Offer(NamedTuple):
    """The quality that a service lets vidi download now."""

    quality: StreamQuality
    withholds_better: bool
