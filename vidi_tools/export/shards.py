"""WebDataset: tar files in which a clip's media and its JSON lie side by side."""

import hashlib
import io
import tarfile
from collections.abc import Sequence
from functools import partial
from typing import BinaryIO

from vidi_tools.export.bundle import Bundle, as_json
from vidi_tools.records.clips import Clip

_SHARD_BYTES, _SHARD_CLIPS = 2**29, 10_000


def webdataset(bundle: Bundle) -> None:
    """PART/PART-000000.tar and on."""
    for part, clips in bundle.by_part(takes_images=True).items():
        shards: list[list[Clip]] = [[]]
        size = 0
        # Readers shuffle only a little, so neighbours should not be of one video.
        for clip in sorted(clips, key=lambda clip: hashlib.sha256(clip.id.encode()).digest()):
            if size >= _SHARD_BYTES or len(shards[-1]) >= _SHARD_CLIPS:
                shards.append([])
                size = 0
            shards[-1].append(clip)
            size += bundle.selection.files[clip.id].stat().st_size if bundle.media else 0
        for number, shard in enumerate(shards):
            bundle.files[f"{part}/{part}-{number:06}.tar"] = partial(_write, bundle, shard)


def _write(bundle: Bundle, clips: Sequence[Clip], target: BinaryIO) -> None:
    def add(name: str, size: int, content: BinaryIO) -> None:
        member = tarfile.TarInfo(name)  # with no owner and no time
        member.size = size
        archive.addfile(member, content)

    with tarfile.TarFile(fileobj=target, mode="w", copybufsize=2**20) as archive:
        for clip in clips:
            record = as_json(bundle.record(clip))
            add(f"{clip.id}.json", len(record), io.BytesIO(record))
            if bundle.media:
                path = bundle.selection.files[clip.id]
                with path.open("rb") as file:
                    add(clip.id + path.suffix, path.stat().st_size, file)
