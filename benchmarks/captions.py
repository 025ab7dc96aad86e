"""Paint captions on pictures, in the styles of news programmes and video channels."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

FRAME_SIZE = (640, 360)


@dataclass(frozen=True)
class Style:
    """How a caption looks. Lengths are in pixels of a frame of `FRAME_SIZE`."""

    centre: tuple[int, int]
    height: int
    colour: str
    outline: int = 0
    banner: str | None = None


STYLES = (
    Style((320, 315), 30, "black", banner="white"),  # a lower third
    Style((320, 320), 28, "white", outline=2),  # a subtitle
    Style((320, 180), 56, "yellow", outline=3),  # a title
    Style((500, 30), 24, "#ffffffa0"),  # a watermark
)


def with_caption(picture, text, style):
    """Return an RGB picture, stretched to `FRAME_SIZE`, with `text` on it."""
    frame = Image.fromarray(picture).resize(FRAME_SIZE).convert("RGBA")
    overlay = Image.new("RGBA", FRAME_SIZE)
    pen = ImageDraw.Draw(overlay)
    if style.banner:
        top = style.centre[1] - style.height
        pen.rectangle((0, top, FRAME_SIZE[0], top + 2 * style.height), style.banner)
    font = ImageFont.load_default(style.height)
    pen.text(
        style.centre,
        text,
        style.colour,
        font,
        "mm",
        stroke_width=style.outline,
        stroke_fill="black",
    )
    return np.asarray(Image.alpha_composite(frame, overlay).convert("RGB"))
