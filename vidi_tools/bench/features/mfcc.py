"""Describe a clip's sound by mel-frequency cepstral coefficients (MFCC)."""

from pathlib import Path

import numpy as np
from scipy.fft import dct
from scipy.signal import savgol_filter
from transformers import audio_utils

from vidi_tools.bench.arrays import Array
from vidi_tools.media.frames import read_audio

VERSION = 1  # of the descriptors; see `corpus.local.cache`
_MAX_SECONDS = 60  # The rest of a clip is ignored, which bounds the memory.
_SAMPLE_RATE = 16_000  # Hz
_MIN_SAMPLES = _SAMPLE_RATE // 5  # 0.2 s
_SILENCE_AMPLITUDE = 1e-4
_WINDOW_SAMPLES = 400  # 25 ms
_HOP_SAMPLES = 160  # 10 ms
_FFT_SAMPLES = 512
_MEL_FILTERS = 26
_COEFFICIENTS = 13
_DERIVATIVE_WINDOWS = 9  # the number of windows over which a derivative is estimated


def mfcc(path: Path) -> Array:
    """Return 13 coefficients with their first and second derivatives, as (windows, 39).

    There is a window of 25 ms every 10 ms. A silent clip gives no rows.
    """
    sound = read_audio(path, _SAMPLE_RATE, _MAX_SECONDS)
    if len(sound) < _MIN_SAMPLES or np.abs(sound).max() < _SILENCE_AMPLITUDE:
        return np.zeros((0, 3 * _COEFFICIENTS), np.float16)
    mel_filters = audio_utils.mel_filter_bank(
        num_frequency_bins=_FFT_SAMPLES // 2 + 1,
        num_mel_filters=_MEL_FILTERS,
        min_frequency=0,
        max_frequency=_SAMPLE_RATE / 2,
        sampling_rate=_SAMPLE_RATE,
    )
    log_mel = audio_utils.spectrogram(
        sound,
        window=audio_utils.window_function(_WINDOW_SAMPLES, "hamming"),
        frame_length=_WINDOW_SAMPLES,
        hop_length=_HOP_SAMPLES,
        fft_length=_FFT_SAMPLES,
        power=2.0,
        mel_filters=mel_filters,
        log_mel="log",
    )
    cepstrum = dct(log_mel.T, norm="ortho")[:, :_COEFFICIENTS]
    derivatives = [
        savgol_filter(cepstrum, _DERIVATIVE_WINDOWS, polyorder=order, deriv=order, axis=0)
        for order in (1, 2)
    ]
    return np.hstack([cepstrum, *derivatives]).astype(np.float16)
