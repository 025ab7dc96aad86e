"""Write a Hugging Face dataset card: a README.md with YAML front matter that the Hub reads."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from vidi_tools.corpus.splits.loading import LoadedSplit
from vidi_tools.corpus.store.team_settings import Dataset
from vidi_tools.export.bundle import Bundle, duration_seconds
from vidi_tools.records.clips import Clip
from vidi_tools.records.markup import escape_markdown, markdown_table

type ClipsByPart = Mapping[str, Sequence[Clip]]

_CARD = """\
---
{front_matter}---

# {name}

{description}

## Statistics

{clips:,} clips of {sources:,} sources, {hours:.1f} hours in all.
Languages: {languages}.

{class_table}
## Method

A clip is the span from `start` to `end` seconds of its `source`, and has one or more `labels`;
`none` marks a negative. {leak_statement}

## Limits

- {missing:,} accepted clips are not in this export. Sources disappear over time.
- Videos found by searching show what people upload, not how often things happen.
- Footage of incidents can be distressing, and may show people who were hurt.

## Credit

The classes that vidi ships are those of the Incidents Dataset, by Weber et al. Clips from the
published VIDI annotations were labelled by the authors of "VIDI: A Video Dataset of Incidents",
who state no licence. The videos belong to their uploaders.
"""


def dataset_card(bundle: Bundle, dataset: Dataset, clips_by_part: ClipsByPart) -> str:
    """Return the card of the exported clips. `dataset` is the [dataset] table of vidi.toml."""
    clips = list(chain.from_iterable(clips_by_part.values()))
    languages = Counter(clip.lang or "und" for clip in clips)
    return _CARD.format(
        front_matter=_front_matter(dataset, clips, parts=list(clips_by_part)),
        name=escape_markdown(dataset.name),
        description=escape_markdown(dataset.description),
        clips=len(clips),
        sources=len({clip.video for clip in clips}),
        hours=sum(map(duration_seconds, clips)) / 3600,
        languages=", ".join(f"{lang} {count:,}" for lang, count in languages.most_common()),
        class_table=_class_table(bundle.classes, clips_by_part),
        leak_statement=_leak_statement(bundle.split),
        missing=len(bundle.missing),
    )


def _front_matter(dataset: Dataset, clips: Sequence[Clip], parts: Sequence[str]) -> str:
    """Return the YAML that tells the Hub what the dataset is and where each part's files are."""
    languages = {clip.lang.split("-")[0] for clip in clips if clip.lang}  # "pt-br" is "pt".
    has_videos = any(clip.end for clip in clips)
    data_files = [{"split": part, "path": f"{part}/*"} for part in parts]
    fields = {
        "pretty_name": dataset.name,
        "license": dataset.license,
        "language": sorted(languages - {"und"}),
        "task_categories": ["video-classification" if has_videos else "image-classification"],
        "configs": [{"config_name": "default", "data_files": data_files}],
    }
    # JSON is valid YAML, so this needs no YAML library.
    return "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())


def _class_table(classes: Sequence[str], clips_by_part: ClipsByPart) -> str:
    """Return a Markdown table of the number of clips, with a row a class and a column a part."""
    counts_of_parts = [_count_labels(clips) for clips in clips_by_part.values()]
    rows = []
    for label in classes:
        cells = [counts[label] for counts in counts_of_parts]
        rows.append([escape_markdown(label), *cells])
    totals = [len(clips) for clips in clips_by_part.values()]
    rows.append(["**Clips**", *totals])
    return markdown_table(["Class", *clips_by_part], rows)


def _count_labels(clips: Sequence[Clip]) -> Counter[str]:
    return Counter(label for clip in clips for label in clip.labels)


def _leak_statement(split: LoadedSplit) -> str:
    """Return whether the split leaks, and what that finding rests on."""
    if not split.parts:
        return "The clips are not split."
    evidence = f"The split was checked {split.evidence.describe()}."
    if not split.leaking_groups:
        return f"No source video, nor any copy of one that is known, is in two parts. {evidence}"
    return (
        f"**The split is by clip, and {split.leaking_groups:,} source videos are in more than one "
        f"part.** {evidence}"
    )
