"""The measures of how a clip looks, and the defects that follow from them."""

import enum
from dataclasses import dataclass

_BLACK_BELOW = 24
_DARK_BELOW = 44
_BRIGHT_ABOVE = 215
_BLANK_BELOW = 14
_TEXT_ABOVE = 0.8
_FROZEN_BELOW = 5.5
_BLURRED_ABOVE = 1.4
_TINY_BELOW = 100


class Defect(enum.StrEnum):
    """A reason why footage is of no use. The gravest comes first."""

    BLACK = "black"
    BLANK = "blank"  # One colour, other than black or white.
    DARK = "dark"
    BRIGHT = "bright"
    TEXT = "text"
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
        """The defects that the measures show, the gravest first. Usable footage has none."""
        found = []
        if lack_of_scene := self._lack_of_scene():
            found.append(lack_of_scene)
        else:
            if self.motion is not None and self.motion < _FROZEN_BELOW:
                found.append(Defect.FROZEN)
            if self.blur > _BLURRED_ABOVE:
                found.append(Defect.BLURRED)
        if self.side < _TINY_BELOW:
            found.append(Defect.TINY)
        return tuple(found)

    def _lack_of_scene(self) -> Defect | None:
        """Return why no scene can be made out, if none can. Motion and blur then mean nothing."""
        if self.text > _TEXT_ABOVE:
            return Defect.TEXT
        if self.highlight < _BLACK_BELOW:
            return Defect.BLACK
        if self.highlight < _DARK_BELOW:
            return Defect.DARK
        if self.shadow > _BRIGHT_ABOVE:
            return Defect.BRIGHT
        if self.contrast < _BLANK_BELOW:
            return Defect.BLANK
        return None
