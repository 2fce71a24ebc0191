"""A recording's F0 and energy over time, from Praat."""

from typing import NamedTuple

import numpy as np

from gedprep.audio.decoding import SAMPLE_RATE, read_audio
from gedprep.core.errors import GedprepError, require_extra
from gedprep.core.files import StrPath

STEP_S = 0.01
PITCH_FLOOR, PITCH_CEILING = 75.0, 600.0
_LOWEST_HZ, _HIGHEST_HZ = 30, 2000
_MEDIAN_POINTS = 5
# Praat's intensity window, in periods of the pitch floor. It refuses a sound that is shorter.
_WINDOW_PERIODS = 6.4
# Less than one step of 16-bit audio. Praat gives -300 dB for digital silence.
_SILENT_DB = 0


class Curve(NamedTuple):
    """Frames 10 ms apart. `times` are their centres in the file, and a value that cannot be measured is NaN."""

    times: np.ndarray
    values: np.ndarray

    def between(self, start: float, end: float) -> np.ndarray:
        """The measured values from `start` up to `end`."""
        values = self.values[slice(*np.searchsorted(self.times, [start, end]))]
        return values[~np.isnan(values)]


class Curves(NamedTuple):
    """F0 in Hz and energy in dB, whose frames have different times, and the time at which the audio ends."""

    f0: Curve
    energy: Curve
    end: float


def read_curves(
    path: StrPath,
    start: float | None = None,
    end: float | None = None,
    *,
    pitch_floor: float = PITCH_FLOOR,
    pitch_ceiling: float = PITCH_CEILING,
) -> Curves:
    """The smoothed curves of a whole file, or from `start` to `end` seconds. Raises `AudioError`."""
    require_extra("speech", "parselmouth", "scipy", "soundfile", "soxr")
    import parselmouth

    check_pitch_range(pitch_floor, pitch_ceiling)
    sound = parselmouth.Sound(read_audio(path, start, end), SAMPLE_RATE, start or 0)
    if sound.duration <= _WINDOW_PERIODS / pitch_floor:
        nothing = Curve(np.empty(0), np.empty(0))
        return Curves(nothing, nothing, sound.xmax)
    pitch = sound.to_pitch_ac(STEP_S, pitch_floor, pitch_ceiling=pitch_ceiling)
    intensity = sound.to_intensity(pitch_floor, STEP_S)
    f0, energy = pitch.selected_array["frequency"], intensity.values[0]
    return Curves(
        Curve(pitch.xs(), smooth(f0, f0 > 0)), Curve(intensity.xs(), smooth(energy, energy > _SILENT_DB)), sound.xmax
    )


def check_pitch_range(floor: float, ceiling: float) -> None:
    if not _LOWEST_HZ <= floor < ceiling <= _HIGHEST_HZ:
        raise GedprepError(
            f"--pitch-floor must be below --pitch-ceiling, and both from {_LOWEST_HZ} to {_HIGHEST_HZ} Hz"
        )


def smooth(values: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """A running median within each run of measured frames, so that no unvoiced frame drags a voiced one down."""
    from scipy import ndimage

    smoothed = np.full(len(values), np.nan)
    for (frames,) in ndimage.find_objects(ndimage.label(measured)[0]):
        run = ndimage.median_filter(values[frames], _MEDIAN_POINTS, mode="nearest")
        # That leaves the ends, where octave errors are commonest. Tukey's rule mends them and keeps a glide.
        if len(run) >= _MEDIAN_POINTS:
            for last, near, far in ((0, 1, 2), (-1, -2, -3)):
                run[last] = sorted((run[last], run[near], 3 * run[near] - 2 * run[far]))[1]
        smoothed[frames] = run
    return smoothed
