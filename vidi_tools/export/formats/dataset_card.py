"""Write a Hugging Face dataset card: a README.md with YAML front matter that the Hub reads."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from vidi_tools.corpus.splits.loading import LoadedSplit
from vidi_tools.corpus.splits.releases import CITATION_FILE
from vidi_tools.corpus.splits.settings import TEST
from vidi_tools.corpus.store.team_settings import Dataset
from vidi_tools.export.bundle import Bundle, duration_seconds, is_image
from vidi_tools.export.formats.provenance import VIDI_PAPER, VIDI_URL, Provenance
from vidi_tools.records.clips import Clip
from vidi_tools.records.export_names import CREDITS_FILE, MISSING_FILE
from vidi_tools.records.licences import UNKNOWN
from vidi_tools.records.markup import escape_markdown, markdown_table
from vidi_tools.records.taxonomy import NEGATIVE

type ClipsByPart = Mapping[str, Sequence[Clip]]

_CARD = """\
---
{front_matter}---

# {name}

{description}

## Statistics

{totals}
Languages: {languages}.

{class_table}
## Method

{definition} {leak_statement}
{sections}"""
_MAX_LISTED_LICENCES = 10


def dataset_card(
    bundle: Bundle, dataset: Dataset, provenance: Provenance, clips_by_part: ClipsByPart
) -> str:
    """Return the card of the exported clips. `dataset` is the [dataset] table of vidi.toml."""
    clips = list(chain.from_iterable(clips_by_part.values()))
    languages = Counter(clip.lang or "und" for clip in clips)
    sections = {
        "Test set": _test_set(bundle),
        "Limits": _limits(bundle, provenance, clips),
        "Licences": _licences(provenance),
        "Credit": _credits(dataset, provenance),
    }
    return _CARD.format(
        front_matter=_front_matter(dataset, provenance, clips, parts=list(clips_by_part)),
        name=escape_markdown(dataset.name),
        description=escape_markdown(dataset.description),
        totals=_totals(clips),
        languages=", ".join(f"{lang} {count:,}" for lang, count in languages.most_common()),
        class_table=_class_table(bundle.classes, clips_by_part),
        definition=_definition(clips),
        leak_statement=_leak_statement(bundle.split),
        sections="".join(_section(title, list(points)) for title, points in sections.items()),
    )


def _section(title: str, points: Sequence[str]) -> str:
    """Return a heading and its list, or nothing if there is no point to make."""
    return f"\n## {title}\n\n" + "".join(f"- {point}\n" for point in points) if points else ""


def _totals(clips: Sequence[Clip]) -> str:
    if all(map(is_image, clips)):
        return f"{len(clips):,} images."
    sources = len({clip.video for clip in clips})
    minutes = sum(map(duration_seconds, clips)) / 60
    length = f"{minutes:.1f} minutes" if minutes < 60 else f"{minutes / 60:,.1f} hours"
    return f"{len(clips):,} clips of {sources:,} sources, {length} in all."


def _definition(clips: Sequence[Clip]) -> str:
    if all(map(is_image, clips)):
        text = "A clip is the image `source`, and has one or more `labels`."
    else:
        text = (
            "A clip is the span from `start` to `end` seconds of its `source`, and has one or "
            "more `labels`."
        )
    has_negatives = any(NEGATIVE in clip.labels for clip in clips)
    return f"{text} The label `{NEGATIVE}` marks a negative." if has_negatives else text


def _test_set(bundle: Bundle) -> Iterator[str]:
    if bundle.version:
        how_to_cite = (
            f" `{CITATION_FILE}` says how to cite it." if CITATION_FILE in bundle.files else ""
        )
        yield f"The split is frozen, and this is its version {bundle.version}.{how_to_cite}"
    identity = bundle.identity
    if not identity.test_id:
        return
    yield (
        f"The `test_id` is `{identity.test_id}`, a checksum of the sources, spans and labels of "
        f"the {len(identity.test_clips):,} test clips. Give it with any score."
    )
    if missing := bundle.missing_test_clips:
        yield f"**This export lacks {missing:,} of them**, so it is not the whole test set."
    if withdrawn := sum(row.part == TEST for row in bundle.split.withdrawn):
        yield f"Test clips withdrawn since the split was frozen: {withdrawn:,}."


def _limits(bundle: Bundle, provenance: Provenance, clips: Sequence[Clip]) -> Iterator[str]:
    if bundle.missing:
        yield f"{len(bundle.missing):,} accepted clips are left out. `{MISSING_FILE}` says why."
    if not bundle.with_media:
        yield "The media are not included, and sources disappear over time."
    if provenance.published_clips or any(clip.query for clip in clips):
        yield "Videos found by searching show what people upload, not how often things happen."
    if provenance.has_shipped_classes:
        yield "Footage of incidents can be distressing, and may show people who were hurt."


def _licences(provenance: Provenance) -> Iterator[str]:
    published = provenance.published_clips
    if provenance.own_clips:
        subject = "Annotations other than VIDI's" if published else "Annotations"
        is_stated = provenance.own_licence != UNKNOWN
        terms = escape_markdown(provenance.own_licence) if is_stated else "no licence is stated"
        yield f"**{subject}:** {terms}."
    if published:
        yield "**VIDI's annotations:** their authors state no licence."

    owners = "**Videos and images:** each belongs to its owner, and has its own terms."
    if not provenance.media_licences:
        yield f"{owners} None is included."
        return
    commonest = provenance.media_licences.most_common(_MAX_LISTED_LICENCES)
    counts = [f"{escape_markdown(licence)} ({count:,})" for licence, count in commonest]
    if others := provenance.media_licences.total() - sum(count for _, count in commonest):
        counts.append(f"others ({others:,})")
    yield (
        f"{owners} No licence of the annotations covers them. `{CREDITS_FILE}` has each source's "
        f"author, link and licence. The sources by licence: {', '.join(counts)}."
    )


def _credits(dataset: Dataset, provenance: Provenance) -> Iterator[str]:
    if dataset.creator != Dataset().creator:
        yield f"The dataset was made by {escape_markdown(dataset.creator)}."
    if provenance.published_clips:
        yield (
            f"{provenance.published_clips:,} of the clips come from the annotations published by "
            f'the authors of ["{VIDI_PAPER}"]({VIDI_URL}), and may have been corrected since.'
        )
    if provenance.has_shipped_classes:
        yield "Class names are taken from the Incidents Dataset, by Weber et al."


def _front_matter(
    dataset: Dataset, provenance: Provenance, clips: Sequence[Clip], parts: Sequence[str]
) -> str:
    """Return the YAML that tells the Hub what the dataset is and where each part's files are."""
    languages = {clip.lang.split("-")[0] for clip in clips if clip.lang}  # "pt-br" is "pt".
    has_videos = any(clip.end for clip in clips)
    data_files = [{"split": part, "path": f"{part}/*"} for part in parts]
    fields = {
        "pretty_name": dataset.name,
        "license": provenance.overall_licence,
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
