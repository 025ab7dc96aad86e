"""Recognise the files that annotation tools write, and hand each to its reader."""

from collections.abc import Iterator

from vidi_tools.corpus.store.decoding import decode_text
from vidi_tools.curate.formats import boris, cvat, cvat_xml, elan, label_studio
from vidi_tools.curate.formats.entry import ReadItem, ReadOptions
from vidi_tools.curate.formats.json_files import read_json
from vidi_tools.curate.formats.tool_paths import name_absent_files


def read_tool_file(data: bytes, name: str, options: ReadOptions) -> Iterator[ReadItem] | None:
    """Return the items of a file of CVAT, ELAN, BORIS or Label Studio, or None for any other."""
    if cvat_xml.is_cvat(data):
        items = cvat.read_cvat(data, name, options)
    elif elan.is_elan(data):
        items = elan.read_elan(data, name, options, tier_name=options.columns.get("labels"))
    elif boris.is_boris(data):
        items = boris.read_boris(data, name)
    elif label_studio.is_export(data):
        items = read_json(decode_text(data), name, options)
    else:
        return None
    return name_absent_files(items)
