"""Map HLG and PQ pictures to BT.709, by way of a 3D lookup table for FFmpeg's `lut3d` filter.

PyAV's FFmpeg has no `zscale`, and its `scale` takes seconds to prepare a table of its own. The
transfer functions are those of ITU-R BT.2100, and the level of white is that of BT.2408.
"""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

type _Colours = NDArray[np.floating[Any]]  # As (count, 3): red, green and blue.

_TABLE_SIDE = 33
_WHITE_NITS = 203
_HLG_PEAK_NITS = 1000
_HLG_SYSTEM_GAMMA = 1.2
_PQ_PEAK_NITS = 10_000
_DISPLAY_GAMMA = 2.4  # BT.1886
_KNEE = 0.5  # Light up to this share of white is kept as it is. What is brighter is compressed.
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


@cache
def cube_table(*, is_hlg: bool, is_wide_gamut: bool) -> str:
    """Return the text of a .cube file that maps HLG or else PQ R'G'B' to that of BT.709."""
    steps = np.linspace(0, 1, _TABLE_SIDE)
    blue, green, red = np.meshgrid(steps, steps, steps, indexing="ij")  # Red changes fastest.
    signal = np.stack([red, green, blue], axis=-1).reshape(-1, 3)
    light = (_hlg_nits(signal) if is_hlg else _pq_nits(signal)) / _WHITE_NITS
    if is_wide_gamut:
        light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
    mapped = _compress_highlights(light) ** (1 / _DISPLAY_GAMMA)
    rows = "".join(f"{r:.5f} {g:.5f} {b:.5f}\n" for r, g, b in mapped.tolist())
    return f"LUT_3D_SIZE {_TABLE_SIDE}\n{rows}"


def _hlg_nits(signal: _Colours) -> _Colours:
    a, b, c = 0.17883277, 0.28466892, 0.55991073
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    luminance = (scene @ _BT2020_LUMINANCE)[:, np.newaxis]
    nits: _Colours = _HLG_PEAK_NITS * luminance ** (_HLG_SYSTEM_GAMMA - 1) * scene
    return nits


def _pq_nits(signal: _Colours) -> _Colours:
    m1, m2 = 2610 / 16384, 2523 / 32
    c1, c2, c3 = 107 / 128, 2413 / 128, 2392 / 128
    root = signal ** (1 / m2)
    nits: _Colours = _PQ_PEAK_NITS * (np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1)
    return nits


def _compress_highlights(light: _Colours) -> _Colours:
    """Bring all light below white with a Möbius curve. Channels are scaled alike, to keep hues."""
    brightest = np.maximum(light.max(axis=1, keepdims=True), _KNEE)
    excess = (brightest - _KNEE) / (1 - _KNEE)
    compressed = _KNEE + (1 - _KNEE) * excess / (1 + excess)
    scaled: _Colours = light * compressed / brightest
    return scaled
