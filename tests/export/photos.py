"""Photos of every kind, with a secret in each place where a camera or an editor can put one."""

import io
import struct

import numpy as np
from PIL import Image, ImageCms, PngImagePlugin

SECRET = b"Sekr3t"
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ORIENTATION = 0x0112
GPS = 0x8825
# The suffix, Pillow's format and its options.
KINDS = {
    "jpeg": (".jpg", "JPEG", {}),
    "progressive": (".jpeg", "JPEG", {"progressive": True, "restart_marker_blocks": 1}),
    "mpo": (".mpo", "MPO", {"save_all": True}),
    "png": (".png", "PNG", {}),
    "misnamed": (".jpg", "PNG", {}),
    "webp": (".webp", "WEBP", {}),
    "lossless": (".webp", "WEBP", {"lossless": True}),
    "tiff": (".tif", "TIFF", {}),
    "bigtiff": (".tiff", "TIFF", {"big_tiff": True}),
    "gif": (".gif", "GIF", {}),
    "bmp": (".bmp", "BMP", {}),
}


def photo(kind, orientation=6, seed=0, size=(48, 32)):
    """Return the bytes of a photo of noise."""
    _, format, options = KINDS.get(kind) or ("", kind.upper(), {})
    pixels = np.random.default_rng(seed).integers(0, 256, (*size[::-1], 3), dtype=np.uint8)
    image = Image.fromarray(pixels)
    secret = SECRET.decode()
    exif = Image.Exif()
    exif.update({ORIENTATION: orientation, 0x010F: secret, 0x0110: secret})
    exif[GPS] = {1: "N", 2: (41.0, 1.0, 7.0), 18: secret}
    exif[0x8769] = {0xA431: secret, 0x927C: SECRET * 9}
    text = PngImagePlugin.PngInfo()
    text.add_text("Place", secret)
    text.add(b"prVt", SECRET)
    extras = {"comment": SECRET, "xmp": b"<x>%b</x>" % SECRET, "pnginfo": text}
    if format == "MPO":
        extras["append_images"] = [image.resize((8, 8))]
    file = io.BytesIO()
    image.save(file, format, exif=exif.tobytes(), icc_profile=PROFILE, **extras, **options)
    # A phone appends a short video, with a position of its own.
    trailer = struct.pack(">I4s", 8 + len(SECRET), b"udta") + SECRET
    return file.getvalue() + (b"" if format in ("BMP", "WEBP", "AVIF") else trailer)


def appearance(data):
    """Return what a viewer needs of a photo: its pixels, its orientation and its colours."""
    with Image.open(io.BytesIO(data)) as image:
        orientation = image.getexif().get(ORIENTATION, 1)
        return image.convert("RGB").tobytes(), orientation, image.info.get("icc_profile")
