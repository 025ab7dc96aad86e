"""Verify one pair of clips, by keypoints and by thumbnails, and say how they are related.

An *alignment* is what the keypoints say of how two frames overlap. An *overlay* is a zoom and shift
between two segments' thumbnails, and a *fit* is how well they agree under one.
"""

from dataclasses import dataclass, replace
from math import atan2, degrees
from typing import NamedTuple

import cv2
import numpy as np

from vidi_tools.dedup.arrays import Array
from vidi_tools.dedup.fingerprint.extract import Segment
from vidi_tools.dedup.fingerprint.sampling import FRAME_RATE, SEGMENT_STRIDE
from vidi_tools.dedup.fingerprint.store import FingerprintStore
from vidi_tools.dedup.retrieval.candidates import Candidate, Place
from vidi_tools.dedup.verification.copies import (
    Fit,
    Kind,
    fit_aligned,
    fit_unaligned,
    motion_features,
)
from vidi_tools.dedup.verification.geometry import (
    Alignment,
    align_views,
    box_to_frame,
    shares_to_pixels,
)
from vidi_tools.dedup.verification.overlay import IDENTITY, Overlay, Region, edge_maps
from vidi_tools.dedup.verification.timeline import strongest_delay

# Beyond this rotation or zoom an overlay will not do, and the thumbnails are warped instead.
_MAX_OVERLAY_DEGREES = 1.5
_MAX_OVERLAY_ZOOM = 1.9
_SETTLED_STRUCTURE = 0.8  # With this much, a search would find no better overlay.
_VERY_SIMILAR = 0.8  # Embeddings with this cosine earn a thorough search.


class StoredClip(NamedTuple):
    """Where a clip's fingerprint is."""

    content: str  # its key in the store
    segment_count: int


@dataclass(frozen=True)
class Match:
    """How two clips are related. Clip `b` starts `offset` seconds into clip `a`."""

    a: int  # the clips' numbers, as in `Place`
    b: int
    kind: Kind
    score: float  # a correlation, up to 1: of the thumbnails, or else of the two views
    offset: float  # 0 if only the views matched
    speed: float  # seconds of `a` for each second of `b`


class _Located(NamedTuple):
    """A fit, and the two segments that it is between."""

    fit: Fit
    a: Place
    b: Place


def verify(
    store: FingerprintStore, candidate: Candidate, a: StoredClip, b: StoredClip
) -> Match | None:
    """Return how the two clips of a candidate are related, or None if they are not."""
    segment_a = store.segment(a.content, candidate.a.segment)
    segment_b = store.segment(b.content, candidate.b.segment)
    alignment = _align(segment_a, segment_b, candidate)
    fit = _fit_with(segment_a, segment_b, alignment) if alignment else None
    is_settled = fit and (fit.kind == "copy" or fit.structure > _SETTLED_STRUCTURE)
    if not is_settled and (alignment or candidate.similarity):
        frames = candidate.a.frame, candidate.b.frame
        thorough = (candidate.similarity or 0) > _VERY_SIMILAR
        searched = fit_unaligned(segment_a.thumbnails, segment_b.thumbnails, frames, thorough)
        if searched and searched.kind and (not fit or searched.outranks(fit)):
            fit = searched
    if not (alignment or (fit and fit.kind)):
        return None
    located = _Located(fit, candidate.a, candidate.b) if fit else None
    if fit and max(a.segment_count, b.segment_count) > 1 and _may_be_misplaced(fit):
        elsewhere = _find_copy_elsewhere(store, candidate, a, b, fit.overlay)
        if elsewhere and elsewhere.fit.outranks(fit):
            located = elsewhere
    if located and located.fit.kind:
        return _as_match(located, located.fit.kind)
    agreement = alignment.agreement if alignment else 0
    return Match(candidate.a.clip, candidate.b.clip, "scene", agreement, offset=0, speed=1)


def _may_be_misplaced(fit: Fit) -> bool:
    """Return whether two long clips may share footage in other segments than this fit's."""
    return not fit.is_warped and (fit.kind != "copy" or fit.has_fixed_camera)


def _align(a: Segment, b: Segment, candidate: Candidate) -> Alignment | None:
    """Align the two segments' views that are nearest in time to the candidate's frames."""
    key_a = min(a.views, key=lambda key: abs(key - candidate.a.frame))
    key_b = min(b.views, key=lambda key: abs(key - candidate.b.frame))
    return align_views(a.views[key_a], b.views[key_b], candidate.mirrored)


