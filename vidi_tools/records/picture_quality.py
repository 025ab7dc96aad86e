"""The measures of how a clip looks, and the defects that follow from them."""

import enum
from collections.abc import Callable
from dataclasses import dataclass

# Raise this whenever the same file would get other measures. A change of a limit needs no rise.
MEASURES_VERSION = 1


class Defect(enum.StrEnum):
    """A reason why footage is of no use. Of several, the first is the one to name."""

    TEXT = "text"
    BLACK = "black"
    DARK = "dark"
    BRIGHT = "bright"
    BLANK = "blank"  # One colour, other than black or white.
    FROZEN = "frozen"
    BLURRED = "blurred"
    TINY = "tiny"


@dataclass(frozen=True, slots=True)
class Quality:
    """The measures of one clip or shot. Levels run from 0 to 255, and leave out bars and text."""

    highlight: int  # the level of the brightest spot in any frame
    shadow: int  # the level of the darkest spot in any frame
    contrast: int  # the widest range of levels within a frame
    motion: float | None  # the largest change of a spot's level; None for a single picture
    blur: float  # the width of the sharpest edges, in pixels of a picture 224 pixels high
    text: float  # the share of the picture's detail that is text, from 0 to 1
    side: int  # the source's shorter side, in pixels

    @property
    def defects(self) -> tuple[Defect, ...]:
        """The defects that the measures show, the chief one first. Usable footage has none."""
        found = [defect for defect, excess in _EXCESS.items() if excess(self) > 0]
        if found and found[0] not in _DEFECTS_OF_A_SCENE:
            # Where no scene can be made out, motion and blur mean nothing.
            return (found[0], Defect.TINY) if Defect.TINY in found else (found[0],)
        return tuple(found)

    def excess(self, defect: Defect) -> float:
        """Return how far a defect's measure lies past its limit, by which to find the worst."""
        return _EXCESS[defect](self)


# The limit of each defect, in the order of `Defect`.
_EXCESS: dict[Defect, Callable[[Quality], float]] = {
    Defect.TEXT: lambda quality: quality.text - 0.8,
    Defect.BLACK: lambda quality: 24 - quality.highlight,
    Defect.DARK: lambda quality: 44 - quality.highlight,
    Defect.BRIGHT: lambda quality: quality.shadow - 215,
    Defect.BLANK: lambda quality: 14 - quality.contrast,
    Defect.FROZEN: lambda quality: 0 if quality.motion is None else 5.5 - quality.motion,
    Defect.BLURRED: lambda quality: quality.blur - 1.4,
    Defect.TINY: lambda quality: 100 - quality.side,
}
_DEFECTS_OF_A_SCENE = {Defect.FROZEN, Defect.BLURRED, Defect.TINY}
