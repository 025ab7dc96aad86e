"""Hugging Face's `videofolder`, with a dataset card and Croissant metadata."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.corpus.store import layout
from vidi_tools.corpus.store.git import git
from vidi_tools.corpus.store.team_settings import Dataset, Settings
from vidi_tools.corpus.store.text_files import read_toml
from vidi_tools.export.bundle import Bundle, as_json
from vidi_tools.records.clips import Clip
from vidi_tools.records.markup import markdown, markdown_table

type Parts = Mapping[str, Sequence[Clip]]
_FIELDS = {
    "id": "Text",
    "source": "Text",
    "start": "Float",
    "end": "Float",
    "labels": "Text",
    "lang": "Text",
}
_CREDIT = """\
The classes that vidi ships are those of the Incidents Dataset, by Weber et al. Clips from the
published VIDI annotations were labelled by the authors of "VIDI: A Video Dataset of Incidents",
who state no licence. The videos belong to their uploaders.
"""
_TERMS = ["column", "extract", "field", "fileObject", "includes", "recordSet", "repeated", "source"]


def videofolder(bundle: Bundle) -> None:
    """No folder is named after a class: `datasets` would take "train accident" for a split."""
    named = {
        "validation" if part == "val" else part: clips
        for part, clips in bundle.by_part(takes_images=True).items()
    }
    index = "metadata.jsonl" if bundle.media else "clips.jsonl"
    digests = {}
    for part, clips in named.items():
        names = ({"file_name": clip_file_name(clip)} if bundle.media else {} for clip in clips)
        bundle.files[f"{part}/{index}"] = lines = as_json(
            *(n | bundle.record(c) for n, c in zip(names, clips, strict=True))
        )
        digests[part] = hashlib.sha256(lines).hexdigest()
        if bundle.media:
            bundle.files |= {
                f"{part}/{clip_file_name(c)}": bundle.selection.files[c.id] for c in clips
            }
    about = (read_toml(Settings, bundle.corpus.root, layout.SETTINGS) or Settings()).dataset
    if about.license == Dataset().license:
        bundle.notes.append("The card names no licence. Set it under [dataset] in vidi.toml.")
    bundle.files["README.md"] = _card(bundle, about, named).encode()
    bundle.files["croissant.json"] = json.dumps(
        _croissant(bundle, about, index, digests), indent=1
    ).encode()


def _card(bundle: Bundle, about: Dataset, parts: Parts) -> str:
    clips = [clip for each in parts.values() for clip in each]
    langs = Counter(clip.lang or "und" for clip in clips)
    front = {
        "pretty_name": about.name,
        "license": about.license,
        "language": sorted({lang.split("-")[0] for lang in langs} - {"und"}),
        "task_categories": [
            "video-classification" if any(c.end for c in clips) else "image-classification"
        ],
        "configs": [
            {
                "config_name": "default",
                "data_files": [{"split": p, "path": f"{p}/*"} for p in parts],
            }
        ],
    }
    counts = {
        part: Counter(label for clip in each for label in clip.labels)
        for part, each in parts.items()
    }
    rows = [[markdown(name), *(each[name] for each in counts.values())] for name in bundle.classes]
    hours = sum((clip.end or 0) - (clip.start or 0) for clip in clips) / 3600
    leak = "No source video, nor any copy of one that is known, is in two parts."
    if leaking := bundle.selection.leaking_groups:
        leak = f"**The split is by clip, and {leaking:,} source videos are in more than one part.**"
    yaml = "".join(f"{key}: {json.dumps(value)}\n" for key, value in front.items())  # JSON is YAML.
    return f"""---
{yaml}---

# {markdown(about.name)}

{markdown(about.description)}

## Statistics

{len(clips):,} clips of {len({c.video for c in clips}):,} sources, {hours:.1f} hours in all.
Languages: {", ".join(f"{lang} {number:,}" for lang, number in langs.most_common())}.

{markdown_table(["Class", *parts], [*rows, ["**Clips**", *map(len, parts.values())]])}
## Method

A clip is the span from `start` to `end` seconds of its `source`, and has one or more `labels`;
`none` marks a negative. {leak}

## Limits

- {len(bundle.lacking):,} accepted clips are not in this export. Sources disappear over time.
- Videos found by searching show what people upload, not how often things happen.
- Footage of incidents can be distressing, and may show people who were hurt.

## Credit

{_CREDIT}"""


def _croissant(
    bundle: Bundle, about: Dataset, index: str, digests: Mapping[str, str]
) -> dict[str, Any]:
    def field(part: str, name: str) -> dict[str, Any]:
        source = {"fileObject": {"@id": f"{part}/{index}"}, "extract": {"column": name}}
        kind = {
            "dataType": f"sc:{_FIELDS[name]}",
            **({"repeated": True} if name == "labels" else {}),
        }
        return {"@type": "cr:Field", "@id": f"{part}/{name}", **kind, "source": source}

    lists = [
        {
            "@type": "cr:FileObject",
            "@id": f"{p}/{index}",
            "contentUrl": f"{p}/{index}",
            "encodingFormat": "application/jsonlines",
            "sha256": digest,
        }
        for p, digest in digests.items()
    ]
    videos = {
        "@type": "cr:FileSet",
        "@id": "videos",
        "encodingFormat": "video/mp4",
        "includes": "*/*.mp4",
    }
    return {
        "@context": {
            "@language": "en",
            "@vocab": "https://schema.org/",
            "sc": "https://schema.org/",
            "cr": "http://mlcommons.org/croissant/",
            "dct": "http://purl.org/dc/terms/",
            "conformsTo": "dct:conformsTo",
            "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
            **{term: f"cr:{term}" for term in _TERMS},
        },
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        **about.model_dump(include={"name", "description", "license", "url"}),
        "creator": {"@type": "sc:Organization", "name": about.creator},
        "datePublished": about.published or _last_change(bundle),
        "distribution": lists + [videos] * bundle.media,
        "recordSet": [
            {"@type": "cr:RecordSet", "@id": p, "field": [field(p, name) for name in _FIELDS]}
            for p in digests
        ],
    }


def _last_change(bundle: Bundle) -> str:
    """Not today's date, so that the same corpus gives the same bytes."""
    root = bundle.corpus.root
    if committed := git(
        root, "log", "-1", "--no-show-signature", "--format=%cs", "--", "annotations"
    ):
        return committed.decode().strip()
    newest = max(path.stat().st_mtime for path in (root / "annotations").rglob("*.csv"))
    return datetime.fromtimestamp(newest, UTC).date().isoformat()
