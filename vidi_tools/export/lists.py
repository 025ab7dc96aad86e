"""Formats that are lists beside the media: VIDI's, Kinetics', MMAction2's and FiftyOne's."""

import re
from collections import defaultdict

from vidi_tools.corpus.local.clip_files import clip_file_name
from vidi_tools.corpus.store.tables import as_csv
from vidi_tools.export.bundle import Bundle, as_json
from vidi_tools.records.cells import escape_formula
from vidi_tools.records.clips import Clip
from vidi_tools.records.times import format_time
from vidi_tools.records.videos import youtube_id

_COLUMNS = ["label", "youtube_id", "time_start", "time_end"]


def vidi(bundle: Bundle) -> None:
    """data/CLASS.csv, as published, with the split in one more column."""
    files, parts = defaultdict(list), bundle.selection.parts
    clips, groups = bundle.selection.clips, bundle.selection.groups
    placed = {groups[clip.video] for clip in clips if clip.id in parts}
    for clip in clips:
        # The layout has no place for pairs, so whoever split this clip could not keep it in line.
        if clip.id not in parts and groups[clip.video] in placed:
            bundle.lacking[clip.id] = "has no part in the split, and its group has"
            continue
        source = youtube_id(clip.video) or clip.video
        more = [(clip.lang or "").upper(), *[parts.get(clip.id, "")] * bool(parts)]
        for label in clip.labels:
            files[_file_name(label).replace(" ", "_")].append([*_row(clip, label, source), *more])
        _add_media(bundle, clip, "videos")
    header = [*_COLUMNS, "lang", *["split"] * bool(parts)]
    bundle.files |= {
        f"data/{name}.csv": as_csv([header, *rows]).encode() for name, rows in files.items()
    }


def kinetics(bundle: Bundle) -> None:
    """PART.csv, with a row for each label of a clip."""
    files: dict[str, list[list[str]]] = defaultdict(list)
    chosen = bundle.selection
    for clip in chosen.clips:
        if clip.start is None or (chosen.parts and clip.id not in chosen.parts):
            bundle.lacking[clip.id] = (
                "is an image" if clip.start is None else "has no part in the split"
            )
            continue
        part = chosen.parts.get(clip.id, "train")
        files[part] += [[*_row(clip, label, _short_id(clip)), part] for label in clip.labels]
        _add_media(bundle, clip, part)
    bundle.files |= {
        f"{part}.csv": as_csv([[*_COLUMNS, "split"], *rows]).encode()
        for part, rows in files.items()
    }
    for note, applies in {
        "There is no split, so every clip is in train.": not chosen.parts,
        "A clip with several labels has a row for each.": any(
            len(c.labels) > 1 for c in chosen.clips
        ),
        "Some times have fractions, which file names drop.": any(
            (c.start or 0) % 1 or (c.end or 0) % 1 for c in chosen.clips
        ),
        "A source that is not on YouTube has the clip's id.": not all(
            youtube_id(c.video) for c in chosen.clips
        ),
    }.items():
        bundle.notes += [note] * applies


def mmaction(bundle: Bundle) -> None:
    """PART.txt, of a path and the numbers of its classes."""
    numbers, parts = {name: str(n) for n, name in enumerate(bundle.classes)}, bundle.by_part()
    bundle.files["classes.txt"] = "".join(f"{name}\n" for name in numbers).encode()
    for part, clips in parts.items():
        lines = (
            f"videos/{clip_file_name(c)} {' '.join(numbers[label] for label in c.labels)}\n"
            for c in clips
        )
        bundle.files[f"{part}.txt"] = "".join(lines).encode()
        _add_clips(bundle, clips, "videos", f"{part}.jsonl")
    if any(len(clip.labels) > 1 for clips in parts.values() for clip in clips):
        bundle.notes.append(
            f"Some clips have several labels: set multi_class=True and num_classes={len(numbers)}."
        )


def fiftyone(bundle: Bundle) -> None:
    """A FiftyOneTemporalDetectionDataset for each part."""
    classes = bundle.classes
    numbers = {name: number for number, name in enumerate(classes)}
    for part, clips in bundle.by_part().items():
        labels = {
            clip.media_key: [
                {
                    "label": numbers[label],
                    "timestamps": [0.0, round((clip.end or 0) - (clip.start or 0), 3)],
                }
                for label in clip.labels
            ]
            for clip in clips
        }
        bundle.files[f"{part}/labels.json"] = as_json({"classes": classes, "labels": labels})
        _add_clips(bundle, clips, f"{part}/data", f"{part}/clips.jsonl")


def _add_clips(bundle: Bundle, clips: list[Clip], folder: str, index: str) -> None:
    """The media, and what each file is a clip of."""
    bundle.files[index] = as_json(*({"file": clip_file_name(c), **bundle.record(c)} for c in clips))
    if bundle.media:
        bundle.files |= {
            f"{folder}/{clip_file_name(c)}": bundle.selection.files[c.id] for c in clips
        }


def _add_media(bundle: Bundle, clip: Clip, folder: str) -> None:
    """Under each of its classes, named as the download scripts name it."""
    bundle.count += 1
    if not bundle.media:
        return
    if not (file := bundle.selection.files.get(clip.id)):
        bundle.lacking[clip.id] = "is listed, but is not on disk"
        return
    for label in clip.labels:
        span = f"{int(clip.start or 0):06}_{int(clip.end or 0):06}"
        stem = f"{folder}/{_file_name(label)}/{_short_id(clip)}_{span}"
        is_taken = bundle.files.get(stem + file.suffix, file) != file
        bundle.files[stem + f"_{clip.media_key}" * is_taken + file.suffix] = file


def _row(clip: Clip, label: str, source: str) -> list[str]:
    # An id that starts with a dash stays as it is: the readers know no guard.
    return [escape_formula(label), source, format_time(clip.start), format_time(clip.end)]


def _short_id(clip: Clip) -> str:
    return youtube_id(clip.video) or clip.id


def _file_name(label: str) -> str:
    name = re.sub(r"[^\w ]|^ | $", "_", label[:60])
    return re.sub(r"(?i)^(con|prn|aux|nul|com\d|lpt\d)$", r"\1_", name)  # Windows keeps these.