def _fit_with(a: Segment, b: Segment, alignment: Alignment) -> Fit | None:
    """Compare two segments' thumbnails, starting from where their keypoints put them."""
    transform: Array = np.linalg.inv(box_to_frame(b.box)) @ alignment.transform
    transform = transform @ box_to_frame(a.box)
    in_pixels: Array = shares_to_pixels(b.thumbnails[0]) @ transform
    rotation = abs(degrees(atan2(in_pixels[1, 0], abs(in_pixels[0, 0]))))
    zoom = float(abs(np.linalg.det(transform))) ** 0.5
    if (
        rotation < _MAX_OVERLAY_DEGREES
        and transform[1, 1] > 0
        and 1 / _MAX_OVERLAY_ZOOM < zoom < _MAX_OVERLAY_ZOOM
    ):
        overlay = Overlay((transform[1, 1], transform[0, 0]), (transform[1, 2], transform[0, 2]))
        return fit_aligned(a.thumbnails, b.thumbnails, overlay)
    # A rotated copy or an inset: cut the narrower clip's field of view out of the wider clip.
    if zoom < 1:
        narrow, wide = _cut_out(a.thumbnails, b.thumbnails, transform)
        fit = fit_aligned(narrow, wide, IDENTITY)
    else:
        narrow, wide = _cut_out(b.thumbnails, a.thumbnails, np.linalg.inv(transform))
        fit = fit_aligned(wide, narrow, IDENTITY)
    return replace(fit, is_warped=True) if fit else None


def _cut_out(narrow: Array, wide: Array, transform: Array) -> tuple[Array, Array]:
    """Return both series of thumbnails on `narrow`'s pixels, and equally sharp.

    `transform` leads from `narrow` to `wide`, in shares of each side.
    """
    to_wide: Array = shares_to_pixels(wide[0]) @ transform
    to_wide = (to_wide @ np.linalg.inv(shares_to_pixels(narrow[0])))[:2]
    size = narrow[0].shape[::-1]
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    cut = [
        cv2.warpAffine(frame, to_wide, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        for frame in wide
    ]
    enlargement = float(abs(np.linalg.det(to_wide[:, :2]))) ** -0.5
    softened = [cv2.GaussianBlur(frame, (0, 0), 0.4 * enlargement) for frame in narrow]
    return np.stack(softened), np.stack(cut)


def _find_copy_elsewhere(
    store: FingerprintStore, candidate: Candidate, a: StoredClip, b: StoredClip, overlay: Overlay
) -> _Located | None:
    """Look for shared footage anywhere in two long clips from one camera.

    All their segments look alike, so retrieval cannot tell which to pair, and to verify every pair
    would take quadratic time. Their motion gives the one delay that is worth verifying.
    """
    region_a, region_b = overlay.regions(store.segment(a.content, candidate.a.segment).thumbnails)
    motion_a = _whole_motion(store, a, region_a)
    motion_b = _whole_motion(store, b, region_b)
    delay = strongest_delay(motion_a, motion_b)
    # The shared second that moves most alike names the two segments to verify.
    in_b = np.arange(max(-delay, 0), min(len(motion_b), len(motion_a) - delay))
    if not in_b.size:
        return None
    agreement: Array = np.einsum("ij,ij->i", motion_a[in_b + delay], motion_b[in_b])
    smoothed: Array = np.convolve(agreement, np.ones(min(2 * FRAME_RATE, len(in_b))), "same")
    frame_b = int(in_b[smoothed.argmax()])
    place_a = _place_of(candidate.a.clip, a, frame_b + delay)
    place_b = _place_of(candidate.b.clip, b, frame_b)
    thumbnails_a = store.segment(a.content, place_a.segment).thumbnails
    thumbnails_b = store.segment(b.content, place_b.segment).thumbnails
    fit = fit_aligned(thumbnails_a, thumbnails_b, overlay)
    return _Located(fit, place_a, place_b) if fit and fit.kind == "copy" else None


def _whole_motion(store: FingerprintStore, clip: StoredClip, region: Region) -> Array:
    """Return the motion within a region for every frame of a clip, as (frames, features)."""
    parts = []
    for number in range(clip.segment_count):
        thumbnails = store.segment(clip.content, number).thumbnails
        motion = motion_features(edge_maps(thumbnails, region))
        is_last = number == clip.segment_count - 1
        parts.append(motion if is_last else motion[:SEGMENT_STRIDE])
    return np.concatenate(parts)


def _place_of(number: int, clip: StoredClip, frame: int) -> Place:
    """Return the place of a frame that is counted from the start of its clip."""
    segment = min(max(frame - FRAME_RATE, 0) // SEGMENT_STRIDE, clip.segment_count - 1)
    return Place(number, segment, frame - segment * SEGMENT_STRIDE)


def _as_match(located: _Located, kind: Kind) -> Match:
    fit, a, b = located
    start, speed, _ = fit.timeline
    start += (a.segment - speed * b.segment) * SEGMENT_STRIDE
    has_shared_motion = kind == "copy" and not fit.is_still
    score = (fit.structure + fit.motion) / 2 if has_shared_motion else fit.structure
    return Match(a.clip, b.clip, kind, score, start / FRAME_RATE, speed)
