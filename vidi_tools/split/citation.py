"""Write the citation file of a split's version, in the Citation File Format 1.2.0."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime

from vidi_tools.corpus.store.team_settings import Dataset

# The format needs an author, and this is its word for one who is not known.
ANONYMOUS = "anonymous"

_VIDI_AUTHORS = [
    ("Sesver", "Duygu"),
    ("Gençoğlu", "Alp Eren"),
    ("Yıldız", "Çağrı Emre"),
    ("Günindi", "Zehra"),
    ("Habibi", "Faeze"),
    ("Yazıcı", "Ziya Ata"),
    ("Ekenel", "Hazım Kemal"),
]
_VIDI_PAPER = {
    "type": "article",
    "title": "VIDI: A Video Dataset of Incidents",
    "authors": [{"family-names": family, "given-names": given} for family, given in _VIDI_AUTHORS],
    "year": 2022,
    "url": "https://arxiv.org/abs/2205.13277",
    "scope": "Cite this too: the dataset uses its authors' annotations.",
}


def citation(
    dataset: Dataset, name: str, version: int, *, test_id: str | None, uses_vidi: bool
) -> str:
    """Return a CITATION.cff for a version of the split `name`, dated today.

    Its author is the `creator` of vidi.toml. With `uses_vidi`, VIDI's paper is a reference.
    """
    creator = "" if dataset.creator == Dataset().creator else dataset.creator.strip()
    document: dict[str, object] = {
        "cff-version": "1.2.0",
        "message": "If you use this split, please cite it, and give its version.",
        "type": "dataset",
        "title": f"{dataset.name} (split: {name})",
        "version": str(version),
        "date-released": datetime.now(UTC).date().isoformat(),
        "authors": [{"name": creator or ANONYMOUS}],
    }
    if dataset.url.startswith(("https://", "http://")):
        document["url"] = dataset.url
    if test_id:
        document["identifiers"] = [{"type": "other", "value": test_id, "description": "test_id"}]
    if uses_vidi:
        document["references"] = [_VIDI_PAPER]
    return "".join(f"{line}\n" for line in _yaml_lines(document))


def _yaml_lines(mapping: Mapping[str, object]) -> list[str]:
    """Return the lines of YAML for a mapping whose values are scalars or lists of mappings."""
    lines = []
    for key, value in mapping.items():
        if not isinstance(value, list):
            lines.append(f"{key}: {json.dumps(value, ensure_ascii=False)}")  # JSON is valid YAML.
            continue
        lines.append(f"{key}:")
        for item in value:
            first, *others = _yaml_lines(item)
            lines += [f"  - {first}", *(f"    {line}" for line in others)]
    return lines
