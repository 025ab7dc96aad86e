"""The `webdataset` format: tar files (*shards*) with the JSON of each clip beside its media."""

import hashlib
import io
import tarfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from vidi_tools.export.bundle import Bundle, json_line
from vidi_tools.fileio.stripping import stripped_content
from vidi_tools.records.clips import Clip

# A shard is closed once it reaches either limit.
_SHARD_BYTES = 512 * 2**20
_SHARD_CLIPS = 10_000
_COPY_BUFFER_BYTES = 2**20


def add_files(bundle: Bundle) -> None:
    """Add each part's clips, shuffled, as PART/PART-000000.tar, PART/PART-000001.tar and so on."""
    for part, clips in bundle.take_clips_by_part(allow_images=True).items():
        # Readers shuffle only a little, so neighbours should not be of one video. Sorting by a hash
        # is a shuffle that gives the same order on every run.
        shuffled = sorted(clips, key=lambda clip: hashlib.sha256(clip.id.encode()).digest())
        for number, shard in enumerate(_divide_into_shards(bundle, shuffled)):
            bundle.files[f"{part}/{part}-{number:06}.tar"] = partial(_write_shard, bundle, shard)


def _divide_into_shards(bundle: Bundle, clips: Sequence[Clip]) -> list[list[Clip]]:
    shards: list[list[Clip]] = [[]]
    shard_bytes = 0
    for clip in clips:
        if shard_bytes >= _SHARD_BYTES or len(shards[-1]) >= _SHARD_CLIPS:
            shards.append([])
            shard_bytes = 0
        shards[-1].append(clip)
        if bundle.with_media:
            shard_bytes += bundle.split.files[clip.id].stat().st_size
    return shards


def _write_shard(bundle: Bundle, clips: Sequence[Clip], target: BinaryIO) -> None:
    """Write a tar of ID.json for each clip, each followed by its media if the export has media."""
    with tarfile.TarFile(fileobj=target, mode="w", copybufsize=_COPY_BUFFER_BYTES) as archive:
        for clip in clips:
            _add_bytes(archive, f"{clip.id}.json", json_line(bundle.clip_record(clip)))
            if bundle.with_media:
                path = bundle.split.files[clip.id]
                _add_media(archive, clip.id + path.suffix, path)


def _add_media(archive: tarfile.TarFile, name: str, path: Path) -> None:
    if stripped := stripped_content(path):
        _add_bytes(archive, name, stripped)
        return
    with path.open("rb") as media:
        archive.addfile(_tar_header(name, path.stat().st_size), media)


def _add_bytes(archive: tarfile.TarFile, name: str, data: bytes) -> None:
    archive.addfile(_tar_header(name, len(data)), io.BytesIO(data))


def _tar_header(name: str, size: int) -> tarfile.TarInfo:
    """Return a header with no owner and no time, so that the same clips give the same bytes."""
    header = tarfile.TarInfo(name)
    header.size = size
    return header
