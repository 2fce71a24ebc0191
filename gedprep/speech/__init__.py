"""Word times and prosody from recordings. Importing this needs none of the `speech` extra; using it does."""

from gedprep.speech.audio import SAMPLE_RATE, AudioError, audio_seconds, read_audio
from gedprep.speech.curves import Curve, Curves, read_curves
from gedprep.speech.locating import locate_audio
from gedprep.speech.readings import readings
from gedprep.speech.recogniser import Arc, Heard, Recogniser

__all__ = [
    "SAMPLE_RATE",
    "Arc",
    "AudioError",
    "Curve",
    "Curves",
    "Heard",
    "Recogniser",
    "audio_seconds",
    "locate_audio",
    "read_audio",
    "read_curves",
    "readings",
]
