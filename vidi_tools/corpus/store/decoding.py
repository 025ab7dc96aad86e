"""Decode a user's file as text, whatever its encoding, or say what it holds instead."""

import re

import chardet

# The encodings that detection chooses from. Windows-1254 (Turkish) reads Western European text too.
_UNICODE_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
_ENCODINGS = [*_UNICODE_ENCODINGS, "ascii", "cp1254", "cp1251", "cp1256", "gb18030"]
_FALLBACK_ENCODING = "cp1254"
_BYTE_ORDER_MARK = "\ufeff"

MAX_FILE_BYTES = 256 * 2**20  # the largest annotation file that vidi reads
TEXT_SAMPLE_BYTES = 4096  # how much of a file `describe_content` reads as text
_SIGNATURE_BYTES = 8192  # how much of a file `filetype` needs to recognise a binary format
_CONTROL_CHARACTER = r"[\x00-\x08\x0e-\x1f]"


def decode_text(data: bytes) -> str:
    """Return a file's text, with no byte order mark and with a plain newline after each line.

    The encoding is detected. Bytes that are invalid in it become U+FFFD.
    """
    detected = chardet.detect(
        data,
        max_bytes=MAX_FILE_BYTES,  # The only letter that is not ASCII may be on the last line.
        include_encodings=_ENCODINGS,
        no_match_encoding=_FALLBACK_ENCODING,
    )
    text = data.decode(detected["encoding"] or "utf-8", errors="replace")
    text = text.removeprefix(_BYTE_ORDER_MARK)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def describe_content(data: bytes) -> str:
    """Return what a file seems to be, such as "a web page (HTML)", for an error message."""
    import filetype  # Imported late, since only errors need it.

    if kind := filetype.guess(data[:_SIGNATURE_BYTES]):
        return f"a {kind.extension.upper()} file ({kind.mime})"
    if not data.strip():
        return "an empty file"
    text = decode_text(data[:TEXT_SAMPLE_BYTES]).strip()
    if not text or re.search(_CONTROL_CHARACTER, text):
        return "binary data"
    if text.startswith("<"):
        return "a web page (HTML)" if "html" in text.lower() else "XML"
    if text.startswith("version https://git-lfs"):
        return "a Git LFS pointer"
    first_line = text.splitlines()[0]
    return f"text that starts with {first_line[:50]!r}"
