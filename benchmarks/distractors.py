"""Fill a corpus with clips that are fingerprinted and compared already, to search among.

A distractor's file is a stub of a few bytes. Its fingerprint is a true one, of a random crop of a
real picture: a photograph, or a frame of footage that the reported copies do not come from.
Fingerprints take time to make, so several distractors may share one.
"""

import functools
import hashlib
from itertools import batched
from pathlib import Path

import av
import cv2
import joblib
import numpy as np

from benchmarks.common import DATA
from benchmarks.edits import make_copies, photographs
from vidi_tools import api
from vidi_tools.corpus.local.clip_files import CLIPS_FOLDER, clip_file_name
from vidi_tools.corpus.local.comparisons import Comparison, record_comparisons
from vidi_tools.dedup.fingerprint.embeddings import embed_plainly, embedder, method_version
from vidi_tools.dedup.fingerprint.extract import Embeddings, fingerprint_segment
from vidi_tools.dedup.fingerprint.sampling import Sample
from vidi_tools.dedup.fingerprint.store import FingerprintStore
from vidi_tools.dedup.inventory import PLAIN
from vidi_tools.dedup.stage import DEFAULT_WEIGHTS

_INSET_BACKDROPS = 60  # The first photographs are in the edited copies, so they are no distractors.


def stub(number: int) -> bytes:
    """Return an MP4 with no frames, whose content is different for each number."""
    return b"\0\0\0\x08moov\0\0\0\x0cmdat" + number.to_bytes(4)


def stub_key(number: int) -> str:
    return hashlib.sha256(stub(number)).hexdigest()[:24]


def add_stub_clips(corpus: api.Corpus, count: int) -> None:
    """Give an empty corpus `count` clips with stub files, as if `dedup` had compared them."""
    rows = "".join(f"v{number:010},0,8,none\n" for number in range(count))
    (corpus.root / "annotations/clips/und.csv").write_text(f"video,start,end,labels\n{rows}")
    (corpus.root / CLIPS_FOLDER).mkdir()
    comparisons = {}
    for number, clip in enumerate(corpus.clips()):
        (corpus.root / CLIPS_FOLDER / clip_file_name(clip)).write_bytes(stub(number))
        comparisons[clip.media_key] = Comparison(DEFAULT_WEIGHTS, stub_key(number), [])
    record_comparisons(corpus, comparisons)


def repeat_fingerprints(donor: Path, root: Path, count: int) -> None:
    """Give each of the first `count` stubs one of the fingerprints in the corpus `donor`."""
    key_length = len(stub_key(0))
    for cache in (donor / ".vidi/cache").iterdir():
        target = root / ".vidi/cache" / cache.name
        target.mkdir(parents=True)
        originals = sorted(cache.glob("*.npy"))
        for number in range(count):
            original = originals[number % len(originals)]
            (target / (stub_key(number) + original.name[key_length:])).hardlink_to(original)


def fingerprint_crops(root: Path, copies_folder: Path, count: int) -> None:
    """Store a fingerprint by both methods for each of the first `count` stubs that lacks one."""
    numbers = {stub_key(number): number for number in range(count)}
    store = FingerprintStore.open(root, method_version(DEFAULT_WEIGHTS))
    missing = sorted(numbers[key] for key in store.missing(numbers))
    make_copies(copies_folder, "tuning")
    work = joblib.delayed(_fingerprint_batch)
    batches = batched(missing, 200, strict=False)
    joblib.Parallel(-1)(work(root, copies_folder, batch) for batch in batches)


def _fingerprint_batch(root: Path, copies_folder: Path, numbers: tuple[int, ...]) -> None:
    cv2.setNumThreads(1)
    key_frames = []

    def embed_and_keep(pictures: np.ndarray) -> np.ndarray:
        key_frames.append(pictures[0])
        return embed_plainly(pictures)

    pictures = _real_pictures(copies_folder)
    fingerprints = [fingerprint_segment([_crop(pictures, n)], embed_and_keep) for n in numbers]
    with embedder(DEFAULT_WEIGHTS) as embed:
        learned = embed(np.stack(key_frames))
    plain_store = FingerprintStore.open(root, PLAIN)
    learned_store = FingerprintStore.open(root, method_version(DEFAULT_WEIGHTS))
    for number, (segment, plain), vector in zip(numbers, fingerprints, learned, strict=True):
        plain_store.save(stub_key(number), [(segment, plain)])
        learned_store.save(stub_key(number), [(segment, Embeddings(np.zeros(1), vector[None]))])


def _crop(pictures: list[np.ndarray], seed: int) -> Sample:
    """Return 35 to 100% of the sides of one picture, turned a little and perhaps mirrored."""
    rng = np.random.default_rng(seed)
    picture = pictures[seed % len(pictures)][:, :: rng.choice([1, -1])]
    height, width = picture.shape
    share = rng.uniform(0.35, 1)
    centre = (0.5 + rng.uniform(-0.5, 0.5, 2) * (1 - share)) * (width, height)
    zoom = max(480 / width, 270 / height) / share
    matrix = cv2.getRotationMatrix2D(centre.tolist(), rng.normal(0, 4), zoom)
    matrix[:, 2] += (240, 135) - centre
    still = cv2.warpAffine(picture, matrix, (480, 270), borderMode=cv2.BORDER_REFLECT)
    small = cv2.resize(still, (256, 144), interpolation=cv2.INTER_AREA)
    return Sample(small.astype(np.float32), still)


@functools.cache
def _real_pictures(copies_folder: Path) -> list[np.ndarray]:
    photos = [*photographs()[_INSET_BACKDROPS:], *sorted((DATA / "images").rglob("*.jpg"))]
    pictures = [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in photos]
    videos = [copy.path for copy in make_copies(copies_folder, "tuning") if copy.kind == "original"]
    videos += sorted([*(DATA / "cameras").glob("*.mp4"), *(DATA / "broadcasts").glob("*.mp4")])
    for path in videos:
        with av.open(str(path)) as container:
            for number, frame in enumerate(container.decode(video=0)):
                if number % 60 == 0:
                    pictures.append(frame.to_ndarray(format="gray"))
    return [picture for picture in pictures if picture is not None]
