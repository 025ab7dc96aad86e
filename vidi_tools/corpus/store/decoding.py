"""Decode a file as text, or say what it holds instead.

A corpus's files are written back, so they must be Unicode, and `decode_unicode` never guesses. A
file to import may be in a code page, which `detect_encoding` infers.
"""

import json
import re

from vidi_tools.errors import InvalidError

# The code pages to detect. Windows-1254 (Turkish) reads Western European text too.
_LATIN_CODE_PAGE = "cp1254"
_CODE_PAGES = [_LATIN_CODE_PAGE, "cp1251", "cp1256", "gb18030"]
_BYTE_ORDER_MARK = "\ufeff"

ENCODING_RULE = "encoding"
MAX_FILE_BYTES = 256 * 2**20  # the largest annotation file that vidi reads
TEXT_SAMPLE_BYTES = 4096  # how much of a file `describe_content` reads as text
_SIGNATURE_BYTES = 8192  # how much of a file `filetype` needs to recognise a binary format
_MAX_SHARE_OF_CONTROLS = 0.05  # Random bytes have twice that.
_CONTROL_CHARACTER = r"[\x00-\x08\x0e-\x1f]"


def decode_unicode(data: bytes, name: str) -> str:
    """Return the text of the UTF-8, UTF-16 or UTF-32 file `name`. Any other byte is an error."""
    advice = "Retype that character, or save the file as UTF-8 (in Excel, as 'CSV UTF-8')."
    return decode_as(data, _unicode_form(data), name, advice)


def decode_as(data: bytes, encoding: str, name: str, advice: str) -> str:
    """Return a file's text. A byte that `encoding` lacks is an error at its line, with `advice`."""
    try:
        return _tidy(data.decode(encoding))
    except UnicodeDecodeError as error:
        text_before = _tidy(error.object[: error.start].decode(encoding, errors="replace"))
        shown_encoding = encoding.upper().removesuffix("-SIG")
        message = f"the byte 0x{error.object[error.start]:02X} is not {shown_encoding}. {advice}"
        raise InvalidError(ENCODING_RULE, message, name, text_before.count("\n") + 1) from None


def decode_detected(data: bytes, name: str) -> str:
    """Return a file's text in its detected encoding. A byte that this lacks is an error."""
    return decode_as(data, detect_encoding(data), name, "Save the file as UTF-8.")


def decode_text(data: bytes) -> str:
    """Return a file's text for a look at it, in the detected encoding. It must not be stored.

    Bytes that are invalid in that encoding become U+FFFD.
    """
    return _tidy(data.decode(detect_encoding(data), errors="replace"))


def detect_encoding(data: bytes) -> str:
    """Return the encoding of a file. One that is Unicode but for stray bytes counts as Unicode."""
    unicode_form = _unicode_form(data)
    if unicode_form != "utf-8" or data.isascii():
        return unicode_form
    text = data.decode(errors="replace")
    invalid = text.count("\ufffd") - data.count("\ufffd".encode())
    valid = len(text) - len(text.encode("ascii", errors="ignore")) - invalid
    if valid >= invalid:
        return unicode_form

    import chardet  # Imported late, since few files need it.

    detected = chardet.detect(
        data,
        max_bytes=MAX_FILE_BYTES,  # The only letter that is not ASCII may be on the last line.
        include_encodings=_CODE_PAGES,
        no_match_encoding=_LATIN_CODE_PAGE,
        compat_names=False,
    )
    code_page = detected["encoding"] or _LATIN_CODE_PAGE
    # Other scripts form a valid UTF-8 sequence by chance, but accents among ASCII letters do not.
    return unicode_form if valid and code_page == _LATIN_CODE_PAGE else code_page


def _unicode_form(data: bytes) -> str:
    """Return the form of Unicode that a file's first bytes show, which by default is UTF-8."""
    return json.detect_encoding(data)


def _tidy(text: str) -> str:
    """Return text with no byte order mark, and with a plain newline after each line."""
    return text.removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n").replace("\r", "\n")


def is_binary(data: bytes) -> bool:
    """Return whether a file's start holds more control codes than stray into a text."""
    text = decode_text(data[:TEXT_SAMPLE_BYTES])
    return len(re.findall(_CONTROL_CHARACTER, text)) > _MAX_SHARE_OF_CONTROLS * len(text)


def describe_content(data: bytes) -> str:
    """Return what a file seems to be, such as "a web page (HTML)", for an error message."""
    import filetype  # Imported late, since only errors need it.

    if kind := filetype.guess(data[:_SIGNATURE_BYTES]):
        return f"a {kind.extension.upper()} file ({kind.mime})"
    if not data.strip():
        return "an empty file"
    text = decode_text(data[:TEXT_SAMPLE_BYTES]).strip()
    if not text or is_binary(data):
        return "binary data"
    if text.startswith("<"):
        return "a web page (HTML)" if "html" in text.lower() else "XML"
    if text.startswith("version https://git-lfs"):
        return "a Git LFS pointer"
    first_line = text.splitlines()[0]
    return f"text that starts with {first_line[:50]!r}"
