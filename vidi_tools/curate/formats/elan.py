"""Read ELAN's annotation documents (.eaf).

A document has tiers of annotations. An annotation on a top-level tier is a value between two time
slots. Those on a dependent tier describe or divide their parent, and so are no clips of their own.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from vidi_tools.curate.formats.entry import Entry, ReadItem, ReadOptions, Remark, as_text
from vidi_tools.curate.formats.xml_files import line_of, parse_xml, root_tag
from vidi_tools.errors import InvalidError


class _Media(NamedTuple):
    """The video that a document annotates."""

    link: str
    origin_ms: int  # the video's time at the document's time 0


class _Slots(NamedTuple):
    """The ids of the time slots at which an annotation starts and ends."""

    start: str
    end: str


def is_elan(data: bytes) -> bool:
    return root_tag(data) == "ANNOTATION_DOCUMENT"


def read_elan(
    data: bytes, name: str, options: ReadOptions, tier_name: str | None = None
) -> Iterator[ReadItem]:
    """Yield an entry for each annotation of the tier `tier_name`, or of each top-level tier."""
    document = parse_xml(data, name)
    media = _main_media(document, name)
    seconds_of_slot = {
        slot.get("TIME_SLOT_ID", ""): (_milliseconds(slot, "TIME_VALUE", name) + media.origin_ms)
        / 1000
        for slot in document.iterfind("TIME_ORDER/TIME_SLOT[@TIME_VALUE]")
    }
    tiers = {tier.get("TIER_ID", ""): tier for tier in document.iterfind("TIER")}
    chosen = _choose_tiers(tiers, tier_name, name)
    if unread := [title for title, tier in tiers.items() if title not in chosen and len(tier)]:
        yield Remark(f"read the ELAN tiers {_listed(chosen)}, and not {_listed(unread)}")
    annotations = {each.get("ANNOTATION_ID", ""): each for each in document.iterfind("TIER/*/*")}
    for title in chosen:
        # A tier that is named after a class marks when it is seen, and its values are comments.
        is_class = options.taxonomy.find(title) is not None
        for annotation in tiers[title].iterfind("ANNOTATION/*"):
            line = line_of(annotation)
            slots = _slots_of(annotation, annotations)
            if not seconds_of_slot.keys() >= set(slots):
                yield InvalidError("span", "this annotation has no times. Align it.", name, line)
                continue
            value = annotation.findtext("ANNOTATION_VALUE", "")
            yield Entry(
                name,
                line,
                video=media.link,
                start=as_text(seconds_of_slot[slots.start]),
                end=as_text(seconds_of_slot[slots.end]),
                labels=(title,) if is_class and not options.taxonomy.find(value) else (value,),
                may_be_absent=True,
            )


def _choose_tiers(tiers: Mapping[str, Element], tier_name: str | None, name: str) -> list[str]:
    if tier_name is None:
        return [title for title, tier in tiers.items() if "PARENT_REF" not in tier.attrib]
    if tier_name not in tiers:
        message = f"there is no tier {tier_name!r}. Use one of: {_listed(list(tiers))}."
        raise InvalidError("columns", message, name)
    return [tier_name]


def _listed(titles: list[str]) -> str:
    return ", ".join(map(repr, titles))[:300]


def _slots_of(annotation: Element, annotations: Mapping[str, Element]) -> _Slots:
    """Return an annotation's own time slots, or else those of the ancestor that it refers to."""
    seen = set()
    while (parent_id := annotation.get("ANNOTATION_REF")) in annotations and parent_id not in seen:
        seen.add(parent_id)
        annotation = annotations[parent_id or ""]
    return _Slots(annotation.get("TIME_SLOT_REF1", ""), annotation.get("TIME_SLOT_REF2", ""))


def _main_media(document: Element, name: str) -> _Media:
    """Return the first linked file that is not a sound recording."""
    if document.find("HEADER[@TIME_UNITS]") is not document.find(
        "HEADER[@TIME_UNITS='milliseconds']"
    ):
        raise InvalidError("time", "this does not count milliseconds. Save it in ELAN again.", name)
    for descriptor in document.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        if not descriptor.get("MIME_TYPE", "").startswith("audio"):
            return _Media(_link(descriptor, name), _milliseconds(descriptor, "TIME_ORIGIN", name))
    raise InvalidError("video", "this names no video. Add it under Linked Files in ELAN.", name)


def _link(descriptor: Element, name: str) -> str:
    """Return a linked file's relative path if it leads to a file, or else its full path or URL."""
    relative = _path_of_url(descriptor.get("RELATIVE_MEDIA_URL", ""))
    if (Path(name).parent / relative).is_file():
        return relative
    return _path_of_url(descriptor.get("MEDIA_URL", "")) or relative


def _path_of_url(url: str) -> str:
    if url.lower().startswith(("http://", "https://")):
        return url
    return unquote(url.removeprefix("file://").removeprefix("file:"))


def _milliseconds(element: Element, attribute: str, name: str) -> int:
    text = element.get(attribute, "0")
    try:
        return int(text[:20])
    except ValueError:
        message = f"{text[:40]!r} is not a number of milliseconds. Correct it."
        raise InvalidError("time", message, name, line_of(element)) from None
