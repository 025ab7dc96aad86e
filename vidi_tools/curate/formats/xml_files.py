"""Parse an untrusted XML file into elements that know their lines."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from vidi_tools.errors import InvalidError

_MAX_DEPTH = 50
_MAX_ELEMENTS = 3_000_000
_SNIFFED_BYTES = 4096
_XML_START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<")
_FIRST_TAG = re.compile(rb"<(?:!DOCTYPE\s+)?(?P<name>[A-Za-z_][\w.-]*)")
_COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)


class _NumberedElement(Element):
    line = 1


def root_tag(data: bytes) -> str | None:
    """Return the name of an XML file's outermost element, or None if the file is not XML."""
    opening = data[:_SNIFFED_BYTES].replace(b"\0", b"")  # Without its zeros, UTF-16 reads as ASCII.
    if not _XML_START.match(opening):
        return None
    match = _FIRST_TAG.search(_COMMENT.sub(b"", opening))
    return match["name"].decode() if match else None


def line_of(element: Element) -> int:
    """Return the line on which an element from `parse_xml` starts."""
    return element.line if isinstance(element, _NumberedElement) else 1


def parse_xml(data: bytes, name: str) -> Element:
    """Return the root of the XML file `name`. Raise if it is broken, too large or has a DOCTYPE."""
    return _LimitedParser(name).parse(data)


class _LimitedParser:
    """An XML parser that limits the depth and the number of elements, and allows no entities."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._depth = 0
        self._elements = 0
        self._builder = TreeBuilder(element_factory=_NumberedElement)
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._builder.data
        # Only a DOCTYPE can declare entities, which could name other files or grow without end.
        self._expat.StartDoctypeDeclHandler = self._refuse_doctype

    def parse(self, data: bytes) -> Element:
        try:
            self._expat.Parse(data, True)
        except (expat.ExpatError, ValueError, LookupError) as error:  # The last two: its encoding.
            raise self._error(f"is broken ({error}). Export it again.") from None
        return self._builder.close()

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self._elements += 1
        if self._depth > _MAX_DEPTH:
            raise self._error(f"is nested more than {_MAX_DEPTH} deep. Export it again.")
        if self._elements > _MAX_ELEMENTS:
            raise self._error(
                f"is past the limit of {_MAX_ELEMENTS:,} elements. Export it in parts."
            )
        element = self._builder.start(tag, attributes)
        assert isinstance(element, _NumberedElement)
        element.line = self._expat.CurrentLineNumber

    def _end(self, tag: str) -> None:
        self._depth -= 1
        self._builder.end(tag)

    def _refuse_doctype(self, *_declaration: object) -> None:
        raise self._error("has a DOCTYPE, which annotation tools do not write. Delete it.")

    def _error(self, problem: str) -> InvalidError:
        line = self._expat.CurrentLineNumber
        return InvalidError("unreadable", f"this XML {problem}", self._name, line)
