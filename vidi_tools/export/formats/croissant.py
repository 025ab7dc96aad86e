"""Describe an export in Croissant 1.0, the JSON-LD metadata format of MLCommons for datasets."""

import json
import mimetypes
from collections.abc import Sequence
from typing import NamedTuple

from vidi_tools.corpus.store.team_settings import Dataset
from vidi_tools.export.bundle import Bundle
from vidi_tools.export.contents import MediaFile
from vidi_tools.export.formats.provenance import VIDI_PAPER, VIDI_URL, Provenance
from vidi_tools.records.export_names import CREDITS_FILE

type _Node = dict[str, object]  # a JSON-LD object


class IndexFile(NamedTuple):
    """The JSON Lines file that holds the clip records of one part."""

    part: str
    path: str  # within the export
    sha256: str  # of its content, in hexadecimal


class _Column(NamedTuple):
    """A field of a clip record."""

    name: str
    data_type: str
    is_list: bool = False


_COLUMNS = [
    _Column("id", "sc:Text"),
    _Column("source", "sc:Text"),
    _Column("start", "sc:Float"),
    _Column("end", "sc:Float"),
    _Column("labels", "sc:Text", is_list=True),
    _Column("lang", "sc:Text"),
]
_TERMS = ["column", "extract", "field", "fileObject", "includes", "recordSet", "repeated", "source"]
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS},
}


def croissant_json(
    bundle: Bundle,
    dataset: Dataset,
    provenance: Provenance,
    index_files: Sequence[IndexFile],
    *,
    date_published: str,
) -> bytes:
    """Return the content of croissant.json, which has one record set for each part."""
    distribution = [_file_object(index_file, provenance) for index_file in index_files]
    media = (content for content in bundle.files.values() if isinstance(content, MediaFile))
    suffixes = sorted({file.path.suffix for file in media})
    distribution += [_media_file_set(suffix, provenance) for suffix in suffixes]
    document: _Node = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": dataset.name,
        "description": dataset.description,
        "license": provenance.overall_licence,
        "url": dataset.url,
        "creator": {"@type": "sc:Organization", "name": dataset.creator},
        "datePublished": date_published,
        "distribution": distribution,
        "recordSet": [_record_set(index_file) for index_file in index_files],
    }
    if bundle.version:
        document["version"] = bundle.version
    if test_id := bundle.identity.test_id:
        document["identifier"] = {"@type": "sc:PropertyValue", "name": "test_id", "value": test_id}
    if provenance.published_clips:
        document["isBasedOn"] = {"@type": "sc:CreativeWork", "name": VIDI_PAPER, "url": VIDI_URL}
    return json.dumps(document, indent=1).encode()


def _media_file_set(suffix: str, provenance: Provenance) -> _Node:
    """Return the node of the media files of one kind."""
    return {
        "@type": "cr:FileSet",
        "@id": "videos" if suffix == ".mp4" else f"{suffix.removeprefix('.')}-images",
        "description": f"{CREDITS_FILE} has the author, link and licence of each source.",
        "license": sorted(provenance.media_licences),
        "encodingFormat": mimetypes.guess_file_type(f"media{suffix}")[0],
        "includes": f"*/*{suffix}",
    }


def _file_object(index_file: IndexFile, provenance: Provenance) -> _Node:
    return {
        "@type": "cr:FileObject",
        "@id": index_file.path,
        "contentUrl": index_file.path,
        "encodingFormat": "application/jsonlines",
        "license": provenance.annotation_licences,
        "sha256": index_file.sha256,
    }


def _record_set(index_file: IndexFile) -> _Node:
    return {
        "@type": "cr:RecordSet",
        "@id": index_file.part,
        "field": [_field(index_file, column) for column in _COLUMNS],
    }


def _field(index_file: IndexFile, column: _Column) -> _Node:
    """Return the node that tells a reader how to get one column from an index file."""
    field: _Node = {
        "@type": "cr:Field",
        "@id": f"{index_file.part}/{column.name}",
        "dataType": column.data_type,
    }
    if column.is_list:
        field["repeated"] = True
    field["source"] = {"fileObject": {"@id": index_file.path}, "extract": {"column": column.name}}
    return field
